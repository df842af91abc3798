// Small files that are written whole, so that a reader, a full disk or a kill never finds half of one.
import { randomUUID } from "node:crypto";
import { chmodSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { realPath, statOf } from "./disk";
import { attempt } from "./errors";

interface WriteOptions {
  /** For a file that is new. */
  mode?: number;
  /** Where it is written first. It must be on the same file system. */
  temporary?: string;
}

export function writeAtomically(path: string, content: Uint8Array | string, options: WriteOptions): void {
  const { mode, temporary = `${path}.${randomUUID()}.tmp` } = options;
  try {
    writeFileSync(temporary, content, { flag: "wx", mode });
    renameSync(temporary, path);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

/** For a file of the user's. A link that leads to it and its mode are kept. */
export function replaceFile(path: string, text: string | Uint8Array, newFileMode?: number): void {
  const [file, mode] = [realPath(path), statOf(path)?.mode];
  mkdirSync(dirname(file), { recursive: true });
  writeAtomically(file, text, { mode: mode ?? newFileMode });
  if (mode !== undefined) chmodSync(file, mode);
}

/** Undefined if the text is not JSON. A BOM and a carriage return around it do no harm. */
export function parseJson(text: string): unknown {
  return attempt((): unknown => JSON.parse(text.trim()));
}

/** Undefined if the file is missing, unreadable or not JSON. */
export function readJson(file: string): unknown {
  return attempt(() => parseJson(readFileSync(file, "utf8")));
}

/** Only the user may read it. A file whose version `v` is higher is left alone, and this throws. */
export function writeJson<Content extends { v: number }>(file: string, content: Content): void {
  const stored = readJson(file);
  if (stored instanceof Object && "v" in stored && Number(stored.v) > content.v) {
    throw new Error(`${file} was written by a newer version of Bash MCP. Update the extension`);
  }
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomically(file, JSON.stringify(content), { mode: 0o600 });
}
