import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { until, useScratch } from "./scratch";

describe("running commands and jobs in a window", () => {
  let scratch, window, commands;
  useScratch((given) => (scratch = given));
  beforeEach(async () => ({ commands } = (window = await scratch.window()).workspace));

  async function listen(port = 0) {
    const server = createServer((socket) => socket.destroy()).listen(port, "127.0.0.1");
    await once(server, "listening");
    scratch.open.push(server);
    return { server, port: server.address().port, url: `http://localhost:${server.address().port}/` };
  }
  async function startJob(handlers?, more?) {
    const job = await (await window.connect(handlers)).start("npm run dev", { readOnly: true, ...more });
    await job.send("job", { terminal: true });
    return job;
  }
  const link = () => commands.jobs[0].url;

  it("goes from a card to a job to a row, each with its client and where it ran", async () => {
    const command = await (await window.connect()).start("make", { readOnly: true, client: "codex", sandbox: true });
    const facts = ({ chat, client, sandbox }) => [chat, client, sandbox];
    await command.send("output", { lines: ["one", "two", ""] });
    assert.deepEqual([commands.running.map(facts), commands.jobs, window.rows], [[["Chat 1", "codex", true]], [], []]);
    await command.send("job", { terminal: false });
    assert.deepEqual([commands.jobs.map(facts), commands.jobs[0].lastLine], [[["Chat 1", "codex", true]], "two"]);
    await command.end();
    assert.deepEqual([commands.all, facts(window.rows[0].decided)], [[], ["Chat 1", "codex", true]]);
  });

  it("marks the job that stands for what a command left running", async () => {
    await startJob({}, { leftBy: "earlier" });
    assert.equal(commands.jobs[0].leftBy, "earlier");
  });

  it("links to the latest printed address at which something listens", async () => {
    const [job, first, second] = [await startJob(), await listen(), await listen()];
    await job.send("output", { lines: [`see http://example.com:${first.port}/`, `on http://0.0.0.0:${first.port}/`] });
    await until(() => link() === first.url);
    await job.send("output", { lines: [`GET ${first.url}favicon.ico`, `moved to ${second.url}`] });
    await until(() => link() === second.url);
    second.server.close();
    await until(() => link() === first.url);
    first.server.close();
    await until(() => link() === undefined);
    await listen(second.port);
    await until(() => link() === second.url);
  });

  it("finds an address that scrolled past the lines which the server reported, also on the job's screen", async () => {
    const urls = [(await listen()).url, (await listen()).url];
    for (const [index, field] of ["text", "pending"].entries()) {
      const part = { text: "", pending: "", next: 0, ended: false };
      await startJob({ readOutput: () => ({ ...part, [field]: `ready at ${urls[index]}\n${"more\n".repeat(20)}` }) });
    }
    await until(() => commands.jobs.every(({ url }, index) => url === urls[index]));
  });

  it("reads a finished command's output from whichever server holds it", async () => {
    const part = { text: "out", pending: "", next: 3, ended: true };
    await window.connect({ readOutput: () => Promise.reject(new Error("no such id")) });
    assert.equal(await window.servers.readOutput({ id: "x", from: 0 }), undefined);
    await window.connect({ readOutput: () => part });
    assert.deepEqual(await window.servers.readOutput({ id: "x", from: 0 }), part);
  });

  it("gives a peer no output unmasked", async () => {
    const readOutput = ({ unmasked }) => ({ text: unmasked ? "secret" : "masked", pending: "", next: 6, ended: true });
    await window.connect({ readOutput });
    const peer = await window.connect();
    assert.equal((await peer.request("readOutput", { id: "x", from: 0, unmasked: true })).text, "masked");
  });

  it("shows a job again after a reload, and records its real end", async () => {
    const { id, decided } = await startJob();
    await window.close();
    const reloaded = await scratch.window();
    const server = await reloaded.connect();
    await server.request("resume", { decided, events: [{ type: "job", id, at: decided.at, terminal: true }] });
    assert.deepEqual([reloaded.workspace.commands.jobs.map(({ chat }) => chat), reloaded.rows], [["Chat 1"], []]);
    await server.report({
      type: "ended",
      id,
      at: decided.at,
      status: "exited",
      exitCode: 3,
      durationMs: 1,
      output: "",
    });
    assert.deepEqual(
      reloaded.rows.map(({ ended }) => ended.exitCode),
      [3],
    );
  });

  it("shows a server's problem until the server withdraws it", async () => {
    const server = await window.connect();
    await server.request("problem", { key: "x.sh", text: "x.sh has an error" });
    assert.deepEqual([...window.problems.values()], ["x.sh has an error"]);
    await server.request("problem", { key: "x.sh", text: "" });
    assert.equal(window.problems.size, 0);
  });
});
