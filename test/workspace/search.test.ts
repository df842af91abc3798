import assert from "node:assert/strict";
import { until, useScratch } from "./scratch";

describe("searching the history", () => {
  let window;
  let scratch;
  useScratch((given) => (scratch = given));

  beforeEach(async () => {
    window = await scratch.window();
    const server = await window.connect();
    const rule = { pattern: "true", verdict: "allow", origin: "user" };
    await server.run("true one 2", { chat: "a", by: "rule", rule });
    await server.run("true two", { chat: "b", client: "codex", by: "user", leftSandbox: true });
    await server.run("true three for you", { chat: "a", by: "unlisted", sandbox: true });
    await server.run("true", { chat: "a", kind: "input", job: "npm init", by: "unlisted" });
  });

  function found(query) {
    window.workspace.historyView.search(query);
    return window.rows.map(({ decided }) => decided.command);
  }

  it("finds a row by its chat, its agent, who allowed it, where it ran and the job that it was typed into", () => {
    for (const query of ["Chat 2", "chat  2 two", "codex", "allowed by you", "By You", "outside the sandbox"])
      assert.deepEqual(found(query), ["true two"], query);
    assert.deepEqual(found("by rule"), ["true one 2"]);
    assert.deepEqual(found("unasked sandbox"), ["true three for you"]);
    assert.deepEqual(found("npm init"), ["true"]);
    for (const query of ["chat 20", "box"]) assert.deepEqual(found(query), [], query);
  });

  it("ends when the history is cleared, also in another window", async () => {
    const other = await scratch.window();
    await other.workspace.ready;
    for (const { workspace } of [window, other]) workspace.historyView.search("two");
    await window.workspace.clearHistory();
    assert.equal(window.workspace.historyView.read().query, "");
    other.workspace.history.refresh();
    await until(() => other.workspace.historyView.read().query === "");
  });
});
