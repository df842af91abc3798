import { deepEqual, doesNotMatch, equal, match, ok } from "node:assert/strict";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import type { Excerpt } from "../../../src/output";
import { rankLine } from "../../../src/output/error-lines";
import { lines, MASKED, MiB, print, scratchStores, SECRET } from "./scratch";

const sizeOf = ({ stdout, stderr, notes }: Excerpt) => Buffer.byteLength(stdout + stderr + notes.join(""));

describe("an excerpt", () => {
  const fresh = scratchStores();

  it("is all of a short output, trimmed on the right", () => {
    deepEqual(fresh().ran(" a\n\n", "b\n").excerpt(100), { stdout: " a", stderr: "b", notes: [] });
  });

  it("joins characters, codes and secrets that were split between writes", () => {
    const output = fresh().store.create();
    print(output, `日本 🙂 ${SECRET.slice(0, 5)}\x1b[1m${SECRET.slice(5)}\n`, 1);
    equal(output.excerpt(100).stdout, `日本 🙂 ${MASKED}`);
  });

  it("masks a secret that was learned after the write", () => {
    const { ran, mask } = fresh();
    const output = ran("later-value-1\n");
    mask.learn([["A_TOKEN", "later-value-1"]]);
    equal(output.excerpt(100).stdout, "[masked: A_TOKEN]");
  });

  it("says exactly which lines were cut, and keeps a short stderr whole", () => {
    const output = fresh().ran(lines(100_000), "boom\n");
    const { stdout, stderr, notes } = output.excerpt(8000);
    const [, before, from, to, after] = (
      /^1\n[^]*\n(\d+)\n\[… lines (\d+)-(\d+) cut …\]\n(\d+)\n[^]*\n100000$/.exec(stdout) ?? []
    ).map(Number);
    deepEqual([from, to, stderr], [before + 1, after - 1, "boom"]);
    match(notes.join(), new RegExp(`"${output.id}" and from=${from}`));
    ok(stdout.length > 7000);
  });

  it("is not cut for codes and redraws, however many", () => {
    const bar = lines(200_000, (n) => `\r\x1b[32m${n} of 200000`).replaceAll("\n", "");
    deepEqual(fresh().ran(`start\n${bar}\ndone\n`).excerpt(1000), {
      stdout: "start\n200000 of 200000\ndone",
      stderr: "",
      notes: [],
    });
  });

  it("fits its limit, and shows no part of a character or of a secret", () => {
    const { ran } = fresh();
    const coloured = [...SECRET].join("\x1b[31m");
    const unit = fc.constantFrom(
      "日本語🙂",
      SECRET,
      coloured,
      "\n",
      "error: x\n",
      " ",
      "\r",
      `ghp_${"q7Zk".repeat(9)} `,
    );
    const text = fc
      .tuple(fc.array(unit, { maxLength: 6 }), fc.nat(4000))
      .map(([units, times]) => units.join("").repeat(times));
    const property = fc.property(text, text, fc.integer({ min: 0, max: 9000 }), (stdout, stderr, limit) => {
      const output = ran(stdout, stderr);
      const excerpt = output.excerpt(limit);
      ok(sizeOf(excerpt) <= limit, `${sizeOf(excerpt)} bytes`);
      const all = [excerpt.stdout, excerpt.stderr, output.head("stdout", limit).text, ...output.lastLines(3)];
      doesNotMatch(all.join("\n"), /q7|Pw8|-val|9x2|\ufffd|31m/);
    });
    fc.assert(property, { seed: 1, numRuns: 120 });
  });

  describe("of a long log shows", () => {
    const passing = (n: number) => `  \x1b[32m✓\x1b[0m reports an error in case ${n.toString(36)}`;
    const shows = (name: string, error: string, filler?: (n: number) => string, count = 25_000) =>
      it(name, () => {
        const { stdout } = fresh()
          .ran(`${lines(count, filler)}${error}\n${lines(count, filler)}`)
          .excerpt(8000);
        ok(stdout.includes(`-${count} cut …]\n${error}\n`), stdout);
      });
    shows("a compiler's error", "src/a.ts(3,1): error TS2304: no name");
    shows("a failure among tests that pass", "  ✗ adds\n    expected 1\n    received 2", passing);
    shows("an error among counts of none", "fatal: bad object", (n) => `module ${n.toString(36)}: 0 errors, failed: 0`);
    shows("a rare error among repeated ones", "TypeError: x is not a function", (n) => `ERROR retry ${n}`);
    shows("an error in several MB", "panic: nil map", (n) => `compiling package number ${n}`, 150_000);
    shows("a traceback", 'Traceback (most recent call last):\n  File "a.py", line 1\n    f()\nKeyError: 1');
    for (const pad of ["", " ", "  "]) {
      for (const error of ["FAIL x", "npm ERR! x", "not ok 3", "● x", "Segmentation fault", "x: Permission denied"]) {
        shows(JSON.stringify(pad + error), pad + error, undefined, 3000);
      }
    }

    it("an error inside one huge line", () => {
      match(
        fresh()
          .ran(`${"x ".repeat(300_000)}error: deep ${"y ".repeat(300_000)}`)
          .excerpt(8000).stdout,
        /x error: deep y/,
      );
    });
  });

  describe("ranks", () => {
    const check = (rank: number, ...rows: string[]) =>
      rows.forEach((row) => it(`${rank}: ${row}`, () => equal(rankLine(row), rank)));
    check(2, "error[E0308]: mismatched types", "--- FAIL: TestA (0.0s)", "FAILED tests/a.py::b", "E   assert 1 == 2");
    check(
      2,
      "  3:1  error  no-undef",
      "make: *** [all] Error 2",
      "[error] x",
      "java.io.IOException: x",
      "test a ... FAILED",
    );
    check(1, "connection refused", "Build failed with 10 errors");
    check(
      0,
      "Found 0 errors.",
      "ok 3 - throws TypeError: x",
      "test_error.py::test_fail PASSED [ 3%]",
      "test error::a ... ok",
    );
    check(
      0,
      "gcc -Werror -c src/error.c",
      "Compiling quick-error v1.2",
      "=== RUN   TestError",
      "errors: 0, failures=0",
    );
  });

  describe("of binary output", () => {
    const noise = gzipSync(lines(2000, (n) => createHash("sha1").update(`${n}`).digest("hex")));
    const check = (name: string, bytes: Buffer, stdout: string, binary: boolean) =>
      it(name, () => {
        const excerpt = fresh().ran(bytes).excerpt(8000);
        deepEqual([excerpt.stdout, /binary/.test(excerpt.notes.join())], [stdout, binary]);
      });
    check("describes noise", noise, "", true);
    check("describes zeros", Buffer.alloc(100), "", true);
    check(
      "keeps the text around it",
      Buffer.concat([Buffer.from("a\n"), noise, Buffer.from("\nb\n")]),
      "a\n[… binary …]\nb",
      true,
    );
    check("is not Latin-1", Buffer.from("caf\xe9", "latin1"), "caf\ufffd", false);
    check("is not a list of names", Buffer.from("a\0b\0c\0d\0"), "a␀b␀c␀d␀", false);
    it("is not paged either", async () => match(await fresh().ran(noise).page({}, 8000), /^\[.*binary.*\]$/));
  });

  it("has a head for `run`, cut at the limit", () => {
    const output = fresh().ran("123456789\n".repeat(600_000), "short\n");
    deepEqual(output.head("stdout", 5 * MiB), { text: "123456789\n".repeat(524_288), truncated: true });
    deepEqual(output.head("stderr", 5 * MiB), { text: "short\n", truncated: false });
  });
});
