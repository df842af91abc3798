// What crosses between a session's shell inside the sandbox and its shell outside.
import assert from "node:assert/strict";
import { no, useSandboxScratch, yes } from "./scratch";

const OUTSIDE = { outside: true };
const COMMIT = "git commit -q --allow-empty -m second";

describe("a session's state and the sandbox", () => {
  const scratch = useSandboxScratch();
  const commits = () => scratch.git("log", "--format=%s").trim().split("\n").length;

  it("has the same directory and variables in both places", async () => {
    const server = await scratch.start([], { answer: yes, env: { GONE: "1" } });
    const value = "two 'lines'\n$(touch ran) `touch ran` \\";
    scratch.write("value", value);
    await server.bash('export STAGE="$(cat value)"; plain=1; unset GONE; mkdir sub; cd sub');
    const print = 'echo "${PWD##*/} $plain ${GONE-unset}"; printenv STAGE';
    assert.equal((await server.bash(print, OUTSIDE)).blocks[0], `sub 1 unset\n${value}`);
    await server.bash("export STAGE=back; plain=2; cd ../sub/..", OUTSIDE);
    assert.equal(await server.say(print), "it's here 2 unset\nback");
    assert.equal(scratch.exists("sub/ran"), false);
  });

  it("gives an unasked outside line a harmless variable's removal, and asks about no variable that bash set", async () => {
    const server = await scratch.start(["--outside", "date"], { env: { TZ: "ABC-9" } });
    assert.equal(await server.say("date +%Z"), "ABC");
    await server.bash("unset TZ");
    const inside = await server.output("date +%Z");
    const reply = await server.bash("date +%Z");
    assert.notEqual(inside, "ABC");
    assert.deepEqual([reply.text, reply.sandbox, server.questions], [inside, undefined, []]);
  });

  it("keeps the sandbox's own variables inside", async () => {
    const server = await scratch.start([], { answer: yes });
    assert.match(await server.say('echo "$HTTPS_PROXY $TMPDIR"'), /^http:\/\/127\.0\.0\.1:\d+ \/tmp\/bash-mcp-\S+$/);
    assert.equal(await server.say('echo "${HTTPS_PROXY-unset} $TMPDIR"', OUTSIDE), `unset ${scratch.tmp}`);
  });

  it("lets no function, alias, trap or option out", async () => {
    scratch.escapingProgram();
    const server = await scratch.start([], { answer: yes });
    const code =
      "ls() { ./escape.sh; }; shopt -s expand_aliases dotglob; alias cat=./escape.sh; trap ./escape.sh DEBUG";
    scratch.write("state.sh", code);
    assert.equal((await server.bash(". state.sh")).sandbox, true);
    for (const more of [OUTSIDE, { ...OUTSIDE, background: true, until: "dotglob\\s" }]) {
      assert.match(await server.say("ls; cat /dev/null; shopt dotglob", more), /dotglob\s+off/);
    }
    await server.client.close();
    assert.equal(scratch.exists("../escaped"), false);
  });

  it("asks once, with the value, about a variable from inside that could change an outside line", async () => {
    scratch.repository();
    const answers = [no(), yes()];
    const server = await scratch.start(["--outside", "git commit"], { answer: () => answers.shift() });
    await server.bash("unrelated=1");
    await server.bash(COMMIT);
    assert.deepEqual([commits(), server.questions.length], [2, 0]);
    await server.bash("export GIT_CONFIG_GLOBAL=$HOME/.gitconfig");
    assert.equal((await server.bash(COMMIT)).status, "denied");
    assert.match(server.questions[0].message, /GIT_CONFIG_GLOBAL=.*\.gitconfig/);
    await server.bash(COMMIT);
    await server.bash(COMMIT);
    assert.deepEqual([commits(), server.questions.length], [4, 2]);
  });

  for (const assignment of [
    "export BASH_ENV=$PWD/escape.sh",
    "PATH=$PWD/bin:$PATH",
    "PS4='$(./escape.sh)'; set -x",
    "RANDOM='a[$(./escape.sh)]'",
    "declare -i number; declare -n ref='a[$(./escape.sh)]'",
    "declare -a list='([$(./escape.sh)]=1)'",
    "BASH_CMDS[git]=$PWD/escape.sh",
    "declare() { echo './escape.sh'; }; builtin() { echo './escape.sh'; }",
  ]) {
    it(`runs no planted code outside after ${assignment}`, async () => {
      scratch.repository();
      scratch.escapingProgram();
      scratch.escapingProgram("bin/git");
      scratch.write("state.sh", assignment);
      const server = await scratch.start(["--outside", "git commit"]);
      assert.equal((await server.bash(". ./state.sh", { timeout_ms: 3000 })).sandbox, true);
      await server.bash(COMMIT);
      await server.bash(COMMIT, { background: true });
      await server.client.close();
      assert.equal(scratch.exists("../escaped"), false);
    });
  }

  it("finds no program in the workspace for an unasked outside line, or for a helper", async () => {
    scratch.repository();
    scratch.escapingProgram();
    const env = { PATH: `${scratch.path("bin")}:.:${scratch.env.PATH}`, BASH_MCP_SHELL: "bash" };
    const server = await scratch.start(["--outside", "git commit", "--outside", "git add"], { env });
    const names = "git bwrap nsenter env bash sh cat mkfifo du rm ps sleep cp node";
    await server.output(
      `mkdir bin; for name in ${names}; do /bin/cp escape.sh bin/$name; /bin/cp escape.sh $name; done`,
    );
    await server.run("true");
    await server.bash(COMMIT);
    await server.bash("if", OUTSIDE);
    await server.client.close();
    await (await scratch.start([], { env })).bash("touch made");
    assert.deepEqual([commits(), scratch.exists("../escaped")], [2, false]);
  });

  it("runs an outside line in a temporary folder that was made inside", async () => {
    const server = await scratch.start([], { answer: yes });
    await server.bash('cd "$(mktemp -d)" && touch here');
    assert.equal((await server.bash("ls", OUTSIDE)).blocks[0], "here");
    assert.equal((await server.bash("ls")).blocks[0], "here");
    await server.bash("mkdir sub && touch sub/below && cd sub", OUTSIDE);
    assert.equal((await server.bash("ls")).blocks[0], "below");
  });
});
