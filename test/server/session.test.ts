import assert from "node:assert/strict";
import { eventually, gone, isAlive, useScratch } from "./scratch";

describe("the bash tool", () => {
  const box = useScratch();

  describe("replies", () => {
    for (const [command, blocks] of [
      [":", ["(no output)"]],
      ["printf '  a\\n\\n'", ["  a"]],
      ["echo a >/dev/stderr", ["--- stderr ---\na"]],
      ["echo a; echo b >&2; (exit 9)", ["a", "\n--- stderr ---\nb", "\n[exit code 9]"]],
      ["echo 'it'\\''s' \"$(echo \\\\)\" !!", ["it's \\ !!"]],
      ["head -1; echo $?", ["0"]],
      ["echo b a | tr ' ' '\\n' | tee >(sort) >/dev/null", ["a\nb"]],
      ["declare -i n=2; cat <<E\n$((n * 2))\nE", ["4"]],
      ["echo a \\", ["a \\"]],
    ]) {
      it(JSON.stringify(command), async () =>
        assert.deepEqual((await (await box.connect()).bash(command)).blocks, blocks),
      );
    }
  });

  describe("keeps its state through", () => {
    const SET = `mkdir d; cd d; export E=$'\\xff"\\n$x'; unset LANG; a=(1 '2 3'); readonly R=r; shopt -s extglob; umask 077; set -C`;
    const DEFINE = "f() { case $1 in +(a)) cat <<E\n}\nE\nesac; }";
    const SHOW = 'echo "${PWD##*/} $(printenv E | cksum) ${LANG-unset} ${a[1]} $R $(f aa) $(umask) ${-//[^C]}"';
    for (const [command, facts, more] of [
      ["exit 5", { status: "exited", exitCode: 5 }],
      ["set -eu; E=lost; cd /; : $missing", { status: "exited" }],
      ["echo $(", { exitCode: 2 }],
      ["if then", { exitCode: 2 }],
      ["cat <<E", { exitCode: 0 }],
      ["echo $((1 / 0))", { exitCode: 1 }],
      ["break; return; continue", { status: "exited" }],
      ["exec true", { exitCode: 0 }],
      ["exec 31>/dev/null 10>/dev/null 0<&- 1>&-", { status: "exited" }],
      ["kill -KILL 0", { status: "killed", signal: "SIGKILL" }],
      ["kill -STOP $$", { status: "timeout" }, { timeout_ms: 300 }],
      ["set -n", { status: "exited" }],
      ["readonly LINENO", { exitCode: 0 }],
      ["unset LINENO", { exitCode: 0 }],
      ["set -r", { exitCode: 0 }],
      ["trap 'echo step' DEBUG", { exitCode: 0 }],
      ["set -T; trap 'echo step' DEBUG RETURN", { exitCode: 0 }],
      ["shopt -s extdebug; trap false DEBUG", { status: "exited" }],
      ["builtin() { :; }", { text: "(no output)" }],
      ["builtin() { :; }; unset() { :; }", { status: "exited" }],
      ["enable -n eval printf declare cd", { text: "(no output)" }],
      ["enable -n builtin", { status: "exited" }],
      ["ulimit -n 40", { text: "(no output)" }],
      ["trap 'E=lost' TERM; sleep 600; E=lost", { status: "timeout" }, { timeout_ms: 300 }],
      ["set -xv; BASH_XTRACEFD=1; IFS=,; PS4=x", { exitCode: 0 }],
      ["unset -f __bmcp_done; printf() { :; }; eval() { :; }", { status: "exited" }],
    ]) {
      it(command, async () => {
        // While anything is banned, a line that does not parse never reaches bash.
        const server = await box.connect(["--no-default-bans"]);
        await server.bash(SET);
        await server.bash(DEFINE);
        const before = await server.say(SHOW);
        assert.match(before, /^d \d+ 6 unset 2 3 r \} 0077 C$/);
        const reply = await server.bash(command, more);
        assert.deepEqual({ ...reply, ...facts }, reply);
        assert.equal(await server.say(SHOW), before);
      });
    }
  });

  describe("still moves, comes back and starts jobs after", () => {
    for (const command of [
      "readonly PWD OLDPWD",
      "set -k; unset PATH",
      "shopt() { :; }; umask() { :; }; set() { :; }; export() { :; }",
      "shopt -s expand_aliases; alias '{'=false",
      `big=$(head -c 6000000 /dev/zero | tr '\\0' '"')`,
    ]) {
      it(command, async function () {
        this.timeout(120_000);
        const server = await box.connect(["--no-default-bans"]);
        await server.bash("mkdir d; cd d; touch here; shopt -s nullglob; umask 077");
        await server.bash(command);
        const show = "echo * none* $(builtin umask) ${PATH+path} ${#big} ${OLDPWD##*/}";
        const before = await server.say(show);
        assert.match(before, /^here 0077 /);
        assert.equal(await server.say("echo *", { cwd: "." }), "d");
        await server.bash("exit");
        assert.equal(await server.say(show), before);
        assert.equal((await server.bash(show, { background: true, until: "never" })).blocks[0], before);
      });
    }
  });

  it("tells where it is when it has moved, or has failed away from the start", async () => {
    const server = await box.connect();
    const sub = box.path("sub");
    assert.equal(await server.say("mkdir sub; cd sub"), `[now in ${sub}]`);
    assert.equal(await server.say("false"), `[exit code 1]\n[in ${sub}]`);
    assert.equal(await server.say("pwd", { cwd: "." }), box.dir);
    assert.equal(await server.say("cd - >/dev/null"), `[now in ${box.dir}]`);
  });

  it("counts a cd to the call's own cwd, and no other use of cwd", async () => {
    const server = await box.connect();
    const sub = box.path("sub");
    await server.bash("mkdir sub; cd sub; cd ..");
    await server.bash("v=1; (cd .)", { cwd: "sub" });
    assert.equal(await server.say("echo $PWD; echo $OLDPWD"), `${box.dir}\n${sub}`);
    await server.bash("cd ../sub", { cwd: "sub" });
    assert.equal(await server.say("pwd"), sub);
  });

  for (const [way, tool, more] of [
    ["a session", "bash", {}],
    ["run", "run", {}],
    ["a job", "bash", { background: true, until: "never" }],
  ]) {
    it(`gives the command's own line numbers in ${way}`, async () => {
      const server = await box.connect();
      await server.bash("v='a\nb'\nf() {\n:\n}");
      const { text } = await server.call(tool, { command: "absent-one\n\nif true; then\n  absent-four\nfi", ...more });
      assert.match(text, /line 1: absent-one[^]*line 4: absent-four/);
    });

    it(`keeps a here-document in a substitution as text in ${way}`, async () => {
      const message = "1) use `touch marker`, it's \"quoted";
      const command = `echo "$(cat <<'EOF'\n${message}\nEOF\n)" $(case a in a) echo end;; esac)`;
      const { text } = await (await box.connect()).call(tool, { command, ...more });
      assert.deepEqual([text.includes(`${message} end`), box.exists("marker")], [true, false]);
    });
  }

  it("goes back to the start when its directory is gone, and follows one that was made anew", async () => {
    const server = await box.connect();
    await server.bash("mkdir d; cd d; rmdir ../d; mkdir ../d; touch ../d/new");
    assert.equal(await server.say("ls"), "new");
    await server.bash("rm -r ../d");
    assert.match(await server.say("ls"), /is gone/);
    assert.equal(await server.say("pwd"), box.dir);
  });

  it("runs calls in order, with restart before its command and stop after", async () => {
    const server = await box.connect();
    const calls = [
      ["n=1"],
      ["echo $n"],
      ["echo [$n]; n=2", { restart: true }],
      ["echo $n", { stop: true }],
      ["echo [$n]"],
    ];
    const texts = await Promise.all(calls.map(([command, more]) => server.say(command, more)));
    assert.deepEqual(texts.slice(1), ["1", "[]", "2", "[]"]);
  });

  it("ends the oldest idle shell past 16, but not one with a child, and brings it back", async () => {
    const server = await box.connect();
    const pids = [Number(await server.say("sleep 600 & echo $$", {}, { chat: "busy" }))];
    for (let n = 1; n <= 16; n++) pids.push(Number(await server.say(`n=${n}; echo $$`, {}, { chat: `c${n}` })));
    await gone(pids[1]);
    assert.deepEqual([isAlive(pids[0]), isAlive(pids[2])], [true, true]);
    assert.equal(await server.say("echo $n", {}, { chat: "c1" }), "1");
  });

  describe("a timeout", () => {
    const sleeper = (name) => `sh -c 'echo $$ >${name}; exec sleep 600'`;
    const wait = (name) => `until [ -s ${name} ]; do sleep 0.01; done`;

    it("ends that command's orphans and stubborn children, and spares those of earlier commands", async () => {
      const server = await box.connect();
      await server.bash(`${sleeper("child")} & (${sleeper("orphan")} >/dev/null 2>&1 &)`);
      const line = `(${sleeper("mine")} &); (trap '' TERM; ${sleeper("stubborn")}) & wait`;
      assert.equal((await server.bash(line, { timeout_ms: 1500 })).status, "timeout");
      const pids = await Promise.all(["child", "orphan", "mine", "stubborn"].map((name) => box.pid(name)));
      assert.deepEqual(pids.map(isAlive), [true, true, false, false]);
      await server.call("bash", { stop: true });
      assert.deepEqual(pids.filter(isAlive), []);
    });

    it("leaves a daemon alone", async () => {
      const server = await box.connect();
      const daemon = `require("child_process").spawn("sh", ["-c", "echo $$ >daemon; exec sleep 60"], { detached: true, stdio: "ignore" }).unref()`;
      await server.bash(`'${process.execPath}' -e '${daemon}'; ${wait("daemon")}; sleep 600`, { timeout_ms: 3000 });
      const pid = await box.pid("daemon");
      await server.client.close();
      assert.ok(isAlive(pid));
      process.kill(pid);
    });
  });

  it("ends a cancelled command, and drops one that was cancelled in the queue", async () => {
    const server = await box.connect();
    const cancel = new AbortController();
    const calls = ["sh -c 'echo $$ >pid; exec sleep 600'", "touch queued"].map((line) =>
      server.bash(line, {}, { signal: cancel.signal }),
    );
    const pid = await box.pid("pid");
    cancel.abort();
    await Promise.allSettled(calls);
    await gone(pid);
    assert.equal(await server.say("ls"), "pid");
  });

  it("keeps a child's later output for its own command", async () => {
    const server = await box.connect();
    const { id } = await server.bash("{ until [ -e go ]; do sleep 0.01; done; echo late; touch said; } &");
    assert.equal(await server.say("touch go; until [ -e said ]; do sleep 0.01; done"), "(no output)");
    await eventually("the late line", async () => (await server.call("output", { id })).text.includes("late"));
  });

  it("gives commands the variables for running unattended, and none of the host's", async () => {
    const server = await box.connect([], { env: { PAGER: "less", VSCODE_PID: "1", ELECTRON_RUN_AS_NODE: "1" } });
    const names = await server.say("env | grep -E '^(VSCODE|ELECTRON|PAGER|GIT_|PYTHONUN)' | LC_ALL=C sort");
    assert.equal(names, "GIT_EDITOR=true\nGIT_PAGER=cat\nPAGER=cat\nPYTHONUNBUFFERED=1");
  });

  for (const [shell, cause] of [
    ["/absent/bash", /failed to launch shell "\/absent\/bash"/],
    ["false", /must be bash/],
  ]) {
    it(`says why ${shell} cannot be its shell`, async () => {
      const reply = await (await box.connect([], { env: { BASH_MCP_SHELL: shell } })).bash("echo a");
      assert.deepEqual([reply.status, reply.isError], ["failed", true]);
      assert.match(reply.text, cause);
    });
  }
});
