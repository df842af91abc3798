// Runs the suite in ./host inside the extension host, and reports each of its tests as one here.
import assert from "node:assert/strict";
import { Test } from "mocha";
import { useEditorOnce } from "./harness";
import { runInBrowserEdition, runInDesktop } from "./harness/host-suite";

const desktop = process.env.BASH_MCP_TEST_EDITOR === "desktop";

describe(`the extension host of ${desktop ? "desktop VS Code" : "the browser edition"}`, function () {
  const editor = desktop ? undefined : useEditorOnce({ chat: false, newUser: true });
  // Desktop VS Code is downloaded on the first run.
  this.timeout(20 * 60_000);
  let outcomes;

  before("run the suite", async () => {
    outcomes = await (editor ? runInBrowserEdition(editor) : runInDesktop());
    for (const { title, error } of outcomes) this.addTest(new Test(title, () => assert.ok(!error, error)));
  });

  it("finds the suite's tests", () => assert.notEqual(outcomes.length, 0));
});
