import assert from "node:assert/strict";
import { gone, isAlive, useScratch } from "./scratch";

describe("jobs", () => {
  const box = useScratch();
  const job = (server, command, until?) => server.bash(command, { background: true, until });

  it("start on a terminal from the session's state, and change nothing of it", async () => {
    const server = await box.connect();
    await server.bash("mkdir d; cd d; v=1; f() { echo $v ${PWD##*/}; }");
    const reply = await job(server, "[ -t 1 ] && f; v=2; cd /; exit 4", "never");
    assert.deepEqual([reply.blocks[0], reply.exitCode, reply.isError], ["1 d", 4, true]);
    assert.equal(await server.say("f"), "1 d");
  });

  it("take input, with Enter as a key sends it, and Ctrl-C", async () => {
    const server = await box.connect();
    const { id } = await job(
      server,
      "stty -icrnl -icanon; printf 'Key? '; echo got $(head -c2 | od -An -c); sleep 600",
      "Key\\?",
    );
    assert.match((await server.call("job", { id, input: "y\n", until: "got" })).text, /got y \\r/);
    await server.call("job", { id, input: "\u0003" });
    assert.equal((await server.call("output", { id, wait_ms: 20_000 })).exitCode, 130);
    assert.match((await server.call("job", { id, input: "x" })).text, /nothing was typed/);
  });

  it("do not hold the server up with input that they never read", async () => {
    const server = await box.connect();
    const { id } = await job(server, "stty raw -echo; echo ready; sleep 600", "ready");
    await server.call("job", { id, input: "x".repeat(500_000) });
    assert.equal(await server.say("echo free"), "free");
  });

  it("give only what is new, and the last lines where a wait missed", async () => {
    const server = await box.connect();
    const { id } = await job(server, "echo one; until [ -e go ]; do sleep 0.01; done; echo two; sleep 600", "one");
    const missed = await server.call("output", { id, until: "one", wait_ms: 100 });
    assert.match(missed.text, /^one\n\[until \/one\/ did not match within 0.1 s\]/);
    box.write("go", "");
    assert.deepEqual((await server.call("output", { id, until: "two" })).blocks, ["two", `\n[job ${id} is running]`]);
  });

  it("are named in the reply even where their until is endless", async () => {
    const reply = await job(await box.connect(), `echo ${"a".repeat(60)}!; sleep 600`, "^(a+)+$");
    assert.equal(reply.status, "running");
    assert.match(reply.text, new RegExp(`time limit[^]*job ${reply.id} is running`));
  });

  for (const [command, text] of [
    ["absent-program", new RegExp(`^${process.env.BASH_MCP_SHELL ?? "/bin/bash"}: .*absent-program`)],
    ["kill -KILL 0", /killed by signal SIGKILL/],
  ]) {
    it(`tell what became of ${command}`, async () =>
      assert.match((await job(await box.connect(), command, "never")).text, text));
  }

  it("count a server behind & as the job, and end it on stop", async () => {
    const server = await box.connect();
    const { id, status } = await job(server, "sleep 600 & echo $! >pid; echo up", "up");
    assert.equal(status, "running");
    assert.match((await server.call("output", {})).text, new RegExp(`^Jobs:\\n${id}  running  sleep 600`));
    const stopped = await server.call("job", { id, stop: true });
    assert.deepEqual([stopped.isError, stopped.status, isAlive(await box.pid("pid"))], [false, "killed", false]);
  });

  it("end with a restart of their own chat only", async () => {
    const server = await box.connect();
    for (const chat of ["a", "b"])
      await server.bash(`echo $$ >${chat}; echo up; sleep 600`, { background: true, until: "up" }, { chat });
    await server.call("bash", { restart: true }, { chat: "a" });
    assert.deepEqual([await box.pid("a"), await box.pid("b")].map(isAlive), [false, true]);
  });

  it("keep their terminals from other commands", async () => {
    const server = await box.connect();
    await job(server, "echo up; sleep 600", "up");
    const list = "for ((fd = 3; fd < 100; fd++)); do [ -t $fd ] && echo terminal $fd; done; echo listed";
    assert.equal(await server.say(list, {}, { chat: "new" }), "listed");
    assert.match((await server.run(list)).text, /---\nlisted$/);
  });

  it("are limited to 32", async function () {
    this.timeout(120_000);
    const server = await box.connect();
    const start = (n) => server.bash("echo up; sleep 600", { background: true, until: "up" }, { chat: `c${n}` });
    const replies = await Promise.all(Array.from({ length: 33 }, (_, n) => start(n)));
    const refused = replies.filter(({ status }) => status !== "running");
    assert.equal(refused.length, 1);
    assert.match(refused[0].text, /32 jobs/);
  });

  it("are what a slow command becomes, unless its call set a limit", async () => {
    const server = await box.connect(["--on-timeout", "background"], { env: { BASH_MCP_TIMEOUT_MS: "1500" } });
    await server.bash("v=kept");
    const slow = await server.bash("v=lost; echo began; sh -c 'echo $$ >pid; exec sleep 600'");
    assert.deepEqual([slow.status, slow.isError, slow.blocks[0]], ["running", false, "began"]);
    assert.match((await server.call("job", { id: slow.id, input: "y" })).text, /no terminal/);
    assert.equal((await server.bash("sleep 600", { timeout_ms: 100 })).status, "timeout");
    assert.equal(await server.say("echo $v"), "kept");
    await server.call("job", { id: slow.id, stop: true });
    await gone(await box.pid("pid"));
  });

  it("say what their line changed in vain, and where the session is", async () => {
    box.write("sub/file", "");
    const server = await box.connect(["--on-timeout", "background"], { env: { BASH_MCP_TIMEOUT_MS: "300" } });
    for (const more of [{}, { background: true, until: "up" }]) {
      const { text } = await server.bash("cd sub; export Z=9; echo up; sleep 600", more);
      assert.ok(
        text.includes(`not last: the cd, the variable Z. The session is as it was before, in ${box.dir}]`),
        text,
      );
      assert.doesNotMatch(await server.say("(cd sub; echo up; Z=9 sleep 600)", more), /not last/);
    }
    assert.equal(await server.say('echo "$PWD$Z"', { timeout_ms: 20_000 }), box.dir);
  });

  it("get no input that the rules refuse", async () => {
    const server = await box.connect(["--deny", "touch"]);
    const { id } = await job(server, "PS1=ready bash --norc", "ready");
    assert.equal((await server.call("job", { id, input: "touch a\n" })).status, "denied");
    assert.match((await server.call("job", { id, input: "ls a; echo end$?\n", until: "end\\d" })).text, /end[12]/);
  });
});
