// The first release kept history and undo records in the extension's storage. This moves them to the shared storage.
// Each file is removed only after it has arrived, so a move that is interrupted goes on at the next start.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { appendFile, copyFile, mkdir, readdir, readFile, rename, rm, rmdir, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { codeOf, isAbsence } from "../files/errors";

export async function moveFormerStorage(former: string, storage: string): Promise<void> {
  await moveFolder(join(former, "undo"), join(storage, "undo"), moveFile);
  await moveFolder(join(former, "history"), join(storage, "history"), appendLines);
}

type Move = (from: string, to: string) => Promise<void>;

async function moveFolder(from: string, to: string, move: Move): Promise<void> {
  if (!existsSync(from)) return;
  await mkdir(to, { recursive: true, mode: 0o700 });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    await (entry.isDirectory() ? moveFolder(source, target, move) : move(source, target)).catch(ignoreAbsence);
  }
  await rmdir(from).catch(ignoreAbsence);
}

/** A second window of the same workspace may be moving the same files. */
function ignoreAbsence(error: unknown): void {
  if (!isAbsence(error)) throw error;
}

async function moveFile(from: string, to: string): Promise<void> {
  try {
    await rename(from, to);
  } catch (error) {
    if (codeOf(error) !== "EXDEV") throw error;
    const temporary = `${to}.${randomUUID()}`;
    const { atime, mtime } = await stat(from);
    await copyFile(from, temporary);
    // Records are pruned by their age.
    await utimes(temporary, atime, mtime);
    await rename(temporary, to);
    await rm(from);
  }
}

/** The shared storage may have a file for the same day. A line that arrives twice does no harm. */
async function appendLines(from: string, to: string): Promise<void> {
  await appendFile(to, Buffer.concat([Buffer.from("\n"), await readFile(from)]), { mode: 0o600 });
  await rm(from);
}
