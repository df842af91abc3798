// What users have stored must open in every later release. The fixtures are never edited: a new format gets new ones.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { History, isUndone } from "../../../src/extension/history";
import { Accepted, fingerprint } from "../../../src/extension/settings/accepted";
import { grantOf } from "../../../src/extension/settings/merge";

const FOR_EVER = 1_000_000;
const fixture = (name) => join(__dirname, "fixtures", name);

describe("what the extension stores", () => {
  let folder;
  beforeEach(() => (folder = fs.mkdtempSync(join(tmpdir(), "stored-"))));
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  describe("history", () => {
    const today = () => join(folder, `${new Date().toISOString().slice(0, 10)}.jsonl`);
    const decided = (id, more?) => {
      const rest = { kind: "command", cwd: "/", chat: "c", verdict: "allow", by: "user", readOnly: false };
      return { type: "decided", id, at: new Date().toISOString(), command: `make ${id}`, ...rest, ...more };
    };
    const ids = (history, query = "") => history.search(query).map(({ decided }) => decided.id);
    async function open(days = FOR_EVER, onError = assert.ifError) {
      const history = new History(folder, () => {}, onError);
      await history.load(days);
      return history;
    }

    it("opens version 1 whole", async () => {
      fs.cpSync(fixture("history-v1"), folder, { recursive: true });
      const history = await open();
      const stored = fs.readFileSync(fixture("history-v1/2026-12-25.jsonl"), "utf8").trim().split("\n");
      for (const line of stored.map((text) => JSON.parse(text)))
        assert.deepEqual({ v: 1, ...history.find(line.id)[line.type] }, line);
      assert.ok(isUndone(history.find("bcdfghjc")));
      assert.deepEqual([ids(history, "REMOVED clean"), ids(history, "(")], [["bcdfghjc"], []]);
    });

    it("loses only a damaged or half-written line, and appends past it", async () => {
      const line = (id) => JSON.stringify({ v: 1, ...decided(id) });
      fs.writeFileSync(
        today(),
        `\uFEFF${line("a")}\r\n\0\0\n{"v":1,"type":"decided"}\n${line("b")}\n${line("half").slice(0, 40)}`,
      );
      const history = await open();
      history.add(decided("c"));
      await history.flushed();
      assert.deepEqual(ids(await open()), ["c", "b", "a"]);
    });

    it("removes old days, but not one with a line of a newer version", async () => {
      fs.writeFileSync(join(folder, "2001-01-01.jsonl"), JSON.stringify({ v: 1, ...decided("old") }));
      fs.writeFileSync(join(folder, "2001-01-02.jsonl"), JSON.stringify({ v: 2, ...decided("newer") }));
      assert.deepEqual(ids(await open(30)), []);
      assert.deepEqual(fs.readdirSync(folder), ["2001-01-02.jsonl"]);
    });

    it("keeps what came while it loaded, shares its files with another window, and clears them", async () => {
      const [one, two] = [new History(folder, () => {}, assert.ifError), await open()];
      const loading = one.load(1);
      one.add(decided("a"));
      two.add(decided("b"));
      await Promise.all([loading, one.flushed(), two.flushed()]);
      assert.ok(one.find("a"));
      assert.deepEqual(ids(await open()).sort(), ["a", "b"]);
      await one.clear();
      assert.deepEqual([ids(one), fs.readdirSync(folder)], [[], []]);
    });

    it("counts a command as undone until its undo is reversed", async () => {
      const history = await open();
      const states = [decided("a"), decided("u", { reverses: "a" }), decided("r", { reverses: "u" })].map((line) => {
        history.add(line);
        return isUndone(history.find("a"));
      });
      await history.flushed();
      assert.deepEqual(states, [false, true, false]);
    });

    it("says so when it cannot write, and still shows the command", async () => {
      const errors = [];
      const history = await open(1, (error) => errors.push(error));
      fs.mkdirSync(today());
      history.add(decided("a"));
      await history.flushed();
      assert.deepEqual([errors.length, ids(history)], [1, ["a"]]);
    });
  });

  describe("accepted settings", () => {
    it("opens version 1", () => {
      const grant = grantOf("/project/.vscode/settings.json", "rules", { "npm test": "allow" });
      assert.deepEqual([...new Accepted(fixture("accepted-v1.json")).read()], [fingerprint(grant)]);
    });

    it("accepts nothing from a damaged file, and leaves a newer one untouched", () => {
      const file = join(folder, "accepted.json");
      for (const text of ['{"v":1,"accepted":["a"', '{"v":2,"accepted":["a"]}']) {
        fs.writeFileSync(file, text);
        assert.equal(new Accepted(file).read().size, 0);
      }
      assert.throws(() => new Accepted(file).write(["b"]), /newer/);
      assert.equal(fs.readFileSync(file, "utf8"), '{"v":2,"accepted":["a"]}');
    });
  });
});
