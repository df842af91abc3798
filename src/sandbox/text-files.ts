// Files in the server's own folder that are named by their text, so that each is written once.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryAt } from "../files/disk";
import { sha256 } from "../files/hashes";

/** `content` has one character for each byte. */
export function fileWith(content: string, folder: string): string {
  const file = join(folder, `copy-${sha256(content).slice(0, 16)}`);
  if (!entryAt(file)) writeFileSync(file, content, { encoding: "latin1", mode: 0o600 });
  return file;
}
