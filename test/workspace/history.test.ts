// What users have stored must open in every later release. The fixtures are never edited: a new format gets new ones.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { History, isUndone } from "../../src/workspace/history";

const FOR_EVER = 1_000_000;
const fixture = (name) => join(__dirname, "fixtures", name);

describe("the history", () => {
  let folder;
  beforeEach(() => (folder = fs.mkdtempSync(join(tmpdir(), "history-"))));
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  const today = () => join(folder, `${new Date().toISOString().slice(0, 10)}.jsonl`);
  const decided = (id, more?) => {
    const rest = { kind: "command", cwd: "/", chat: "c", verdict: "allow", by: "user", readOnly: false };
    return { type: "decided", id, at: new Date().toISOString(), command: `make ${id}`, ...rest, ...more };
  };
  const ended = (id, exitCode = 0) => {
    return { type: "ended", id, at: new Date().toISOString(), status: "exited", exitCode, durationMs: 1, output: "" };
  };
  const ids = (history) => history.newestFirst().map(({ decided }) => decided.id);
  async function open(days = FOR_EVER, onError = assert.ifError) {
    const history = new History({ folder, days: () => days, isActive: () => false, onError });
    await history.load();
    return history;
  }
  /** Returns its lines. `save` joins them into the text of the copy. */
  function copyFixture(name, save) {
    const [file] = fs.readdirSync(fixture(name));
    const lines = fs
      .readFileSync(join(fixture(name), file), "utf8")
      .trim()
      .split("\n");
    fs.writeFileSync(join(folder, file), save(lines));
    return lines.map((line) => JSON.parse(line));
  }

  const WAYS_TO_SAVE = {
    "as it was written": (lines) => lines.join("\n"),
    "with a BOM and CRLF": (lines) => `\uFEFF${lines.join("\r\n")}\r\n`,
    "with blank lines": (lines) => `\n${lines.join("\n\n \t\n")}\n\n`,
    "with torn lines": (lines) => lines.map((line) => `${line}\n${line.slice(0, 60)}`).join("\n"),
  };
  for (const [way, save] of Object.entries(WAYS_TO_SAVE)) {
    it(`opens version 1 whole, ${way}`, async () => {
      const lines = copyFixture("history-v1", save);
      const history = await open();
      for (const line of lines) assert.deepEqual({ v: 1, ...history.find(line.id)[line.type] }, line);
      assert.ok(isUndone(history.find("bcdfghjc")));
    });

    it(`opens version 2 whole, ${way}`, async () => {
      const lines = copyFixture("history-v2", save);
      const history = await open();
      for (const line of lines.filter(({ type }) => type !== "asked"))
        assert.deepEqual({ v: 2, ...history.find(line.id)[line.type] }, line);
      assert.deepEqual(history.find("waited").decided, lines.find(({ id }) => id === "waited").withdrawn);
      assert.equal(history.chatNames.get("connection-1"), "Chat 3");
    });
  }

  it("opens version 3 whole", async () => {
    const lines = copyFixture("history-v3", WAYS_TO_SAVE["as it was written"]);
    const history = await open();
    for (const line of lines) assert.deepEqual({ v: 3, ...history.find(line.id)[line.type] }, line);
    assert.ok(lines.some(({ kind }) => kind === "edits") && lines.some(({ rewind }) => rewind));
  });

  it("opens every value that version 1 could store", async () => {
    const values = [
      ...["command", "input", "script", "undo", "redo"].map((kind) => ({ kind })),
      ...["rule", "ban", "read", "unlisted", "guard", "user", "nobody", "cancel"].map((by) => ({ by })),
      ...["flag", "user", "workspace", "chat"].map((origin) => ({ rule: { pattern: "x", verdict: "ask", origin } })),
    ];
    const statuses = ["exited", "killed", "timeout", "failed"];
    const lines = values.flatMap((more, index) => [
      decided(`${index}`, more),
      { ...ended(`${index}`), status: statuses[index % statuses.length] },
    ]);
    fs.writeFileSync(today(), lines.map((line) => JSON.stringify({ v: 1, ...line })).join("\n"));
    const history = await open();
    for (const line of lines) assert.deepEqual(history.find(line.id)[line.type], line);
  });

  it("loses only a damaged or half-written line, and appends past it", async () => {
    const line = (id) => JSON.stringify({ v: 1, ...decided(id) });
    const half = line("half").slice(0, 40);
    fs.writeFileSync(today(), `\uFEFF${line("a")}\r\n\0\0\n{"v":1,"type":"decided"}\n${line("b")}\n${half}`);
    (await open()).add(decided("c"));
    assert.deepEqual(ids(await open()), ["c", "b", "a"]);
  });

  it("reads a line that another process was still writing once it is whole", async () => {
    const line = `\n${JSON.stringify({ v: 2, ...decided("é") })}`;
    fs.writeFileSync(today(), line.slice(0, 20));
    const history = await open();
    fs.appendFileSync(today(), line.slice(20));
    history.refresh();
    assert.deepEqual(ids(history), ["é"]);
  });

  it("removes old days, but not one with a line of a newer version", async () => {
    fs.writeFileSync(join(folder, "2001-01-01.jsonl"), JSON.stringify({ v: 1, ...decided("old") }));
    fs.writeFileSync(join(folder, "2001-01-02.jsonl"), JSON.stringify({ v: 4, ...decided("newer") }));
    assert.deepEqual(ids(await open()), ["old"]);
    const history = await open(30);
    history.prune();
    assert.deepEqual([ids(history), fs.readdirSync(folder)], [[], ["2001-01-02.jsonl"]]);
  });

  it("shares its files with another process, and clears them for both", async () => {
    const [one, two] = [await open(), await open()];
    one.add(decided("a"));
    two.add(decided("b"));
    for (const history of [one, two]) {
      history.refresh();
      assert.deepEqual(ids(history).sort(), ["a", "b"]);
    }
    one.clear();
    assert.deepEqual([ids(one), fs.readdirSync(folder)], [[], []]);
    for (const id of ["c", "d", "e"]) one.add(decided(id));
    two.refresh();
    assert.deepEqual(ids(two), ["e", "d", "c"]);
  });

  it("counts a command as undone from an undo that succeeds until that undo is reversed", async () => {
    const history = await open();
    history.add(decided("a"));
    const states = [
      ["refused", "a", 1],
      ["u", "a", 0],
      ["r", "u", 0],
    ].map(([id, reverses, exitCode]) => {
      history.add(decided(id, { reverses }));
      history.add(ended(id, exitCode));
      return isUndone(history.find("a"));
    });
    assert.deepEqual(states, [false, true, false]);
  });

  it("shows a question as withdrawn once its process has ended, until a decision comes after all", async () => {
    const asked = (id, pid) => {
      const withdrawn = decided(id, { verdict: "deny", by: "cancel" });
      return { type: "asked", id, at: withdrawn.at, pid, withdrawn };
    };
    const first = await open();
    first.add(asked("waits", process.pid));
    first.add(asked("abandoned", spawnSync("true").pid));
    const second = await open();
    assert.deepEqual([ids(second), second.find("abandoned").decided.by], [["abandoned"], "cancel"]);
    second.add(decided("abandoned"));
    assert.equal((await open()).find("abandoned").decided.by, "user");
  });

  it("says so when it cannot write, and still shows the command", async () => {
    const errors = [];
    const history = await open(1, (error) => errors.push(error));
    fs.mkdirSync(today());
    history.add(decided("a"));
    assert.deepEqual([errors.length, ids(history)], [1, ["a"]]);
  });
});
