// The built server, as windows open, close and reload around it.
import assert from "node:assert/strict";
import { Terminal } from "@xterm/headless";
import { JobTerminal } from "../../src/workspace/job-terminal";
import { OutputCopy } from "../../src/workspace/output-copy";
import { useScratch } from "../server/scratch";
import { until, useScratch as useWorkspace } from "./scratch";

const ECHO = 'echo up; while read -r line; do echo "got $line"; done';
/** Asks for the cursor's position and the device's attributes, and reads both answers. */
const ASK = String.raw`printf '\033[6n\033[c'; read -rd c`;

describe("a server whose window changes", () => {
  let scratch;
  const box = useScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(() => (box.env.HOME = scratch.home));

  async function openWindow() {
    const window = await scratch.window({ folders: [box.dir] });
    window.settings.unlisted = "allow";
    return window;
  }
  const hasJob = (window) => until(() => window.workspace.commands.jobs.length === 1);

  /** A terminal that answers queries, as the editor's does. */
  function openTerminal({ workspace }, id) {
    const [job, screen] = [new JobTerminal(id, workspace), new Terminal({ allowProposedApi: true })];
    job.onData((data) => screen.write(data));
    screen.onData((data) => job.type(data));
    job.open({ columns: screen.cols, rows: screen.rows });
    const line = (_, row) => screen.buffer.active.getLine(row).translateToString(true);
    const text = () => Array.from({ length: screen.rows }, line).join("\n").trim();
    return { job, shows: (pattern) => until(() => pattern.test(text())) };
  }

  async function wholeOutput({ servers, workspace }, id) {
    const copy = new OutputCopy(id, servers, workspace.history);
    await copy.ready;
    copy.dispose();
    return copy.bytes.toString();
  }

  it("has each query answered once: before a terminal opens, while it is open, and after its window has closed", async () => {
    const [window, server] = [await openWindow(), await box.connect(["--window"])];
    const prompt = (name) => `${ASK}; echo ${name}:; read -r ${name}`;
    const line = `stty -echo; ${prompt("a")}; ${prompt("b")}; ${prompt("c")}; printf '%q ' "$a" "$b" "$c"`;
    const { id } = await server.bash(line, { background: true, until: "a:" });
    const { job, shows } = openTerminal(window, id);
    await shows(/a:/);
    job.type("one\n");
    await shows(/b:/);
    await window.close();
    await hasJob(await openWindow());
    assert.match((await server.call("job", { id, input: "two\n", until: "c:" })).text, /c:/);
    assert.match((await server.call("job", { id, input: "three\n", until: "three" })).text, /one two three/);
  });

  for (const flag of ["--window", "--socket"]) {
    const connect = () => box.connect(flag === "--window" ? [flag] : [flag, scratch.socket]);

    it(`with ${flag}, says that a job has moved, and has its terminal again when it returns`, async () => {
      const [first, server] = [await openWindow(), await connect()];
      const { id } = await server.bash(ECHO, { background: true, until: "up" });
      const { job, shows } = openTerminal(first, id);
      await shows(/^up$/);

      const second = await openWindow();
      await hasJob(second);
      await shows(/has moved/);
      assert.match(first.problems.get("moved"), /moved to a newer window/);
      await server.call("job", { id, input: "away\n", until: "got away" });
      assert.match(await wholeOutput(first, id), /got away/);
      await second.close();
      first.workspace.history.refresh();
      assert.equal(first.workspace.history.find(id).ended.moved, true);

      await hasJob(first);
      job.type("back\n");
      await shows(/^up\naway\ngot away\nback\ngot back$/);
      assert.deepEqual([...first.problems], []);
      await first.close();
      assert.equal(first.workspace.history.find(id).ended.moved, undefined);
    });

    it(`with ${flag}, gives the whole output of an idle server after a reload, and in a second window`, async () => {
      const [first, server] = [await openWindow(), await connect()];
      const { id } = await server.bash("seq 5000");
      await first.close();
      for (const window of [await openWindow(), await openWindow()])
        assert.match(await wholeOutput(window, id), /^(\d+\n){5000}$/);
    });
  }

  it("gives the output of a command that ran before any window was open", async () => {
    const { id } = await (await box.connect(["--window"])).bash("seq 5000");
    assert.match(await wholeOutput(await openWindow(), id), /^(\d+\n){5000}$/);
  });

  it("says in the first window that a job has ended in the second", async () => {
    const [first, server] = [await openWindow(), await box.connect(["--window"])];
    const { id } = await server.bash(ECHO, { background: true, until: "up" });
    const { shows } = openTerminal(first, id);
    await hasJob(await openWindow());
    await server.call("job", { id, stop: true });
    await shows(/has moved[^]*has ended/);
  });

  it("records the real end of a job that ended while no window was open", async () => {
    const [first, server] = [await openWindow(), await box.connect(["--window"])];
    const { id } = await server.bash("until [ -e ../go ]; do sleep 0.02; done; exit 3", { background: true });
    await first.close();
    box.write("../go", "");
    await server.call("output", { id, wait_ms: 20_000 });
    await (await openWindow()).row(id, ({ ended }) => ended.exitCode === 3);
  });
});
