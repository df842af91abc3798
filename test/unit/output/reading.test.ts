import { deepEqual, doesNotMatch, equal, match, ok, rejects, throws } from "node:assert/strict";
import { Pattern } from "../../../src/output";
import { lines, MASKED, MiB, print, readAll, scratchStores, SECRET } from "./scratch";

describe("reading output", () => {
  const fresh = scratchStores();

  describe("a page", () => {
    const check = (request: object, expected: string) =>
      it(JSON.stringify(request), async () =>
        equal(await fresh().ran(lines(200_000), "a\nb").page(request, 8000), expected),
      );
    check(
      { stream: "stdout", from: 150_000, lines: 2 },
      '150000\n150001\n[stdout lines 150000-150001 of 200000; go on with stream="stdout" from=150002]',
    );
    check({ from: -1 }, "200000\n[stdout line 200000 of 200000]\n--- stderr ---\nb\n[stderr line 2 of 2]");
    check({ stream: "stderr", from: -9 }, "a\nb\n[stderr lines 1-2 of 2]");
    check({ from: 200_001 }, "[stdout ends at line 200000]\n[stderr ends at line 2]");

    it("leads through all lines, once each", async () => {
      const text = lines(9000, (n) => (n % 7 ? `${n} ${"é".repeat(n % 90)}` : ""));
      const output = fresh().ran(text);
      let read = "";
      for (let from = 1; from;) {
        const page = await output.page({ from }, 30_000);
        ok(Buffer.byteLength(page) <= 30_000);
        read += page.replace(/\[.*\]$/, "");
        from = Number(/from=(\d+)/.exec(page)?.[1]);
      }
      equal(read, text);
    });

    it("gets past a line that is too long", async () => {
      match(
        await fresh()
          .ran(`${"x".repeat(500_000)}\nb\n`)
          .page({}, 2000),
        /^x+…\n.*too long.*\n.*from=2\]$/,
      );
    });

    it("that starts inside a private key shows none of it", async () => {
      const key = `-----BEGIN PRIVATE KEY-----\n${lines(50, () => "Ab1/".repeat(16))}-----END PRIVATE KEY-----\n`;
      match(await fresh().ran(key).page({ from: 20, lines: 1 }, 2000), /^\[masked: private key\]\n.*line 20 of 52/);
    });
  });

  describe("a search", () => {
    const grep = (text: string, source: string, more = {}, limit = 8000) =>
      fresh()
        .ran(text)
        .search({ pattern: new Pattern(source), ...more }, limit);

    it("numbers matches and their context", async () => {
      const expected = "4-4\n5:5\n6:6\n7-7\n--\n149999-149999\n150000:150000\n150001-150001\n[3 lines of stdout match]";
      equal(await grep(lines(200_000), "^(5|6|150000)$", { context: 1 }), expected);
    });
    it("says that nothing matches", async () => equal(await grep("a\n", "b"), "[no lines of stdout match]"));
    it("ignores case after (?i)", async () => match(await grep("Error\n", "(?i)error"), /^1:Error/));

    it("says where to go on", async () => {
      const first = await grep(lines(5000), "1", {}, 1000);
      const [, last, from] = /(\d+)\n\[.*from=(\d+)/.exec(first) ?? [];
      equal(Number(from), Number(last) + 1);
      match(await grep(lines(5000), "1", { from: Number(from) }, 1000), new RegExp(`^${from}:${from}\n`));
    });

    it("finds a match anywhere in a huge line, and no false start or end", async () => {
      for (const at of [0, 98_300, 196_000, 299_990]) {
        const text = `a\n${"x".repeat(at)}needle${"x".repeat(300_000 - at)}!\nb\n`;
        match(await grep(text, ".*needle"), /^2:…?x*needlex+!?…?\n\[1 line/);
      }
      match(await grep(`a${"x".repeat(300_000)}b\n`, "^x|x$"), /^\[no lines/);
    });

    it("cannot probe for a secret, wherever a piece ends", async () => {
      const text = `${`${SECRET}.`.repeat(30_000)}\n`;
      match(await grep(text, "q7|Pw8|value"), /^\[no lines/);
    });

    it("names a bad pattern, and ends an endless one", async () => {
      throws(() => new Pattern("a("), /\/a\(\/ is not a regular expression/);
      await rejects(grep(`${"a".repeat(60)}!`, "^(a+)+$"), /time limit/);
    });
  });

  describe("in the order that it came", () => {
    it("follows a running command, and holds an unfinished line apart", () => {
      const output = fresh().store.create();
      let from = 0;
      const after = (stream, written) => {
        output.write(stream, Buffer.from(written));
        const { text, pending, next, ended } = output.readInOrder(from);
        from = next;
        return [text, pending, ended];
      };
      deepEqual(after("stdout", "a\n1%"), ["a\n", "1%", false]);
      deepEqual(after("stderr", "\x1b[31mb\n"), ["b\n", "1%", false]);
      deepEqual(after("stdout", `\r2%\n${SECRET.slice(0, 9)}`), ["2%\n", "", false]);
      deepEqual(after("stdout", SECRET.slice(9)), ["", MASKED, false]);
      deepEqual(after("stderr", "c"), ["", `${MASKED}\nc`, false]);
      output.end();
      deepEqual(after("stdout", ""), [`${MASKED}\nc`, "", true]);
      equal(readAll(output), `a\nb\n2%\n${MASKED}\nc`);
      throws(() => output.readInOrder(1), /no position 1/);
    });

    it("gives all of a long output once, huge lines too", () => {
      const output = fresh().store.create();
      const writes = [lines(200_000), "between\n", `${"é".repeat(400_000)}\n`, ...lines(300).split(/^/m)];
      writes.forEach((text, index) => output.write(index % 2 ? "stderr" : "stdout", Buffer.from(text)));
      output.end();
      ok(readAll(output) === writes.join(""));
    });

    it("loses no line when the streams take turns very often", () => {
      const { store, mask } = fresh();
      mask.enabled = false;
      const output = store.create();
      for (let n = 1; n <= 6000; n++) output.write(n % 2 ? "stderr" : "stdout", Buffer.from(`${n}\n`));
      output.end();
      const read = readAll(output).trim().split("\n").map(Number);
      const written = lines(6000).trim().split("\n").map(Number);
      deepEqual(read.slice(-2000), written.slice(-2000));
      deepEqual(
        read.toSorted((a, b) => a - b),
        written,
      );
    });

    it("says which lines are gone", () => {
      const text = readAll(fresh({ commandBytes: 2 * MiB }).ran(lines(1_000_000)));
      const [, before, first, last, after] = /(\d+)\n\[lines (\d+)-(\d+) of stdout are gone.*\n(\d+)/
        .exec(text)
        .map(Number);
      deepEqual([first, after, text.slice(-9)], [before + 1, last + 1, "\n1000000\n"]);
    });

    it("gives a job's screen as pending, until it scrolls off", async () => {
      const output = await fresh().store.createTerminal(20, 3);
      print(output, "1\r\n2\r\n3\r\n4\r\n5");
      await output.drawn();
      const { text, pending, next } = output.readInOrder(0);
      deepEqual([text, pending], ["1\n2\n", "3\n4\n5"]);
      output.end();
      equal(output.readInOrder(next).text, "3\n4\n5");
    });
  });

  describe("while it runs", () => {
    it("gives the last lines in the order that they came", () => {
      const output = fresh().store.create();
      for (const [stream, text] of [
        ["stdout", "a\nb\n"],
        ["stderr", "c\n"],
        ["stdout", "d\n"],
        ["stderr", "1%\r2%"],
      ] as const) {
        output.write(stream, Buffer.from(text));
      }
      deepEqual(output.lastLines(4), ["b", "c", "d", "2%"]);
    });

    it("never shows the start of a secret", () => {
      const output = fresh().store.create();
      let taken = "";
      for (const character of `is: ${SECRET}!`) {
        print(output, character);
        taken += output.takeNew(1000).stdout;
        doesNotMatch(output.lastLines(1).join(), /q/);
        equal(output.hasNew(new Pattern("q")), false);
      }
      equal(taken, `is:${MASKED}!`);
    });

    it("gives each thing once, a prompt included", () => {
      const output = fresh().store.create();
      const news = ["one\nName? ", "", "Ada\ntwo\n", "two\n", "1%", "\r2%"].map(
        (text) => (print(output, text), output.takeNew(1000).stdout),
      );
      deepEqual(news, ["one\nName?", "", "Ada\ntwo", "two", "1%", "2%"]);
    });

    it("matches only what is new, also across writes and lines", () => {
      const output = fresh().store.create();
      const pattern = new Pattern("^ready\\non \\d+$");
      const seen = [lines(50_000), "rea", "dy\n", "on 80\n", lines(50_000)].map(
        (text) => (print(output, text), output.hasNew(pattern)),
      );
      deepEqual(seen, [false, false, false, true, true]);
      output.takeNew(1000);
      equal(output.hasNew(pattern), false);
    });
  });
});
