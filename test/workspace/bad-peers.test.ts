// A program on the window's socket that breaks the protocol is cut off, and the built server beside it goes on.
import assert from "node:assert/strict";
import { connect } from "node:net";
import { useScratch } from "../server/scratch";
import { until, useScratch as useWorkspace } from "./scratch";

describe("a peer that breaks the protocol", () => {
  let scratch, window, server;
  const box = useScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(async () => {
    box.env.HOME = scratch.home;
    window = await scratch.window({ folders: [box.dir] });
    server = await box.connect(["--socket", scratch.socket]);
  });
  const waiting = () => window.workspace.questions.waiting;

  for (const garbage of ["GET / HTTP/1.1\r\n\r\n", "Content-Length: 5\r\n\r\n\0\xff{{{", "x".repeat(1 << 20)]) {
    it(`is cut off for ${JSON.stringify(garbage.slice(0, 20))}`, async () => {
      assert.equal(await server.say("echo before"), "before");
      const peer = connect(scratch.socket).on("error", () => {});
      peer.resume().write(garbage);
      await until(() => peer.closed);
      assert.match(window.problems.get("peer"), /was cut off/);
      assert.equal(await server.say("echo fine"), "fine");
    });
  }

  it("can answer neither its own question nor another's", async () => {
    const reply = server.say("touch theirs");
    const theirs = await until(() => waiting()[0]);
    const peer = await window.connect();
    const { id, answer } = await peer.ask("touch mine");
    let isAnswered = false;
    answer.then(
      () => (isAnswered = true),
      () => {},
    );

    const about = { kind: "command", command: "touch mine", cwd: "/", chat: "c", at: new Date().toISOString() };
    await peer.report({ type: "decided", id, ...about, verdict: "allow", by: "user", readOnly: true });
    for (const requestId of [0, 1, 2]) {
      const response = JSON.stringify({ jsonrpc: "2.0", id: requestId, result: { decision: "run" } });
      peer.socket.write(`Content-Length: ${response.length}\r\n\r\n${response}`);
    }
    const notification = JSON.stringify({ jsonrpc: "2.0", method: "answer", params: { id, decision: "run" } });
    peer.socket.write(`Content-Length: ${notification.length}\r\n\r\n${notification}`);
    await until(() => peer.socket.closed);
    assert.match(window.problems.get("peer"), /which is not a known method/);
    assert.deepEqual([isAnswered, waiting(), box.exists("theirs")], [false, [theirs], false]);

    window.workspace.questions.answer(theirs.id, { decision: "deny" });
    assert.match(await reply, /user denied/);
  });
});
