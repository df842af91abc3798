// The files that the user changed in an editor. They go through a file in the shared storage, since the command that
// runs meanwhile may belong to another window of this workspace, or to a standalone server.
import { appendFileSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import * as z from "zod";
import { statOf } from "../files/disk";
import { isAbsence } from "../files/errors";
import { parseJson } from "../files/whole-files";
import type { UserChange } from "../undo";

const VERSION = 1;
const MAX_BYTES = 2 ** 18;

const Line = z.object({ v: z.literal(VERSION), at: z.number(), paths: z.array(z.string()) });

export class UserChanges {
  /** How much of the file `takeNew` has given. */
  #takenBytes = 0;

  /** `onError` gets each failure to read or write the file. */
  constructor(
    private readonly file: string,
    private readonly onError: (error: unknown) => void,
  ) {}

  add(paths: string[]): void {
    try {
      mkdirSync(dirname(this.file), { recursive: true, mode: 0o700 });
      appendFileSync(this.file, `${JSON.stringify({ v: VERSION, at: Date.now(), paths })}\n`, { mode: 0o600 });
    } catch (error) {
      this.onError(error);
    }
  }

  /** What any process has added since the last call. */
  takeNew(): UserChange[] {
    if (this.#size() === this.#takenBytes) return [];
    const bytes = this.#readWholeLines();
    const from = bytes.length < this.#takenBytes ? 0 : this.#takenBytes;
    this.#takenBytes = bytes.length;
    return parseChanges(bytes.subarray(from));
  }

  all(): UserChange[] {
    return parseChanges(this.#readWholeLines());
  }

  prune(): void {
    if (this.#size() > MAX_BYTES) rmSync(this.file, { force: true });
  }

  /** 0 if the file is missing, or out of reach. */
  #size(): number {
    return statOf(this.file)?.size ?? 0;
  }

  #readWholeLines(): Buffer {
    try {
      const bytes = readFileSync(this.file);
      return bytes.subarray(0, bytes.lastIndexOf("\n") + 1);
    } catch (error) {
      if (!isAbsence(error)) this.onError(error);
      return Buffer.alloc(0);
    }
  }
}

function parseChanges(bytes: Buffer): UserChange[] {
  const lines = bytes.toString().split("\n");
  return lines.flatMap((text) => {
    const line = Line.safeParse(parseJson(text)).data;
    return line ? line.paths.map((path) => ({ path, at: line.at })) : [];
  });
}
