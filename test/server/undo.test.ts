// The undo tool, and what replies and questions say of Undo, through the built server.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { eventually, SERVER, useScratch } from "./scratch";

const YES = { action: "accept", content: { decision: "run" } };
const NO = { action: "decline" };

describe("undo, through the server", () => {
  const box = useScratch();
  const connect = (args = [], answer?) => box.connect(["--undo", ...args], { answer });
  const smallBudget = () => ["--settings", box.write("../settings.json", '{ "bashMcp.undoSizeGB": 0.001 }')];
  const lastLine = ({ text }) => text.split("\n").at(-1);

  it("ends each reply that changed something with one line, also for a job and for what is typed into it", async () => {
    const server = await connect();
    const job = await server.bash("touch a; echo up; read -r; touch b; echo typed; read -r", {
      background: true,
      until: "up",
    });
    assert.equal(lastLine(job), `[${job.id} added a]`);
    box.write("mine", "");
    assert.equal(
      lastLine(await server.call("job", { id: job.id, input: "\n", until: "typed" })),
      `[${job.id} added a, b]`,
    );
    await server.call("job", { id: job.id, stop: true });
    await server.call("undo", {});
    assert.deepEqual(fs.readdirSync(box.dir), ["mine"]);
  });

  it("gives a job what it writes in the wait in which it ends, and nothing of an earlier wait", async () => {
    const server = await connect();
    const line = "echo up; until [ -e ../go ]; do sleep 0.02; done; sleep 1.5; touch last";
    const { id } = await server.bash(line, { background: true, until: "up" });
    const waited = server.call("output", { id, wait_ms: 400 });
    box.write("mine", "");
    await waited;
    box.write("../go", "");
    assert.equal(lastLine(await server.call("output", { id, wait_ms: 20_000 })), `[${id} added last]`);
  });

  it("says in the next reply what a cancelled call had changed, once", async () => {
    const server = await connect();
    const cancel = new AbortController();
    const call = server.bash("touch ledger; sleep 60", {}, { signal: cancel.signal }).catch(() => {});
    await eventually("the file", () => box.exists("ledger"));
    cancel.abort();
    await call;
    assert.match(await server.say("echo next"), /^next\n\[in a cancelled call, \w+ added ledger\]$/);
    assert.equal(await server.say("echo again"), "again");
  });

  it("asks again about a rewind whose list has changed since the question", async () => {
    const answers = [() => (box.write("unseen", ""), YES), () => NO];
    const server = await connect([], () => answers.shift()());
    const { id } = await server.bash("touch a");
    assert.equal((await server.call("undo", { id, rewind: true })).status, "denied");
    const listsUnseen = server.questions.map(({ message }) => message.includes("removes unseen"));
    assert.deepEqual(
      [listsUnseen, fs.readdirSync(box.dir)],
      [
        [false, true],
        ["a", "unseen"],
      ],
    );
  });

  it("does not rewind with no one to ask", async () => {
    const server = await connect();
    const { id } = await server.bash("touch a");
    assert.deepEqual([(await server.call("undo", { id, rewind: true })).status, box.exists("a")], ["denied", true]);
  });

  it("names, and does not show, what the model could not read unasked", async () => {
    for (const name of ["private/diary", "../home/notes", "plain", ".env"]) box.write(name, "old words\n");
    const server = await connect(["--hide", box.path("private"), "--unlisted", "ask"], () => YES);
    const { id } = await server.bash("echo new words >plain; echo new words >~/notes");
    for (const name of ["private/diary", ".env"]) box.write(name, "new words\n");
    const { text } = await server.call("undo", { id, rewind: true, diff: true });
    for (const name of ["private/diary", "home/notes", ".env"]) assert.ok(text.includes(`${name} changed too`), text);
    assert.deepEqual(text.match(/(old|new) words/g), ["old words", "new words"]);
  });

  it("brings back a worktree outside the workspace that git removed", async () => {
    const server = await connect();
    await server.bash(
      "git init -q; git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first; git worktree add -q ../home/tree",
    );
    box.write("../home/tree/draft", "mine");
    await server.bash("git worktree remove --force ~/tree");
    await server.call("undo", {});
    assert.equal(
      await server.say("cd ~/tree; git status --short --branch"),
      `## tree\n?? draft\n[now in ${box.env.HOME}/tree]`,
    );
  });

  it("names the job that has a file open", async () => {
    box.write("data", "\0");
    const server = await connect();
    const job = await server.bash("(exec 3<>data; echo up; sleep 60)", { background: true, until: "up" });
    await server.bash("echo changed >data");
    assert.match((await server.call("undo", {})).text, new RegExp(`data: The job ${job.id} .*open for writing`));
  });

  it("says in a question, and with --doctor, what is left out", async () => {
    box.write("data/huge.bin", Buffer.alloc(2 ** 20));
    const server = await connect([...smallBudget(), "--unlisted", "ask"], () => NO);
    await server.bash("rm data/huge.bin");
    await server.bash("sh clean.sh");
    for (const { message } of server.questions)
      assert.match(message, /Undo cannot bring back data\/huge\.bin: .*undoSizeGB/);
    assert.match(
      (await box.node([SERVER, "--doctor", ...smallBudget()])).stdout,
      /leaves these out.*\n.*data\/huge\.bin/,
    );
  });

  it("asks again if the copy that a yes relied on cannot be made", async () => {
    const notes = box.write("../home/notes", "small");
    const answers = [() => (fs.truncateSync(notes, 2 ** 20), YES), () => NO];
    const server = await connect([...smallBudget(), "--unlisted", "ask"], () => answers.shift()());
    assert.equal((await server.bash("rm ~/notes")).status, "denied");
    assert.deepEqual(
      server.questions.map(({ message }) => message.includes("Undo cannot")),
      [false, true],
    );
  });

  it("rewinds on the command line only after a yes", async () => {
    const { id } = await (await connect()).bash("touch a");
    box.write("mine", "");
    const refused = await box.node([SERVER, "--rewind", id]);
    assert.deepEqual(
      [refused.code, refused.stdout, box.exists("a")],
      [1, "removes a\nremoves mine\nRewind? [y/N] ", true],
    );
    assert.deepEqual([(await box.node([SERVER, "--rewind", id], "y\r\n")).code, fs.readdirSync(box.dir)], [0, []]);
  });
});
