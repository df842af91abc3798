import assert from "node:assert/strict";
import { awaited, useEditor } from "./harness";

describe("the main job, in agent mode", () => {
  const editor = useEditor();

  it("offers the model bash, job and output", async () => {
    assert.deepEqual((await editor.chat.offer()).ours, ["bash", "job", "output"]);
  });

  it("runs a command only after Allow, and gives its output to the model and the panel", async () => {
    const { panel, workspace } = editor;
    const { reply } = await editor.chat.start("bash", { command: "touch made; echo answer-$((6 * 7))" });
    await panel.getByRole("button", { name: "Allow", exact: true, disabled: false }).waitFor();
    assert.ok(!workspace.exists("made"), "it ran before the click");

    await editor.answer("Allow");
    assert.match(await awaited("the reply", reply), /answer-42/);
    assert.ok(workspace.exists("made"), "it did not run in the workspace");

    await panel.getByRole("button", { name: /touch made/, expanded: false }).click();
    await panel.getByText("answer-42").waitFor();
  });
});
