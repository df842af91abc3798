// The sandbox fails closed: a line that it would have held never runs unasked outside it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { eventually, gone } from "../server/scratch";
import { processesWith, uniqueSeconds, useSandboxScratch } from "./scratch";

describe("a sandbox that does not work", () => {
  const scratch = useSandboxScratch();
  const realBubblewrap = () => execFileSync("sh", ["-c", "command -v bwrap"], { encoding: "utf8" }).trim();
  const doctor = (...args) => scratch.node([scratch.server, "--doctor", ...args]);

  const replaceBubblewrap = (code) => replaceProgram("bwrap", code);

  function replaceProgram(name, code) {
    scratch.write(`../bin/${name}`, `#!/bin/bash\n${code}\n`, 0o755);
    scratch.env.PATH = `${scratch.path("../bin")}:${scratch.env.PATH}`;
  }

  async function assertAsksInstead(why, args = []) {
    scratch.escapingProgram();
    const server = await scratch.start(args);
    const reply = await server.bash("./escape.sh");
    assert.deepEqual([reply.status, server.questions.length, scratch.exists("../escaped")], ["denied", 1, false]);
    assert.match(reply.text, why);
    assert.equal(await server.say("echo read"), "read");
    const { code, stdout } = await doctor(...args);
    assert.equal(code, 1);
    assert.match(stdout, why);
  }

  /** The server's own child process whose command line holds `mark`. */
  function childOf(server, mark) {
    const parentOf = (pid) => +/PPid:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1];
    const children = fs.readFileSync(`/proc/${server.transport.pid}/task/${server.transport.pid}/children`, "utf8");
    const found = processesWith(mark).filter((pid) => children.split(" ").includes(`${pid}`));
    assert.deepEqual(found.map(parentOf), [server.transport.pid]);
    return found[0];
  }

  it("is told from one that works by --doctor", async () => {
    const { code, stdout } = await doctor();
    assert.equal(code, 0, stdout);
    assert.deepEqual([fs.readdirSync(scratch.dir), fs.readdirSync(scratch.tmp)], [[], []]);
  });

  it("says how to allow namespaces", async () => {
    replaceBubblewrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1");
    await assertAsksInstead(/bwrap-userns-restrict.*reload apparmor.*Docker.*securityOpt.*max_user_namespaces/s);
  });

  it("names a bubblewrap that is too old to cover a socket", async () => {
    replaceBubblewrap(`[[ $1 == --version ]] && echo bubblewrap 0.4.1 || exec ${realBubblewrap()} "$@"`);
    await assertAsksInstead(/needs bubblewrap 0\.5\.0 or later, and .* is 0\.4\.1/);
  });

  describe("with the env of uutils before 0.6.0, which cannot start a job", () => {
    beforeEach(() => {
      const refusal = `echo "error: unexpected argument '--default-signal' found" >&2; exit 125`;
      replaceProgram("env", `[[ $1 == --default-signal* ]] && { ${refusal}; }; exec /usr/bin/env "$@"`);
    });

    it("is found out", () => assertAsksInstead(/needs `env` from GNU coreutils/));

    it("works through gnuenv, as on Ubuntu 25.10, and Ctrl-C ends a job", async () => {
      replaceProgram("gnuenv", 'exec /usr/bin/env "$@"');
      const server = await scratch.start();
      const { id } = await server.script("echo up; sleep 600", { background: true, until: "up" });
      assert.equal((await server.call("job", { id, input: "\x03", until: "never" })).exitCode, 130);
    });
  });

  it("is found out if its mounts are writable", async () => {
    replaceBubblewrap(`exec ${realBubblewrap()} "\${@/#--ro-bind/--bind}"`);
    await assertAsksInstead(/a write outside the workspace was possible/);
  });

  it("is found out if it shares the user's network", async () => {
    replaceBubblewrap(`exec ${realBubblewrap()} "\${@/#--unshare-net/--unshare-uts}"`);
    await assertAsksInstead(/made no net namespace/);
  });

  it("is refused for a workspace that holds the home folder", async () => {
    await assertAsksInstead(/holds the home folder/, ["--folder", scratch.top]);
  });

  it("is used once the machine is mended, with no restart", async () => {
    replaceBubblewrap("exit 1");
    const server = await scratch.start();
    assert.equal((await server.bash("touch made")).status, "denied");
    fs.rmSync(scratch.path("../bin/bwrap"));
    await eventually("the sandbox", async () => (await server.bash("touch made")).sandbox);
  });

  it("is started again if a socket that it must cover was removed meanwhile", async () => {
    const [removed, kept] = ["removed.sock", "kept.sock"].map((name) => scratch.path(`../home/${name}`));
    const { connections } = await scratch.listen(undefined, { path: kept });
    // Only the bubblewrap that makes a shell's mounts gets --args.
    replaceBubblewrap(`[[ $* == *--args* ]] && rm -f '${removed}'; exec ${realBubblewrap()} "$@"`);
    const server = await scratch.start();
    const command = `curl -sm 5 --unix-socket ${kept} http://localhost/; echo ran >>log; echo finished`;
    scratch.write("step.sh", command);
    const starts = [
      () => server.bash("sh step.sh"),
      () => server.bash("sh step.sh", { restart: true }),
      () => server.bash("sh step.sh", { background: true, until: "finished" }),
      () => server.call("run", { command: "sh step.sh" }),
    ];
    for (const start of starts) {
      const { close } = await scratch.listen(undefined, { path: removed });
      assert.match((await start()).text, /finished/);
      assert.ok(!fs.existsSync(removed));
      close();
    }
    assert.deepEqual([scratch.read("log"), connections(), server.questions], ["ran\n".repeat(starts.length), 0, []]);
  });

  it("does not start again a command that failed after such a socket was removed", async () => {
    const { close } = await scratch.listen(undefined, { path: scratch.path("../home/removed.sock") });
    const server = await scratch.start();
    scratch.write("step.sh", "echo ran >>log; until [ -e go ]; do sleep 0.1; done; exit 1");
    const reply = server.call("run", { command: "sh step.sh" });
    await eventually("the command", () => scratch.exists("log"));
    close();
    scratch.write("go", "");
    await reply;
    assert.equal(scratch.read("log"), "ran\n");
  });

  for (const [name, mark] of [
    ["holder", "--as-pid-1"],
    ["relay", "sandbox-relay"],
  ]) {
    it(`ends all inside when its ${name} dies, and starts again with the session's state`, async () => {
      const seconds = uniqueSeconds();
      scratch.escapingProgram();
      const server = await scratch.start();
      await server.bash("kept=1");
      const running = server.bash(`touch started; sleep ${seconds}`);
      await eventually("the command", () => scratch.exists("started"));
      process.kill(childOf(server, mark), "SIGKILL");
      assert.equal((await running).isError, true);
      await eventually("the command to end", () => processesWith(seconds).length === 0);
      await eventually("a new sandbox", async () => (await server.bash("./escape.sh; echo $kept")).blocks[0] === "1");
      assert.deepEqual([scratch.exists("../escaped"), server.questions], [false, []]);
    });
  }

  it("asks when its holder has died and cannot start again", async () => {
    scratch.escapingProgram();
    replaceBubblewrap(`exec ${realBubblewrap()} "$@"`);
    const server = await scratch.start();
    await server.output("true");
    replaceBubblewrap("exit 1");
    const holder = childOf(server, "--as-pid-1");
    process.kill(holder, "SIGKILL");
    await gone(holder);
    await eventually("a question", async () => (await server.bash("./escape.sh")).status === "denied");
    assert.equal(scratch.exists("../escaped"), false);
  });

  it("starts again after its temporary folder was cleaned away", async () => {
    const server = await scratch.start();
    await server.output("true");
    for (const name of fs.readdirSync(scratch.tmp)) fs.rmSync(`${scratch.tmp}/${name}`, { recursive: true });
    assert.equal(await server.output("touch /tmp/made; echo works"), "works");
  });

  it("does not start with a pattern for hiding that lies outside the workspace", async () => {
    const { code, stderr } = await scratch.node([scratch.server, "--unlisted", "sandbox", "--hide", "~/*.pem"]);
    assert.notEqual(code, 0);
    assert.match(stderr, /"~\/\*\.pem": a pattern must lie in the workspace/);
  });

  for (const [flag, value] of [
    ["--host", "a.*"],
    ["--host", "https://example.com"],
    ["--host", "localhost:99999"],
    ["--hide", ""],
    ["--readable", ""],
    ["--readable", "~/*.pem"],
    ["--variable", "NOT A NAME"],
  ]) {
    it(`does not start with ${flag} ${JSON.stringify(value)}`, async () => {
      const { code, stderr } = await scratch.node([scratch.server, "--unlisted", "sandbox", flag, value]);
      assert.notEqual(code, 0);
      assert.ok(stderr.includes(`${flag} ${JSON.stringify(value)}`), stderr);
    });
  }
});
