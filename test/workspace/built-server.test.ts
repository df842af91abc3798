// The built server and command line against real workspaces. test/server/window.test.ts has the rules and the flags.
import assert from "node:assert/strict";
import { join } from "node:path";
import { message, SERVER, toolCall, useScratch } from "../server/scratch";
import { until, useScratch as useWorkspace } from "./scratch";

/** Each line that is typed into it starts a server in place of the last one, but "stop" only stops it. */
const SERVE_ON_REQUEST = `let server;
require("readline").createInterface(process.stdin).on("line", (line) => {
  server?.close();
  if (line === "stop") return;
  server = require("http").createServer().listen(0, "127.0.0.1", function () {
    console.log("Listening on http://127.0.0.1:" + this.address().port + "/");
  });
});`;

describe("a workspace and the built server", () => {
  let scratch;
  const box = useScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(() => (box.env.HOME = scratch.home));

  async function openWindow(options?) {
    const window = await scratch.window({ folders: [box.dir], ...options });
    window.settings.unlisted = "allow";
    return window;
  }
  const commandLine = (...args) => box.node([SERVER, ...args]);

  it("lists and reverts a window's command, and tells the row and the model", async () => {
    const [window, server] = [await openWindow(), await box.connect(["--socket", scratch.socket])];
    const { id } = await server.bash("echo 1 > a; echo 1 > b");
    assert.match((await commandLine("--history")).stdout, new RegExp(`^${id} .* added a, b  echo 1 > a`));
    box.write("b", "mine");
    const refused = await commandLine("--revert", id);
    assert.deepEqual([refused.code, /^ {2}b: /m.test(refused.stderr), box.exists("a")], [1, true, true]);
    box.write("b", "1\n");
    assert.deepEqual([(await commandLine("--revert", id)).code, box.exists("a")], [0, false]);
    await window.row(id, ({ undo }) => undo.state === "undone");
    assert.match(await server.say("ls"), /the user undid `echo 1 > a/);
    assert.equal((await commandLine("--revert", id)).code, 1);
  });

  it("names the edits that a process left running with & made, by the id that the model knows", async () => {
    box.write("a", "mine");
    const [window, server] = [await openWindow(), await box.connect(["--socket", scratch.socket])];
    const { id } = await server.bash("(until [ -e ../go ]; do sleep 0.02; done; rm a) &");
    await until(() => window.workspace.commands.jobs.length === 1);
    box.write("../go", "");
    await until(() => window.workspace.commands.all.length === 0);
    const [edits] = /edits-\w+/.exec((await server.call("undo", { id })).text);
    assert.deepEqual([(await server.call("undo", { id: edits })).isError, box.read("a")], [false, "mine"]);
  });

  it("leaves what the user saved in a window during a standalone server's command", async () => {
    const [window, server] = [await openWindow(), await box.connect(["--undo"])];
    const reply = server.bash("touch begun; until [ -e mine ]; do sleep 0.02; done");
    await until(() => box.exists("begun"));
    window.workspace.userChanged([box.path("mine")], true);
    box.write("mine", "1");
    await reply;
    await server.call("undo", {});
    assert.deepEqual([box.exists("begun"), box.exists("mine")], [false, true]);
  });

  it("moves a job to a second window with its whole undo, and says which window is used", async () => {
    const [first, server] = [await openWindow(), await box.connect(["--window"])];
    const line = "touch early; echo up; read -r; touch late";
    const { id } = await server.bash(line, { background: true, until: "up" });
    const second = await openWindow();
    assert.match(await server.say("echo 1"), /2 VS Code windows have this folder open/);
    assert.equal(await server.say("echo 2"), "2");
    await until(() => first.workspace.commands.all.length === 0 && second.workspace.commands.jobs.length === 1);
    await server.call("job", { id, input: "\n", until: "never printed" });
    for (const window of [first, second])
      await window.row(id, ({ ended, undo }) => ended.exitCode === 0 && undo.changes?.total === 2);
  });

  it("keeps the refusals of a second window that has the folder in another workspace", async () => {
    const other = await openWindow({ storage: join(scratch.top, "storage") });
    other.settings.rules.push({ pattern: "touch", verdict: "deny", origin: "workspace" });
    await other.servers.check();
    await openWindow();
    const server = await box.connect(["--window"]);
    assert.deepEqual([(await server.bash("touch a")).status, (await server.bash("mkdir b")).exitCode], ["denied", 0]);
  });

  it("follows a job's address when it comes late, changes and stops listening", async () => {
    box.write("on-request.js", SERVE_ON_REQUEST);
    const [{ workspace }, server] = [await openWindow(), await box.connect(["--socket", scratch.socket])];
    const { id } = await server.bash(`'${process.execPath}' on-request.js`, { background: true });
    for (const input of ["first\n", "second\n"]) {
      const [url] = /http:\S+/.exec((await server.call("job", { id, input, until: "Listening" })).text);
      await until(() => workspace.commands.jobs[0].url === url);
    }
    await server.call("job", { id, input: "stop\n" });
    await until(() => workspace.commands.jobs[0].url === undefined);
    await workspace.commands.find(id).peer.order({ type: "stop", id });
    await until(() => workspace.commands.jobs.length === 0);
  });

  it("says on the row that a client gave no name", async () => {
    const window = await openWindow();
    await box.pipe(message(1, "initialize", {}) + toolCall(2, "bash", { command: "ls" }), ["--window"]);
    assert.equal((await until(() => window.rows[0])).decided.client, "unnamed client");
  });
});
