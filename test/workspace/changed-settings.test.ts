// A session that has run commands, when the settings that shape a shell's start change.
import assert from "node:assert/strict";
import { isAlive, useScratch } from "../server/scratch";
import { useScratch as useWorkspace } from "./scratch";

describe("a session whose settings change", () => {
  let scratch, settings, server;
  const box = useScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(async () => {
    Object.assign(box.env, { HOME: scratch.home, PATH: "/usr/local/bin:/usr/bin:/bin" });
    ({ settings } = await scratch.window({ folders: [box.dir] }));
    Object.assign(settings, { unlisted: "allow", undo: false, shell: process.env.BASH_MCP_SHELL ?? "bash" });
    server = await box.connect(["--socket", scratch.socket]);
  });
  const say = async (line, more?) => (await server.bash(line, more)).blocks[0];

  it("gets a virtual environment, and keeps its directory, variables, functions and jobs", async () => {
    await say(
      "python3 -m venv --without-pip .venv; mkdir sub; cd sub; A=a; f() { echo f; }; PATH=/mine:$PATH; umask 077",
    );
    await say("sleep 600 & echo $! >../pid");
    const job = await server.bash("echo up; read", { background: true, until: "up" });
    settings.setup = "source .venv/bin/activate";
    assert.equal(await say("command -v python"), box.path(".venv/bin/python"));
    assert.equal(await say('echo "${PWD##*/} $A $(f) $(umask) $(echo "$PATH" | cut -d: -f2)"'), "sub a f 0077 /mine");
    assert.deepEqual([await say("jobs -p"), isAlive(await box.pid("pid"))], [box.read("pid").trim(), true]);
    assert.equal((await server.call("output", { id: job.id })).status, "running");
    assert.equal(await say("type -t deactivate"), "function");

    settings.setup = "";
    assert.equal(await say('echo "<$VIRTUAL_ENV$(type -t deactivate)> $A $PATH"'), `<> a /mine:${box.env.PATH}`);
  });

  it("gives all that a setup defines to a job, and to the shell after one that ended", async () => {
    await say("shopt -s nullglob; g() { echo mine; }");
    settings.setup = "f() { case é in @(é|b)) echo é;; esac; }; list=(a b); set -o noclobber; umask 027";
    settings.setup = `shopt -s extglob\n${settings.setup}`;
    const line = "echo $(f) $(g) ${list[1]} $(umask) ${-//[^C]} none*";
    assert.equal(await say(line, { background: true, until: "never" }), "é mine b 0027 C");
    await say("exit");
    assert.equal(await say(line), "é mine b 0027 C");
    await say("exit");
    assert.equal(await say(line), "é mine b 0027 C");
  });

  it("follows env, as for another selected Python, and keeps what it set itself where env says nothing", async () => {
    const select = (name, more) =>
      (settings.env = { VIRTUAL_ENV: name, PATH: `/${name}/bin:${box.env.PATH}`, ...more });
    select("one", { GONE: "1", OWN: "1", BOTH: "1" });
    await say("OWN=mine BOTH=mine PATH=$PATH:/mine");
    select("two", { BOTH: "it's\n2" });
    assert.equal(
      await say('echo "$VIRTUAL_ENV <$GONE> $OWN $BOTH $PATH"'),
      `two <> mine it's\n2 /two/bin:${box.env.PATH}:/mine`,
    );
    await say("VIRTUAL_ENV=later");
    assert.equal(await say("printenv VIRTUAL_ENV"), "later");
  });

  it("moves to a new starting directory only if it was in the old one", async () => {
    await say("mkdir a b c");
    settings.cwd = box.path("a");
    assert.match(await server.say("pwd"), /\/a\n\[the starting directory has changed/);
    await say("cd ../b");
    settings.cwd = box.path("c");
    assert.equal(await server.say("pwd"), box.path("b"));
  });

  it("changes its shell, and outlives one that does not work", async () => {
    await say("A=a");
    settings.shell = box.path("absent");
    assert.match(await server.say("echo $A"), /failed to launch shell/);
    settings.shell = box.write("other", '#!/bin/sh\nOTHER=other exec bash "$@"\n', 0o755);
    assert.equal(await say("echo $A $OTHER"), "a other");
  });

  it("is told once of a new setup that fails", async () => {
    await say("A=a");
    settings.setup = "source absent.sh";
    assert.match(await server.say("echo $A"), /^a\n\[setup failed/);
    assert.equal(await server.say("echo $A"), "a");
  });
});
