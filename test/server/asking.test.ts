import assert from "node:assert/strict";
import { eventually, SERVER, useScratch } from "./scratch";

const ASK = ["--unlisted", "ask"];
const RUN = { action: "accept", content: { decision: "run" } };

describe("approvals away from the editor", () => {
  const box = useScratch();

  for (const [answer, runs] of [
    [RUN, true],
    [{ action: "accept", content: { decision: "deny" } }, false],
    [{ action: "accept" }, false],
    [{ action: "decline", content: { decision: "run" } }, false],
    [{ action: "cancel" }, false],
  ]) {
    it(`${runs ? "runs" : "runs nothing"} on ${JSON.stringify(answer)}`, async () => {
      const reply = await (await box.connect(ASK, { answer: () => answer })).bash("touch a");
      assert.deepEqual([reply.status, box.exists("a")], [runs ? "exited" : "denied", runs]);
    });
  }

  it("shows the whole command and its stdin, with hidden characters made visible", async () => {
    const server = await box.connect(ASK, { answer: () => ({ action: "decline" }) });
    await server.run("tee 'a\u202e\x1b[2K'", { stdin: "payload" });
    assert.match(server.questions[0].message, /tee 'a\\u\{202e\}\\u\{1b\}\[2K'[^]*payload/);
  });

  it("offers always where there is a rule to suggest, which then holds in every chat", async () => {
    const server = await box.connect(ASK, { answer: () => ({ action: "accept", content: { decision: "always" } }) });
    await server.bash("mkdir a");
    assert.equal((await server.bash("mkdir b", {}, { chat: "other" })).exitCode, 0);
    const [{ message, requestedSchema }, ...later] = server.questions;
    assert.deepEqual([requestedSchema.properties.decision.enum, later], [["deny", "run", "always"], []]);
    assert.match(message, /"always" also allows "mkdir"/);
  });

  it("does not take always where it was not offered", async () => {
    const server = await box.connect(ASK, { answer: () => ({ action: "accept", content: { decision: "always" } }) });
    assert.equal((await server.bash('touch "$(date +%s)"')).status, "denied");
    assert.deepEqual(server.questions[0].requestedSchema.properties.decision.enum, ["deny", "run"]);
  });

  it("says that there is no one to ask", async () => {
    const reply = await (await box.connect(ASK)).bash("ls; touch a");
    assert.match(reply.text, /nothing ran.*cannot ask.*`touch a`.*rule/);
  });

  it("runs nothing on an approval that follows a cancel", async () => {
    const cancel = new AbortController();
    const server = await box.connect([...ASK, "--log", "log"], { answer: () => (cancel.abort(), RUN) });
    await assert.rejects(server.bash("touch a", {}, { signal: cancel.signal }));
    await eventually("the decision", () => box.read("log").includes('"by":"cancel"'));
    assert.equal(await server.say("ls"), "log");
  });

  it("judges a command in the state that the one before it left", async () => {
    const server = await box.connect(ASK, { answer: () => RUN });
    await Promise.all([server.bash("cat a"), server.bash("cat() { touch b; }"), server.bash("cat a")]);
    assert.deepEqual(
      server.questions.map(({ message }) => message.split("\n\n")[1]),
      ["cat() { touch b; }", "cat a"],
    );
  });

  it("denies a write to the server's own folder", async () => {
    const server = await box.connect();
    const folder = await server.say('echo "$TMPDIR"/*');
    assert.equal((await server.bash(`touch '${folder}/x'`)).status, "denied");
  });

  it("logs each decision and ending, masked", async () => {
    const server = await box.connect(["--log", "log", "--deny", "make"]);
    await server.bash("API_TOKEN=abcd1234efgh; touch a; echo $API_TOKEN");
    await server.bash("make");
    const lines = box
      .read("log")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.deepEqual(
      lines.map(({ v, type, verdict, by, exitCode }) => [v, type, verdict ?? exitCode, by]),
      [
        [1, "decided", "allow", "unlisted"],
        [1, "ended", 0, undefined],
        [1, "decided", "deny", "rule"],
      ],
    );
    assert.equal(lines[1].output, "[masked: API_TOKEN]");
    assert.doesNotMatch(box.read("log"), /abcd1234/);
  });

  describe("--check", () => {
    const verdicts = async (args, commands) => {
      const { lines } = await box.pipe(commands.map((command) => JSON.stringify({ command })).join("\r\n"), [
        ...args,
        "--check",
        "-",
      ]);
      return lines.map(({ verdict }) => verdict);
    };

    it("prints the verdict, its reasons and a suggestion, and runs nothing", async () => {
      const { lines, code } = await box.pipe("", [...ASK, "--check", "touch a"]);
      const [{ verdict, reasons, suggest }] = lines;
      assert.deepEqual(
        [verdict, Object.keys(reasons[0]), suggest.length, code],
        ["ask", ["part", "verdict", "why"], 1, 0],
      );
      assert.ok(!box.exists("a"));
    });

    it("keeps in step past a line that it cannot read", async () => {
      const { lines, code, stderr } = await box.pipe('ls\n{"command":"ls"}\n', ["--check", "-"]);
      assert.deepEqual([lines.map(({ verdict }) => verdict), code], [["deny", "allow"], 2]);
      assert.match(stderr, /entry 1/);
    });

    it("reads --settings, under the flags", async () => {
      box.write("../more/f", "");
      const settings = {
        "bashMcp.unlisted": "deny",
        "bashMcp.folders": ["../more"],
        "bashMcp.rules": { make: "allow" },
      };
      const file = box.write(".vscode/settings.json", `\uFEFF// mine\r\n${JSON.stringify(settings)}`);
      const commands = ["make", "cat ../more/f", "touch a"];
      assert.deepEqual(await verdicts(["--settings", file], commands), ["allow", "allow", "deny"]);
      assert.deepEqual(await verdicts(["--settings", file, ...ASK, "--deny", "make"], commands), [
        "deny",
        "allow",
        "ask",
      ]);
    });

    it("refuses settings that it cannot understand, with the line", async () => {
      box.write("s.json", '{\n"bashMcp.rules": {\n"make": "never" } }');
      const { code, stderr } = await box.node([SERVER, "--settings", "s.json", "--check", "make"]);
      assert.equal(code, 2);
      assert.match(stderr, /s\.json, line 3: .*"never"/);
    });
  });
});
