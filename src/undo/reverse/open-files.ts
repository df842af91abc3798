// Finds the processes that have files open for writing. Such a process would go on with the old file after an undo.
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { attempt } from "../../files/errors";
import { readProcessStat } from "../../files/process-stat";
import { systemEnvironment } from "../../files/programs";

const LSOF_MS = 20_000;

/** What Linux adds to the path of an open file that has been removed. */
export const REMOVED = " (deleted)";

export interface Writer {
  pid: number;
  program: string;
  /** The process itself, those that it descends from, and their leaders. */
  lineage: number[];
}

function lineageOf(pid: number): number[] {
  const stat = pid > 1 && attempt(() => readProcessStat(pid));
  return stat ? [pid, stat.leader, ...lineageOf(stat.parent)] : [];
}

/** It cannot see into the processes of other users. */
export function writersByProc(isWanted: (path: string) => boolean): Map<string, Writer> {
  const writers = new Map<string, Writer>();
  for (const pid of fs.readdirSync("/proc").map(Number).filter(Boolean)) {
    for (const descriptor of attempt(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []) {
      attempt(() => {
        const link = `/proc/${pid}/fd/${descriptor}`;
        const path = fs.readlinkSync(link, "latin1");
        // The link's own mode says how the file was opened.
        if (!isWanted(path) || !(fs.lstatSync(link).mode & fs.constants.S_IWUSR)) return;
        writers.set(path, {
          pid,
          program: fs.readFileSync(`/proc/${pid}/comm`, "utf8").trim(),
          lineage: lineageOf(pid),
        });
      });
    }
  }
  return writers;
}

const ESCAPES: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", "\\": "\\" };

/** In the C locale, lsof writes each byte that is not printable ASCII as an escape. */
const unescape = (name: string): string =>
  name.replace(/\\(?:x([0-9a-f]{2})|([bfnrt\\]))/g, (_, hex: string | undefined, letter: string) =>
    hex ? String.fromCharCode(parseInt(hex, 16)) : ESCAPES[letter]!,
  );

export function writersByLsof(isWanted: (path: string) => boolean): Map<string, Writer> {
  const options = { env: systemEnvironment(), timeout: LSOF_MS, maxBuffer: 2 ** 28 };
  const { stdout, error } = spawnSync("lsof", ["-nPw", "-d", "^txt,^mem", "-F", "pgRcan"], options);
  if (error) throw new Error(`lsof could not tell which files are open (${error.message})`);
  const writers = new Map<string, Writer>();
  // Each line is a letter and a value: a process's id, group, parent and name, and then each file's access and name.
  const field: Record<string, string> = {};
  for (const line of stdout.toString("latin1").split("\n")) {
    field[line.charAt(0)] = line.slice(1);
    if (!line.startsWith("n") || !/[wu]/.test(field.a ?? "") || !isWanted(unescape(line.slice(1)))) continue;
    const lineage = [field.p, field.g, field.R].map(Number);
    writers.set(unescape(line.slice(1)), { pid: Number(field.p), program: field.c ?? "", lineage });
  }
  return writers;
}

export const findWriters = process.platform === "linux" ? writersByProc : writersByLsof;
