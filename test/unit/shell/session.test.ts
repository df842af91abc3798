// A session driven directly, for what the tools do not show.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { eventually, isAlive } from "../../server/scratch";

// The build bundles our shell scripts as text.
const load = createRequire(__filename);
load.extensions[".sh"] = (module, file) => (module.exports = readFileSync(file, "utf8"));
const { Launcher } = load("../../../src/shell/launcher");
const { Session } = load("../../../src/shell/session");
const { SessionState } = load("../../../src/shell/session-state");
const { freshState } = load("../../../src/shell/state");

function newSink() {
  const sink = { text: "", write: (_stream, chunk) => (sink.text += Buffer.from(chunk).toString()) };
  return sink;
}

describe("a session", () => {
  let cwd, launcher, session, keepAlive;
  beforeEach(() => {
    cwd = realpathSync(mkdtempSync(join(tmpdir(), "session-")));
    launcher = new Launcher();
    session = new Session(launcher);
    keepAlive = setInterval(() => {}, 1000);
  });
  afterEach(async () => {
    await launcher.close();
    clearInterval(keepAlive);
    rmSync(cwd, { recursive: true });
  });

  async function run(command) {
    const shell = process.env.BASH_MCP_SHELL ?? "/bin/bash";
    const sink = newSink();
    const execution = await session.start(
      { shell, command, cwd, initialState: new SessionState(freshState(cwd)), mayChangeState: true },
      sink,
    );
    return { ...(await execution.ended), sink };
  }

  describe("gives a handle on what a command leaves running", () => {
    const SERVER = "sh -c 'echo $$ >NAME; exec sleep 600'";
    async function start(name, form) {
      const { background } = await run(`${form.replace("SERVER", () => SERVER.replace("NAME", name))}`);
      const { sink } = await run(`until [ -s ${name} ]; do sleep 0.01; done; cat ${name}`);
      return { background, pid: Number(sink.text) };
    }

    for (const form of [
      "SERVER &",
      "nohup SERVER >log 2>&1 &",
      "(SERVER >log 2>&1 &)",
      "{ SERVER; :; } | cat &",
      "SERVER & exit",
    ]) {
      it(`which stops ${form} and nothing else`, async () => {
        const [earlier, own, later] = [
          await start("a", "SERVER &"),
          await start("b", form),
          await start("c", "SERVER &"),
        ];
        own.background.stop();
        await own.background.ended;
        assert.deepEqual(
          [earlier, own, later].map(({ pid }) => isAlive(pid)),
          [true, false, true],
        );
        assert.equal((await run("echo alive")).sink.text, "alive\n");
      });
    }

    it("which passes on their later output, and ends when the last of them has", async () => {
      const waiter = (name) => `{ until [ -e ${name} ]; do sleep 0.01; done; echo ${name}; } &`;
      const { background, sink } = await run(`${waiter("one")} ${waiter("two")} echo began`);
      const later = newSink();
      let ended = false;
      background.sendOutputTo(later);
      background.ended.then(() => (ended = true));
      const between = await run("touch one; sleep 0.2");
      await eventually("the first child's line", () => later.text === "one\n");
      assert.deepEqual([ended, between.background], [false, undefined]);
      writeFileSync(join(cwd, "two"), "");
      await background.ended;
      assert.deepEqual([sink.text, between.sink.text, later.text], ["began\n", "", "one\ntwo\n"]);
    });

    it("which ends with a reset", async () => {
      const { background, pid } = await start("a", "SERVER &");
      await session.reset();
      await background.ended;
      assert.equal(isAlive(pid), false);
    });

    it("but none where nothing is left", async () => {
      await start("a", "SERVER &");
      for (const command of ["echo 'a & b'", "true & wait $!"])
        assert.equal((await run(command)).background, undefined);
    });
  });

  describe("with a large variable", () => {
    const make = (letter, size = 200_000) => `$(head -c ${size} /dev/zero | tr '\\0' ${letter})`;

    it("does not read it back after commands that leave it alone", async () => {
      const { state: first } = await run(`big=${make("x")}; list=($(seq 20000))`);
      const { state } = await run("small=1; cd .");
      // A declaration that was parsed again would be another object.
      for (const name of ["big", "list"])
        assert.equal(state.largeVariables.get(name) ?? null, first.largeVariables.get(name));
      await run("exit");
      assert.equal((await run("echo ${#big} ${#list[@]} $small")).sink.text, "200000 20000 1\n");
    });

    for (const [change, printed, before = ":"] of [
      [`big=${make("y")}`, "y 200000"],
      ["n=bi; printf -v ${n}g short", "s 5"],
      ["n=bi; unset ${n}g", "0"],
      ["f", "y 200000", `f() { big=${make("y")}; }`],
    ]) {
      it(`saves the change ${change}`, async () => {
        for (const command of [`big=${make("x")}`, before, change, "exit"]) await run(command);
        assert.equal((await run("echo ${big:0:1} ${#big}")).sink.text, `${printed}\n`);
      });
    }
  });

  it("names the variables whose attributes change an assignment", async () => {
    const { state } = await run("plain=1; declare -i count; readonly fixed=1");
    assert.deepEqual(
      ["plain", "count", "fixed"].map((name) => state.variablesWithAttributes.has(name)),
      [false, true, true],
    );
  });
});
