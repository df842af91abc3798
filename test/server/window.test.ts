// The built server against a real workspace on a real socket. The test plays the user, so no editor is needed.
import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GRACE_MS } from "../../src/server/commands/late-replies";
import { limitsOf } from "../../src/server/options/limits";
import { until, useScratch as useWorkspace } from "../workspace/scratch";
import { eventually, gone, toolCall, useScratch } from "./scratch";

describe("a server and a window", () => {
  let scratch;
  const box = useScratch();
  useWorkspace((made) => (scratch = made));

  const openWindow = () => scratch.window({ folders: [box.dir] });
  const connect = (args, options = {}) =>
    box.connect(args, { ...options, env: { HOME: scratch.home, ...options.env } });
  const card = (window, command) =>
    until(() => window.workspace.questions.waiting.find((one) => one.command === command));
  const allow = async (window, command) =>
    window.workspace.questions.answer((await card(window, command)).id, { decision: "run" });
  const addRule = (window, pattern, verdict) => window.settings.rules.push({ pattern, verdict, origin: "user" });

  async function closeWindow(window) {
    scratch.open.splice(scratch.open.indexOf(window), 1);
    await window.close();
  }

  it("runs nothing for a window that has a setting which the server does not know", async () => {
    (await openWindow()).settings.laterSetting = true;
    const { status, text } = await (await connect(["--socket", scratch.socket])).bash("echo read");
    assert.deepEqual([status, text.includes("different versions")], ["denied", true], text);
  });

  describe("while a question waits", () => {
    let window, server;
    beforeEach(async () => {
      window = await openWindow();
      server = await connect(["--socket", scratch.socket]);
    });

    it("refuses the command as soon as a rule denies it", async () => {
      const reply = server.bash("touch a");
      await card(window, "touch a");
      addRule(window, "touch", "deny");
      window.settingsChanged.fire();
      assert.deepEqual(
        [(await reply).status, box.exists("a"), window.workspace.questions.waiting],
        ["denied", false, []],
      );
    });

    it("follows a rule that came after the command was judged, and before its card was shown", async () => {
      writeFileSync(join(box.dir, "a"), "");
      // For the card's warning, the server asks what Undo covers. That is its last step before it asks the user.
      const { undoTool } = window.workspace;
      const undoCoverage = undoTool.undoCoverage.bind(undoTool);
      undoTool.undoCoverage = (request) => {
        undoTool.undoCoverage = undoCoverage;
        addRule(window, "rm", "deny");
        window.settingsChanged.fire();
        return undoCoverage(request);
      };
      const { status } = await server.bash("rm a");
      assert.deepEqual([status, box.exists("a"), window.workspace.questions.waiting], ["denied", true, []]);
    });

    it("refuses it after Allow or Edit, even if no one said that the rules had changed", async () => {
      for (const [program, edit] of [
        ["touch", undefined],
        ["mkdir", "mkdir b"],
      ]) {
        const reply = server.bash(`${program} a`);
        const { id } = await card(window, `${program} a`);
        addRule(window, program, "deny");
        window.workspace.questions.answer(id, { decision: "run", command: edit });
        assert.deepEqual([(await reply).status, box.exists("a"), box.exists("b")], ["denied", false, false]);
      }
    });

    it("runs a like command too after Always allow, and takes no pattern that would not cover it", async () => {
      const replies = [
        server.bash("git init -q a", {}, { chat: "1" }),
        server.bash("git init -q b", {}, { chat: "2" }),
      ];
      const [{ id }] = [await card(window, "git init -q a"), await card(window, "git init -q b")];
      const save = () => (addRule(window, "git init", "allow"), window.settingsChanged.fire());
      const alwaysAllow = (value) =>
        window.workspace.questions.permit(id, [{ kind: "rule", value }], "workspace", save);
      await alwaysAllow("git innit");
      assert.match((await card(window, "git init -q a")).problem, /git init/);
      await alwaysAllow("git init");
      assert.deepEqual(
        (await Promise.all(replies)).map(({ exitCode }) => exitCode),
        [0, 0],
      );
    });

    it("adds a folder, and records on the command's row what was permitted", async () => {
      // No folder under /tmp is offered.
      const folder = realpathSync(mkdtempSync("/var/tmp/beside-"));
      scratch.open.push({ close: () => rmSync(folder, { recursive: true }) });
      writeFileSync(join(folder, "note"), "text");
      const reply = server.bash(`cat ${folder}/note`);
      const { id, offers } = await card(window, `cat ${folder}/note`);
      const permissions = offers.filter(({ kind }) => kind === "folder");
      assert.deepEqual(permissions, [{ kind: "folder", value: folder }]);
      await window.workspace.questions.permit(id, permissions, "workspace", () =>
        window.settings.workspace.push(folder),
      );
      assert.equal((await reply).text, "text");
      const { decided, answers } = await window.row(id, ({ ended }) => ended);
      assert.deepEqual([decided.by, answers[0].permissions, answers[0].scope], ["user", permissions, "workspace"]);
    });

    it("runs the command once if its rule cannot be saved", async () => {
      for (const line of ["mkdir a", "mkdir b"]) {
        const reply = server.bash(line);
        const { id, offers } = await card(window, line);
        await window.workspace.questions.permit(id, offers, "user", () => Promise.reject(new Error("it is read-only")));
        assert.equal((await reply).exitCode, 0);
      }
    });

    it("shows a process left behind & as a job, which the user can stop", async () => {
      const reply = server.bash("sleep 600 & echo $! > pid");
      await allow(window, "sleep 600 & echo $! > pid");
      assert.equal((await reply).exitCode, 0);
      const { id } = await until(() => window.workspace.commands.jobs[0]);
      await window.workspace.commands.find(id).peer.order({ type: "stop", id });
      await gone(await box.pid("pid"));
      assert.equal(await server.say("echo next"), "next");
    });
  });

  describe("with --window", () => {
    it("asks in the window that opens later, under the client's name, and starts in its own directory", async () => {
      mkdirSync(box.path("sub"));
      const server = await connect(["--window", "--cwd", "sub"]);
      assert.match(await server.say("echo read"), /^read\n\[No VS Code window/);
      assert.equal(await server.say("echo read"), "read");
      assert.equal((await server.bash("touch a")).status, "denied");

      const window = await openWindow();
      const reply = server.bash("touch a");
      assert.equal((await card(window, "touch a")).client, "test");
      await allow(window, "touch a");
      assert.deepEqual([(await reply).exitCode, box.exists("sub/a")], [0, true]);
      assert.equal((await window.row((await reply).id)).decided.client, "test");
    });

    it("lets its own flags and variables restrict the window's settings, and never loosen them", async () => {
      const window = await openWindow();
      addRule(window, "git", "allow");
      const flags = [
        "--unlisted",
        "allow",
        "--allow",
        "touch",
        "--no-default-bans",
        "--ask",
        "nc",
        "--deny",
        "git init",
      ];
      const server = await connect(["--window", ...flags]);
      for (const line of ["git init", "nc -h", "wget --version"])
        assert.equal((await server.bash(line)).status, "denied", line);
      const listed = await connect(["--window"], { env: { BASH_MCP_ALLOW: "wget,ls" } });
      assert.equal((await listed.bash("wget --version")).status, "denied");
      const reply = server.bash("touch a");
      await allow(window, "touch a");
      await reply;
    });

    it("takes its card away when the agent quits", async () => {
      const window = await openWindow();
      const { lines } = await box.pipe(toolCall(1, "bash", { command: "touch a" }), ["--window"], {
        HOME: scratch.home,
      });
      assert.equal(lines[0].result._meta["bash-mcp/result"].status, "denied");
      await until(() => window.workspace.questions.waiting.length === 0);
    });

    it("runs the window's setup in the window's folder, and commands in its own", async () => {
      box.write("prepare.sh", "A=prepared");
      mkdirSync(box.path("sub"));
      const window = await openWindow();
      Object.assign(window.settings, { setup: "source ./prepare.sh", unlisted: "allow" });
      const server = await connect(["--window", "--cwd", "sub"]);
      assert.equal(await server.say('echo "$A $PWD"'), `prepared ${box.path("sub")}`);
    });

    it("lets its flags allow only in a folder that no window has had open", async () => {
      box.write("../beside/note", "text");
      const flags = ["--window", "--allow", "touch", "--folder", "../beside", "--no-mask"];
      const server = await connect(flags, { env: { API_TOKEN: "a-long-secret-value" } });
      box.write("token", "a-long-secret-value");
      const attempts = async () => [
        (await server.bash("touch a")).status,
        (await server.bash("cat ../beside/note")).status,
        (await server.bash("cat token")).blocks[0],
      ];
      assert.deepEqual(await attempts(), ["exited", "exited", "a-long-secret-value"]);
      await closeWindow(await openWindow());
      assert.deepEqual(await attempts(), ["denied", "denied", "[masked: API_TOKEN]"]);
    });

    it("keeps the window's refusals, and the settings file's, after the window has closed", async () => {
      box.write(
        ".vscode/settings.json",
        '// mine\r\n{ "bashMcp.rules": { "wc": "deny", "touch": "allow", "nc": "ask" } }',
      );
      mkdirSync(box.path("sub"));
      const window = await openWindow();
      addRule(window, "cat", "deny");
      await window.servers.check();
      await closeWindow(window);
      const server = await connect(["--window", "--cwd", "sub"], { answer: () => ({ action: "decline" }) });
      for (const line of ["cat a", "wc a", "nc -h"]) assert.equal((await server.bash(line)).status, "denied", line);
      assert.equal(server.questions.length, 0);
      assert.deepEqual([(await server.bash("touch a")).status, server.questions.length], ["denied", 1]);
    });

    it("asks about everything while the settings file has a syntax error", async () => {
      box.write(".vscode/settings.json", '{ "bashMcp.rules": { "ls" "deny" } }');
      assert.equal((await (await connect(["--window"])).bash("ls")).status, "denied");
    });

    it("asks about everything, and says why, while a hidden path has a variable with no value", async () => {
      box.write(".vscode/settings.json", '{ "bashMcp.hidden": ["${env:UNSET}/keys"] }');
      const { status, text } = await (await connect(["--window"])).bash("ls");
      assert.deepEqual([status, /settings\.json: .*\$\{env:UNSET\} has no value/.test(text)], ["denied", true], text);
    });

    it("offers a rule only for the chat, where it holds, if its flags turn the window's sandbox off", async () => {
      const window = await openWindow();
      window.settings.unlisted = "sandbox";
      addRule(window, "mkdir", "allow");
      const server = await connect(["--window", "--unlisted", "ask"]);
      const reply = server.bash("mkdir a");
      const { id, offers, noRulesIn } = await card(window, "mkdir a");
      assert.deepEqual(noRulesIn, ["workspace", "user"]);
      await window.workspace.questions.permit(id, offers, "chat", assert.fail);
      assert.deepEqual([(await reply).exitCode, (await server.bash("mkdir b")).exitCode], [0, 0]);
    });

    it("keeps the refusals of a closed window that an earlier release announced", async () => {
      const stored = readFileSync(join(__dirname, "fixtures/announcement-v2.json"), "utf8");
      const announce = (text) => {
        const folder = join(scratch.home, ".local/state/bash-mcp/windows");
        mkdirSync(folder, { recursive: true, mode: 0o700 });
        writeFileSync(join(folder, "w1.json"), text.replaceAll("/project", box.dir));
      };
      announce(stored);
      box.write("token", "a-long-secret-value");
      const server = await connect(["--window", "--no-mask"], { env: { API_TOKEN: "a-long-secret-value" } });
      assert.match(await server.say("wc token"), /deny rule "wc"/);
      assert.equal(await server.say("cat token"), "[masked: API_TOKEN]");
      announce(stored.replace('"bans":[]', '"bans":[],"doubt":"a file is broken"'));
      assert.match(await server.say("cat token"), /^Denied.*a file is broken/);
    });

    it("says that a window is of another version, and uses none of its rules", async () => {
      const window = await openWindow();
      const folder = join(scratch.home, ".local/state/bash-mcp/windows");
      const other = { v: 999, socket: window.servers.ownSocket, folders: [box.dir], openedAt: Date.now() + 1e6 };
      writeFileSync(join(folder, "other.json"), JSON.stringify(other));
      addRule(window, "touch", "allow");
      const reply = await (await connect(["--window"])).bash("touch a");
      assert.deepEqual([reply.status, /another version/.test(reply.text)], ["denied", true], reply.text);
    });
  });

  describe("with --window, at a call's deadline", () => {
    let window, server;
    beforeEach(async () => {
      window = await openWindow();
      addRule(window, "sleep", "allow");
      server = await connect(["--window"], { env: { BASH_MCP_TEST_DEADLINE_MS: "1000" } });
      // The first command waits for a snapshot, which must not use up the time of the one under test.
      await settled(await server.bash("sleep 0"));
    });

    /** The reply about a command once it has ended. */
    async function settled(first) {
      let reply = first;
      while (["waiting", "running"].includes(reply.status))
        reply = await server.call("output", { id: first.id, wait_ms: 20_000 });
      return reply;
    }

    it("which is within 50 s by default", () => assert.ok(limitsOf("window").answerWithinMs + GRACE_MS < 50_000));

    it("makes a slow command a job, and lets one that is not yet allowed wait", async () => {
      const [slow, asked, behind, unwanted] = await Promise.all([
        server.bash("sleep 600", {}, { chat: "1" }),
        server.bash("touch a; echo made", {}, { chat: "2" }),
        server.bash("ls", {}, { chat: "2" }),
        server.bash("touch b", {}, { chat: "3" }),
      ]);
      assert.deepEqual(
        [slow, asked, behind, unwanted].map(({ status }) => status),
        ["running", "waiting", "waiting", "waiting"],
      );
      assert.equal((await server.call("output", { id: asked.id, wait_ms: 1 })).status, "waiting");

      await server.call("job", { id: unwanted.id, stop: true });
      await until(() => window.workspace.questions.waiting.length === 1);
      const result = settled(asked);
      await allow(window, "touch a; echo made");
      assert.deepEqual([(await result).blocks[0], (await result).exitCode], ["made", 0]);
      assert.equal((await settled(behind)).text, "a");
    });

    const UNTIL_GO = "until [ -e go ]; do sleep 0.02; done";

    it("keeps the result of run, and of a command with stop, for the output tool", async () => {
      const [ran, stopping] = await Promise.all([
        server.run(`${UNTIL_GO}; seq 50000; exit 3`),
        server.bash(`${UNTIL_GO}; echo done`, { stop: true }),
      ]);
      assert.deepEqual([ran.status, stopping.status, ran.isError], ["running", "running", false]);
      box.write("go", "");
      assert.match((await settled(ran)).text, /^exit code 3\n[^]*\n50000\n[^]*stdout was cut/);
      assert.equal((await settled(stopping)).blocks[0], "done");
    });

    it("lets such a command be stopped, and tells of one that has ended unnoticed", async () => {
      const [unwanted, ran] = await Promise.all([server.run("sleep 600"), server.run(UNTIL_GO)]);
      assert.equal((await server.call("job", { id: unwanted.id, stop: true })).status, "killed");
      box.write("go", "");
      await eventually("the note", async () => (await server.say("true")).includes(`${ran.id} has ended meanwhile`));
    });

    it("makes a command with timeout_ms a job, which that limit still ends", async () => {
      const slow = await server.bash("a=1; sleep 600", { timeout_ms: 2000 });
      assert.match(slow.text, /job \w+ is running[^]*not last: the variable a/);
      assert.equal((await settled(slow)).status, "timeout");
    });

    it("ends a wait", async () => {
      const { id, text } = await server.bash("sleep 600", { background: true, until: "never" });
      const waits = [server.call("output", { id, wait_ms: 600_000 }), server.call("job", { id, until: "never" })];
      for (const one of [text, ...(await Promise.all(waits)).map((reply) => reply.text)])
        assert.match(one, new RegExp(`job ${id} is running`));
    });

    it("answers a call that runs no command with an id for its reply", async () => {
      const ahead = server.bash(UNTIL_GO, { stop: true });
      const restart = await server.call("bash", { restart: true });
      assert.deepEqual([(await ahead).status, restart.status], ["running", "waiting"]);
      box.write("go", "");
      assert.equal((await settled(restart)).text, "[the shell has been restarted]");
    });
  });
});
