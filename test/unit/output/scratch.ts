import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Mask, type Output, OutputStore } from "../../../src/output";

export const MiB = 1024 * 1024;
export const SECRET = "q7Zk-value-9x2Lm4Pw81";
export const MASKED = "[masked: DEPLOY_TOKEN]";

/** Gives each test of the calling suite stores in a folder of their own, which know SECRET. */
export function scratchStores() {
  const undo: (() => void)[] = [];
  afterEach(() => undo.splice(0).forEach((step) => step()));
  return (limits = {}, folderOf = (folder: string) => (mkdirSync(folder, { recursive: true }), folder)) => {
    const folder = mkdtempSync(join(tmpdir(), "output-test-"));
    const mask = new Mask();
    mask.learn([["DEPLOY_TOKEN", SECRET]]);
    const store = new OutputStore(() => folderOf(folder), mask, limits);
    undo.push(() => {
      store.close();
      rmSync(folder, { recursive: true, force: true });
    });
    /** The output of a command that has ended. */
    const ran = (stdout: string | Buffer, stderr = "") => {
      const output = store.create();
      print(output, stdout);
      output.write("stderr", Buffer.from(stderr));
      output.end();
      return output;
    };
    return { store, mask, folder, ran };
  };
}

/** Writes as a pipe's reader does: in chunks, through one buffer that is used again. */
export function print(output: Output, text: string | Buffer, size = 65536) {
  const bytes = Buffer.from(text);
  const chunk = Buffer.alloc(Math.min(size, bytes.length));
  for (let at = 0; at < bytes.length; at += size) {
    output.write("stdout", chunk.subarray(0, bytes.copy(chunk, 0, at)));
    chunk.fill("?");
  }
}

/** Both streams in the order that they came, as far as they go now. */
export function readAll(output: Output) {
  for (let text = "", from = 0; ;) {
    const part = output.readInOrder(from);
    text += part.text;
    if (part.next === from) return text + part.pending;
    from = part.next;
  }
}

export const lines = (count: number, line = (number: number) => `${number}`) =>
  Array.from({ length: count }, (_, index) => `${line(index + 1)}\n`).join("");
