import assert from "node:assert/strict";
import { useScratch } from "./scratch";

const utf16le = (text) => Buffer.from(text, "utf16le");
const utf32le = (text) => Buffer.from(Uint32Array.from(text, (one: string) => one.codePointAt(0)).buffer);
const ENCODINGS = {
  "UTF-16LE": utf16le,
  "UTF-16BE": (text) => utf16le(text).swap16(),
  "UTF-32LE": utf32le,
  "UTF-32BE": (text) => utf32le(text).swap32(),
};
const LINES = ["Build failed\r\nin step two\r\n", "ok\r\n", "a\n", "no line end here", "Ошибка\n", "構築に失敗\n"];
const NOTE = /binary output.*iconv/;

describe("output that is not UTF-8", () => {
  const box = useScratch();

  for (const [name, encode] of Object.entries(ENCODINGS)) {
    it(`gets a note that names iconv, in ${name}`, async () => {
      const server = await box.connect();
      for (const text of [...LINES, ...[...LINES, "a", "構築"].map((line) => `\ufeff${line}`)]) {
        box.write("log", encode(text));
        assert.match(await server.say("cat log"), /^\[.*binary output.*iconv.*\]$/, JSON.stringify(text));
      }
    });
  }

  it("gets that note from every tool, and keeps the text around it", async () => {
    box.write("log", utf16le(LINES[0]));
    const server = await box.connect();
    const { id, blocks } = await server.bash("echo before; cat log; echo after");
    assert.equal(blocks[0], "before\n[… binary …]\nafter");
    for (const reply of [
      await server.bash("cat log >&2"),
      await server.run("cat log"),
      await server.bash("cat log", { background: true }),
      await server.call("output", { id, from: 2 }),
      await server.call("output", { id, grep: "failed" }),
    ])
      assert.match(reply.text, NOTE);
  });

  it("loses no line in the middle of other output", async () => {
    box.write("log", utf16le("ok\r\n"));
    assert.match(await (await box.connect()).say("seq 2500; cat log; seq 2500"), /^o␀k␀$/m);
  });

  it("is not a list with NULs, or a progress bar", async () => {
    const server = await box.connect();
    for (const [printed, shown] of [
      [String.raw`./a\0./b\0\n`, "./a␀./b␀"],
      [String.raw`a\0b\0\n`, "a␀b␀"],
      [String.raw`first commit\n\0second\n\0`, "first commit\n␀second\n␀"],
      [String.raw`\0first\0\n\0second\0\n`, "␀first␀\n␀second␀"],
      [String.raw`\xff\xfe stray bytes`, "\ufffd\ufffd stray bytes"],
      [String.raw`1 of 2\r2 of 2\r\ndone\r\n`, "2 of 2\ndone"],
    ])
      assert.equal(await server.say(`printf '${printed}'`), shown);
  });
});
