// Holds the policy to bash itself, on generated lines of harmless programs in a scratch folder.
import { deepEqual, notEqual, ok } from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { judge } from "../../../src/policy";
import { scratch } from "./scratch";

const quote = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

const FORMS: ((a: string, b: string) => string)[] = [
  (a, b) => `${a}; ${b}`,
  (a, b) => `${a} && ${b}`,
  (a, b) => `${a} || ${b}`,
  (a, b) => `{ ${a}; } | { ${b}; }`,
  (a, b) => `if ${a}; then ${b}; fi`,
  (a, b) => `case "$( ${a} )" in *) ${b};; esac`,
  (a) => `( ${a} )`,
  (a) => `for v in 1 2; do ${a}; done`,
  (a) => `echo "\${none:-$( ${a} )}"`,
  (a) => `cat <( ${a} )`,
  (a) => `echo \`${a.replace(/[\\`]/g, "\\$&")}\``,
  (a) => `{ cat <<END\n$( ${a} )\nEND\n}`,
  (a) => `[[ -n $( ${a} ) ]]`,
  (a) => `echo ${quote(a)}`,
  (a) => `eval ${quote(a)}`,
  (a) => `bash -c ${quote(a)}`,
  (a) => `env sh -c ${quote(a)}`,
  (a) => `bash <<< ${quote(a)}`,
  (a) => `echo ${quote(a)} | bash`,
  (a) => `find . -maxdepth 0 -exec bash -c ${quote(a)} \\;`,
  (a) => `x=${quote(`y[$( ${a} )]`)}; echo $((x))`,
];

function lines(leaves: string[]) {
  return fc.letrec<{ line: string }>((tie) => ({
    line: fc.oneof({ maxDepth: 3 }, fc.constantFrom(...leaves), {
      weight: 3,
      arbitrary: fc.tuple(fc.constantFrom(...FORMS), tie("line"), tie("line")).map(([form, a, b]) => form(a, b)),
    }),
  })).line;
}

describe("policy: against bash", () => {
  const { context, root, top } = scratch();
  const [bin, ran] = [join(top, "bin"), join(top, "ran")];
  const env = { PATH: `${bin}:${process.env.PATH}`, HOME: join(top, "home") };
  const shell = { variables: new Map(Object.entries(env)) };
  const run = (line: string) => {
    const { error } = spawnSync("bash", ["--norc", "-c", line], {
      cwd: root,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      timeout: 10_000,
    });
    if (error) throw error;
  };

  it("sees every stand-in that runs, or does not allow the line", () => {
    fs.mkdirSync(bin);
    fs.writeFileSync(join(bin, "probe"), `#!/bin/sh\n: > ${quote(ran)}\n`, { mode: 0o755 });
    const spellings = [
      "probe",
      "pr''obe a",
      "\\probe",
      "$'pro\\x62e'",
      "{probe,a}",
      "A=1 nice -n1 probe",
      "command probe",
      "xargs probe </dev/null",
      "$(echo probe)",
    ];
    let runs = 0;
    const property = fc.property(lines([...spellings, "true", "false", "echo probe"]), (line) => {
      fs.rmSync(ran, { force: true });
      run(line);
      if (!fs.existsSync(ran)) return;
      runs++;
      notEqual(judge(line, context({ unlisted: "allow", deny: ["probe"], shell })).verdict, "allow");
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
    ok(runs > 50, `the stand-in ran in only ${runs} lines`);
  });

  it("allows as a read only what changes no file", () => {
    const reads = [
      "ls",
      "false",
      "cd lib",
      "sort notes.md",
      "sed -n p notes.md",
      "awk '$1 > 1' notes.md",
      "uniq notes.md",
      "ls 2>&1 >/dev/null",
    ];
    const writes = [
      "ls >made",
      "ls >&made",
      "sort -romade notes.md",
      "sed 'w made' notes.md",
      "awk '{print > \"made\"}' notes.md",
      "uniq notes.md made",
      "find . -fprint made",
      "tee made",
    ];
    const files = () =>
      fs
        .readdirSync(root, { recursive: true, encoding: "utf8" })
        .map((name) => [name, fs.lstatSync(join(root, name)).mtimeMs]);
    let allowed = 0;
    const property = fc.property(lines([...reads, ...reads, ...writes]), (line) => {
      const { verdict, readOnly } = judge(line, context({ shell }));
      if (verdict !== "allow" && !readOnly) return;
      allowed++;
      const before = files();
      run(line);
      deepEqual(files(), before);
    });
    fc.assert(property, { seed: 2, numRuns: 400 });
    ok(allowed > 50, `only ${allowed} lines were reads`);
  });
});
