import assert from "node:assert/strict";
import { OutputCopy } from "../../src/workspace/output-copy";
import { until, useScratch } from "./scratch";

describe("the copy of a command's output", () => {
  let scratch;
  useScratch((one) => (scratch = one));

  /** A running command whose server gives out `printed.text`, three characters at a time. */
  async function startCommand(text) {
    const printed = { text, pending: "", isOver: false, forgotten: -1 };
    const window = await scratch.window();
    const server = await window.connect({
      readOutput({ from }) {
        if (from === printed.forgotten) throw new Error("no such position");
        const part = printed.text.slice(from, from + 3);
        const next = from + part.length;
        const isAtEnd = next === printed.text.length;
        return { text: part, pending: isAtEnd ? printed.pending : "", next, ended: printed.isOver && isAtEnd };
      },
    });
    const command = await server.start("make", { readOnly: true });
    const startCopy = () => {
      const copy = new OutputCopy(command.id, window.servers, window.workspace.history);
      scratch.open.push({ close: () => copy.dispose() });
      return { ready: copy.ready, read: () => copy.bytes.toString() };
    };
    return { printed, window, server, command, startCopy };
  }

  it("starts with all that there is, and grows until the command ends", async () => {
    const { printed, startCopy } = await startCommand("first line\n");
    const { ready, read } = startCopy();
    assert.deepEqual([await ready, read()], [true, "first line\n"]);
    printed.text += "second\n";
    await until(() => read() === "first line\nsecond\n");
    Object.assign(printed, { text: `${printed.text}last`, isOver: true });
    await until(() => read() === "first line\nsecond\nlast");
  });

  it("shows an unfinished line, and replaces it as it changes", async () => {
    const { printed, startCopy } = await startCommand("é\n");
    printed.pending = "downloading: 10%";
    const { ready, read } = startCopy();
    await ready;
    assert.equal(read(), "é\ndownloading: 10%");
    Object.assign(printed, { text: "é\ndone\n", pending: "", isOver: true });
    await until(() => read() === "é\ndone\n");
  });

  it("reads from the start again when the server has forgotten its position", async () => {
    const { printed, startCopy } = await startCommand("one\n");
    const { ready, read } = startCopy();
    await ready;
    Object.assign(printed, { text: "one\ntwo\n", forgotten: 4 });
    await until(() => read() === "one\ntwo\n");
  });

  it("says so when the server ends meanwhile", async () => {
    const { server, startCopy } = await startCommand("so far");
    const { ready, read } = startCopy();
    await ready;
    server.socket.destroy();
    await until(() => /^so far\n\[The server .* has ended\.\]\n$/.test(read()));
  });

  it("falls back on the history's excerpt while the server is gone", async () => {
    const { window, server, command, startCopy } = await startCommand("whole");
    await command.send("ended", { status: "exited", exitCode: 0, durationMs: 1, output: "an excerpt" });
    server.socket.destroy();
    const { ready, read } = startCopy();
    assert.equal(await ready, false);
    assert.match(read(), /excerpt in the history\.\]\n\nan excerpt$/);
    await window.connect({ readOutput: () => ({ text: "whole", pending: "", next: 5, ended: true }) });
    await until(() => read() === "whole");
  });
});
