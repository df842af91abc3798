// Settings files on this machine's disk. They are read here and not through VS Code, which lags behind a write and
// does not report a syntax error.
import * as fs from "node:fs";
import { join } from "node:path";
import { isAbsence, messageOf } from "../../files/errors";
import { replaceFile } from "../../files/whole-files";
import { patternProblem } from "../../policy";
import { readSettingsFile, type Reading } from "../../protocol/settings-file";

export function settingsFileOf(folder: string): string {
  return join(folder, ".vscode", "settings.json");
}

/** A file that is not there has no bytes. */
function readBytes(file: string): Uint8Array {
  try {
    // Reading a FIFO would block the window for ever.
    if (!fs.statSync(file).isFile()) throw new Error("it is not a regular file");
    return fs.readFileSync(file);
  } catch (error) {
    if (isAbsence(error)) return new Uint8Array();
    throw error;
  }
}

/** Never throws: a file that cannot be read gives a problem, and no values. */
export function readSettingsAt(file: string): Reading {
  try {
    return readSettingsFile(new TextDecoder().decode(readBytes(file)), patternProblem);
  } catch (error) {
    return { values: {}, problems: [{ text: messageOf(error), hidesRules: true, syntax: true }] };
  }
}

/** Keeps a byte order mark. Throws on another encoding than UTF-8, since that file would be written back damaged. */
export function decodeForEditing(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
}

/** Replaces a file's text by what `change` makes of it. A file that is not there starts empty. */
export function editFile(file: string, change: (text: string) => string): void {
  if (fs.existsSync(file)) {
    // Root passes the check of access whatever the mode is.
    if (!(fs.statSync(file).mode & 0o222)) throw new Error("it is read-only");
    fs.accessSync(file, fs.constants.W_OK);
  }
  replaceFile(file, change(decodeForEditing(readBytes(file))));
}
