import { chmodSync, existsSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** All or nothing, so that a full disk or a kill cannot leave half a file. A link and the file's mode are kept. */
export function replaceFile(path: string, text: string): void {
  const existed = existsSync(path);
  const file = existed ? realpathSync(path) : path;
  const temporary = `${file}.${process.pid}.tmp`;
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(temporary, text, { flag: "wx" });
    if (existed) chmodSync(temporary, statSync(file).mode);
    renameSync(temporary, file);
  } finally {
    rmSync(temporary, { force: true });
  }
}
