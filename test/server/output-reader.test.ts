// How output gets from a command to the server. `npm test` runs these with each of the two readers.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { eventually, gone, useScratch } from "./scratch";

describe("reading a command's output", () => {
  const box = useScratch();
  /** Makes the FIFO on stdout as small as it is on macOS. 1031 is Linux's F_SETPIPE_SZ. */
  const SMALL_FIFO = process.platform === "linux" ? "python3 -c 'import fcntl; fcntl.fcntl(1, 1031, 8192)'" : ":";

  for (const size of [8191, 8193, 65_537, 1_000_000]) {
    it(`takes one write of ${size} bytes whole, on both streams`, async () => {
      const text = randomBytes(size).toString("hex").slice(0, size);
      box.write("file", text);
      const server = await box.connect();
      const write = `dd if=file bs=${size} 2>/dev/null`;
      const reply = await server.run(`${SMALL_FIFO}; ${write}; { ${write}; } >&2`);
      assert.ok(reply.text.includes(`--- stdout ---\n${text}\n\n--- stderr ---\n${text}`), reply.text.slice(0, 200));
      assert.equal((await server.bash(`${SMALL_FIFO}; ${write}`)).exitCode, 0);
    });
  }

  it("loses no line of a flood, and answers another call during one", async () => {
    const server = await box.connect();
    const { id } = await server.bash(`${SMALL_FIFO}; seq 3000000`);
    assert.match((await server.call("output", { id, from: 2_999_999 })).text, /^2999999\n3000000\b/);

    const flood = server.bash("echo $$ >pid; yes");
    const pid = await box.pid("pid");
    assert.match((await server.run("echo beside")).text, /beside/);
    process.kill(-pid, "SIGKILL");
    assert.equal((await flood).status, "killed");
  });

  it("shows output that comes after a silence, while the command still runs", async () => {
    const server = await box.connect();
    const lines = [];
    const onprogress = ({ message }) => lines.push(message);
    const reply = server.bash("sleep 0.6; echo late; until [ -e go ]; do sleep 0.02; done", {}, { onprogress });
    await eventually("the line", () => lines.includes("late"));
    box.write("go", "");
    assert.equal((await reply).text, "late");
  });

  it("goes on reading from a child that keeps the FIFO open, and gives its output to no later command", async () => {
    const server = await box.connect();
    const child = "until [ -e go ]; do sleep 0.02; done; seq 300000 && touch written";
    assert.equal(await server.say(`(${child}) & echo $! >pid; echo first`), "first");
    assert.equal(await server.say("touch go; until [ -e written ]; do sleep 0.02; done; echo second"), "second");
    await gone(await box.pid("pid"));
  });

  it("waits for the last output of a writer that outlives the command by a moment", async () => {
    const server = await box.connect();
    assert.equal(await server.say("echo text > >(while read -r line; do echo $line; done)"), "text");
  });

  if (process.platform === "linux") {
    /** The server's descriptors for FIFOs in its temporary folder. */
    function fifosOf({ transport: { pid } }) {
      return readdirSync(`/proc/${pid}/fd`).filter((fd) => {
        const stats = statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false });
        return stats?.isFIFO() && stats.dev === statSync(box.tmp).dev;
      });
    }

    for (const [likeMacOS, awaited] of [
      ["0", 2],
      ["1", 0],
    ]) {
      it(`waits for events from ${awaited} FIFOs with BASH_MCP_LIKE_MACOS=${likeMacOS}`, async () => {
        const server = await box.connect([], { env: { BASH_MCP_LIKE_MACOS: likeMacOS } });
        await server.bash("echo text");
        await server.client.ping();
        const fifos = fifosOf(server);
        // The details of an epoll descriptor list those that it waits for.
        const folder = `/proc/${server.transport.pid}/fdinfo`;
        const details = readdirSync(folder)
          .map((fd) => readFileSync(`${folder}/${fd}`, "utf8"))
          .join("");
        const inEpoll = fifos.filter((fd) => new RegExp(`^tfd: +${fd} `, "m").test(details));
        assert.deepEqual([fifos.length, inEpoll.length], [4, awaited]);
      });
    }

    it("closes a FIFO once the child that kept it open has ended", async () => {
      const server = await box.connect();
      await server.bash("until [ -e go ]; do sleep 0.02; done &");
      await eventually("two reading ends", () => fifosOf(server).length === 2);
      box.write("go", "");
      await eventually("no FIFO to be open", () => fifosOf(server).length === 0);
    });
  }
});
