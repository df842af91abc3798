import assert from "node:assert/strict";
import { chmodSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually, gone, useScratch } from "./scratch";

describe("a server in trouble", () => {
  const box = useScratch();
  const sleeper = (name) => `sh -c 'trap "" TERM HUP; echo $$ >${name}; exec sleep 600'`;

  for (const signal of ["SIGTERM", "SIGINT", "SIGKILL"]) {
    it(`leaves no process and no file after ${signal}`, async () => {
      const server = await box.connect();
      await server.bash(`(${sleeper("orphan")} &)`);
      await server.bash(`echo up; ${sleeper("job")}`, { background: true, until: "up" });
      const calls = [server.bash(`set -m; ${sleeper("grouped")} & wait`), server.run(sleeper("run"))];
      const pids = await Promise.all(["orphan", "job", "grouped", "run"].map((name) => box.pid(name)));
      // A program can be running before the server has named it to the reaper. A server that answers has done that.
      await server.client.ping();
      process.kill(server.transport.pid, signal);
      await Promise.allSettled(calls);
      await Promise.all(pids.map(gone));
      await eventually("an empty temporary folder", () => readdirSync(box.tmp).length === 0);
    });
  }

  it("goes on when the temporary folder is emptied, between commands or during one", async () => {
    const server = await box.connect();
    const empty = () => readdirSync(box.tmp).forEach((name) => rmSync(join(box.tmp, name), { recursive: true }));
    const { id } = await server.bash("v=kept; seq 2000000");
    empty();
    const during = server.say("echo $$ >pid; until [ -e go ]; do sleep 0.01; done; echo $v");
    await box.pid("pid");
    empty();
    box.write("go", "");
    assert.equal(await during, "kept");
    assert.equal((await server.bash("echo $v", { background: true, until: "never" })).blocks[0], "kept");
    assert.match((await server.call("output", { id, from: -1 })).text, /2000000/);
  });

  it("still replies in full when no file can grow, and says that the stored copy is lost", async () => {
    const server = await box.connect([], { before: "ulimit -f 0" });
    await server.bash("v=kept");
    const { text, exitCode } = await server.bash("seq 3000000; echo $v");
    assert.equal(exitCode, 0);
    assert.match(text, /^1\n2\n[^]*\n3000000\nkept\n[^]*(stor|sav|disk)/);
  });

  it("refuses commands while it is out of file descriptors, and still ends those that time out", async () => {
    const server = await box.connect([], { before: "ulimit -n 96" });
    await server.bash("v=kept");
    const calls = Array.from({ length: 60 }, (_, n) =>
      n % 3
        ? server.run("sleep 600", { timeout_ms: 2500 })
        : server.bash(
            "sleep 600",
            { timeout_ms: 2500, background: n % 2 === 0, until: n % 2 ? undefined : "never" },
            { chat: `c${n}` },
          ),
    );
    const replies = await Promise.all(calls);
    assert.deepEqual(new Set(replies.map(({ status }) => status)), new Set(["timeout", "failed"]));
    assert.ok(replies.some(({ text }) => /too many open files/i.test(text)));
    assert.equal(await server.say("echo $v"), "kept");
    assert.equal((await server.run("true")).exitCode, 0);
  });

  it("leaves a directory that it may no longer enter", async () => {
    // Root may enter any directory, unless it gives up these capabilities.
    const asUser = 'set -- setpriv --bounding-set -dac_override,-dac_read_search --inh-caps -all "$@"';
    const server = await box.connect([], { before: process.getuid() === 0 ? asUser : ":" });
    await server.bash("mkdir d; cd d; v=kept; chmod 0 .");
    try {
      assert.deepEqual((await server.bash("echo $v; pwd")).blocks[0], `kept\n${box.dir}`);
    } finally {
      chmodSync(box.path("d"), 0o700);
    }
  });

  it("says so when it has no temporary folder", async () => {
    const reply = await (await box.connect([], { env: { TMPDIR: box.write("file", "") } })).bash("echo a");
    assert.equal(reply.status, "failed");
    assert.match(reply.text, /could not be started.*file/);
  });

  it("serves 20 chats with 200 commands each at once, each in its order", async function () {
    this.timeout(180_000);
    const server = await box.connect();
    const counts = Array.from({ length: 200 }, (_, n) => n + 1);
    const chat = async (name) => {
      const texts = await Promise.all(
        counts.map(() => server.say(`echo ${name} $((++n))`, {}, { chat: name, timeout: 170_000 })),
      );
      assert.deepEqual(
        texts,
        counts.map((n) => `${name} ${n}`),
      );
    };
    server.transport._process.stdin.setMaxListeners(0);
    await Promise.all(counts.slice(0, 20).map((n) => chat(`chat${n}`)));
  });

  describe("started for the editor", () => {
    it("runs nothing with no window, not even a read, and says why", async () => {
      const server = await box.connect(["--socket", join(box.tmp, "absent"), "--unlisted", "allow"]);
      assert.deepEqual(
        (await server.client.listTools()).tools.map(({ name }) => name),
        ["bash", "output", "job", "undo"],
      );
      const reply = await server.bash("ls");
      assert.equal(reply.status, "denied");
      assert.match(reply.text, /no VS Code window/);
    });

    it("does not talk to a socket in a folder that others can write to", async () => {
      mkdirSync(join(box.tmp, "open"), { mode: 0o755 });
      let connections = 0;
      const stranger = createServer(() => connections++).listen(join(box.tmp, "open/s"));
      const reply = await (await box.connect(["--socket", join(box.tmp, "open/s")])).bash("ls");
      stranger.close();
      assert.deepEqual([reply.status, connections], ["denied", 0]);
      assert.match(reply.text, /open to other users/);
    });
  });

  it("restores a shell when no file can be written", async () => {
    const server = await box.connect([], { before: "trap '' XFSZ; ulimit -f 0" });
    await server.bash("v=kept");
    await server.bash("exit");
    assert.equal(await server.say("echo $v $A_TOKEN"), "kept");
  });

  it("tells of a rejection that nothing handles, and keeps its sessions", async () => {
    box.write("fault.cjs", 'process.on("SIGUSR2", () => Promise.reject(new Error("unforeseen")));');
    const server = await box.connect([], { env: { NODE_OPTIONS: "--require ./fault.cjs" } });
    await server.bash("v=kept; kill -USR2 $PPID");
    await eventually("the news of it", () => server.stderr.includes("unforeseen"));
    assert.equal(await server.say("echo $v"), "kept");
  });
});
