import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { CancellationTokenSource } from "vscode-jsonrpc/node";
import { storageOf } from "../../src/files/own-folders";
import { until, useScratch } from "./scratch";

describe("questions in a window", () => {
  let scratch, window, questions;
  useScratch((given) => (scratch = given));
  beforeEach(async () => ({ questions } = (window = await scratch.window()).workspace));
  const RUN = { decision: "run" };
  const policyOf = async (server, chat) => (await server.request("settings", { chat })).policy;

  it("shows the chat's name and the client, and gives the server the user's answer", async () => {
    const server = await window.connect();
    const first = await server.ask("make", { client: "<b>codex</b>" });
    const second = await server.ask("make test", { chat: "b" });
    const cards = questions.waiting.map(({ command, chat, client }) => [command, chat, client]);
    assert.deepEqual(cards, [
      ["make", "Chat 1", "<b>codex</b>"],
      ["make test", "Chat 2", undefined],
    ]);
    questions.answer(second.id, { decision: "deny", note: "no" });
    questions.answer(first.id, RUN);
    assert.deepEqual([await first.answer, await second.answer], [RUN, { decision: "deny", note: "no" }]);
  });

  it("takes away a card that its server withdraws, and lets no second question replace a card", async () => {
    const server = await window.connect();
    const withdrawal = new CancellationTokenSource();
    const { id } = await server.ask("ls", {}, withdrawal.token);
    assert.equal((await (await server.ask("other", { id })).answer).decision, "unanswered");
    assert.equal(questions.waiting[0].command, "ls");
    withdrawal.cancel();
    await until(() => questions.waiting.length === 0);
  });

  it("leaves a withdrawn row after a reload, and stores only the masked command", async () => {
    const server = await window.connect();
    await server.ask("login hunter2", { masked: { command: "login [masked]" } });
    assert.deepEqual(window.rows, []);
    await window.close();
    const [{ decided }] = (await scratch.window()).rows;
    assert.deepEqual([decided.command, decided.by, decided.chat], ["login [masked]", "cancel", "Chat 1"]);
    const history = join(storageOf(scratch.folder), "history");
    for (const name of fs.readdirSync(history))
      assert.doesNotMatch(fs.readFileSync(join(history, name), "utf8"), /hunter2/);
  });

  it("ends the cards of a server that dies, and says so", async () => {
    const server = await window.connect();
    await server.start("sleep 100", { readOnly: true });
    await server.ask("make");
    server.socket.destroy();
    await until(() => window.rows.length === 2);
    const rows = window.rows.map(({ decided, ended }) => [decided.by, ended?.status]);
    assert.deepEqual(rows, [
      ["cancel", undefined],
      ["user", "killed"],
    ]);
    assert.match(window.problems.get("peer"), /did not run.*have ended/);
  });

  it("cuts off a server that tries to answer, and ignores its reports about another's command", async () => {
    const [server, other] = [await window.connect(), await window.connect()];
    const [{ id }, running] = [await server.ask("make"), await server.start("sleep 1", { readOnly: true })];
    const ended = { status: "exited", durationMs: 1, output: "" };
    await other.report({ type: "ended", id: running.id, at: new Date().toISOString(), ...ended });
    other.request("answer", { id, ...RUN }).catch(() => {});
    assert.match(await until(() => window.problems.get("peer")), /"answer", which is not a known method/);
    assert.deepEqual([questions.waiting.length, window.workspace.commands.running.length], [1, 1]);
  });

  it("tells every server when the settings or a chat's rules change", async () => {
    const told = [0, 0];
    const handlers = (index) => ({ settingsChanged: () => void told[index]++, tryRules: () => null });
    const [server] = [await window.connect(handlers(0)), await window.connect(handlers(1))];
    window.settingsChanged.fire();
    await until(() => told.join() === "1,1");
    await questions.alwaysAllow((await server.ask("make")).id, ["make"]);
    await until(() => told.join() === "2,2");
  });

  it("keeps a rule for one chat, and the chat's name, across a reload", async () => {
    const server = await window.connect({ tryRules: () => null });
    await server.run("true", { chat: "first", readOnly: true });
    const { id, answer } = await server.ask("make");
    assert.deepEqual([await questions.alwaysAllow(id, [" make ", ""]), await answer], [{ answered: true }, RUN]);
    await window.close();

    const reloaded = await scratch.window();
    const again = await reloaded.connect();
    assert.deepEqual((await policyOf(again, "a")).rules, [{ pattern: "make", verdict: "allow", origin: "chat" }]);
    assert.deepEqual((await policyOf(again, "first")).rules, []);
    for (const chat of ["new", "a", "first"]) await again.ask("x", { chat });
    const names = reloaded.workspace.questions.waiting.map(({ chat }) => chat);
    assert.deepEqual(names, ["Chat 3", "Chat 2", "Chat 1"]);
  });

  it("opens version 1 of the chats' file, allows nothing from a damaged one, and leaves a newer one alone", () => {
    const { chats } = window.workspace;
    const file = join(storageOf(scratch.folder), "chats.json");
    fs.cpSync(join(__dirname, "fixtures/chats-v1.json"), file);
    assert.deepEqual(chats.allowancesOf("a"), { id: "a", rules: ["npm test"], hosts: ["example.com"] });
    for (const text of ['{"v":1,"chats":[{"id":"a"', '{"v":2,"chats":[{"id":"a","rules":["x"],"hosts":[]}]}']) {
      fs.writeFileSync(file, text);
      assert.deepEqual(chats.allowancesOf("a").rules, []);
    }
    assert.throws(() => chats.allow("a", { rules: ["y"] }), /newer version/);
  });

  it("saves no rule that is mistyped or would not cover the command, and says why on the card", async () => {
    const server = await window.connect({ tryRules: () => "It does not match make." });
    const { id } = await server.ask("make");
    for (const [patterns, problem] of [
      [[" "], /Give a pattern/],
      [["make 'open"], /is not a pattern/],
      [["mkae"], /does not match make/],
    ]) {
      assert.deepEqual(await questions.alwaysAllow(id, patterns, () => assert.fail("saved")), { answered: false });
      assert.match(questions.waiting[0].problem, problem);
    }
  });

  it("runs the command once if its rule cannot be saved, also for a server that cannot try rules", async () => {
    const { id, answer } = await (await window.connect()).ask("make");
    const result = await questions.alwaysAllow(id, ["make"], () => Promise.reject(new Error("it is read-only")));
    assert.deepEqual([result, await answer], [{ answered: true, notSaved: "it is read-only" }, RUN]);
  });

  it("does not answer a question that replaced the card while its rule was being saved", async () => {
    const server = await window.connect({ tryRules: () => null });
    const withdrawal = new CancellationTokenSource();
    const { id, answer } = await server.ask("make", { sandbox: true }, withdrawal.token);
    await questions.alwaysAllow(id, ["make"], async () => {
      withdrawal.cancel();
      await answer;
      await server.ask("make", { id, leavesSandbox: "the sandbox was turned off" });
    });
    assert.equal(questions.waiting[0].leavesSandbox, "the sandbox was turned off");
  });

  describe("about hosts", () => {
    let server, asked;
    const cards = () => questions.waiting.map(({ host, chat }) => `${host} ${chat}`);
    beforeEach(async () => {
      server = await window.connect();
      asked = [];
      for (const [host, chat] of ["x.test a", "x.test a", "y.test a", "x.test b"].map((text) => text.split(" ")))
        asked.push(await server.ask("npm install", { kind: "host", host, chat }));
    });

    it("has one card for a chat's connections to a host, and denies them together", async () => {
      assert.deepEqual(cards(), ["x.test Chat 1", "y.test Chat 1", "x.test Chat 2"]);
      questions.answer(asked[0].id, { decision: "deny" });
      assert.deepEqual([await asked[1].answer, cards().length], [{ decision: "deny" }, 2]);
      await window.close();
      assert.deepEqual(window.rows, []);
    });

    it("allows a host for that chat alone", async () => {
      await questions.allowHost(asked[0].id);
      assert.deepEqual([await asked[1].answer, cards()], [RUN, ["y.test Chat 1", "x.test Chat 2"]]);
      assert.deepEqual([(await policyOf(server, "a")).hosts, (await policyOf(server, "b")).hosts], [["x.test"], []]);
    });

    it("allows a host that was saved for every chat that waits", async () => {
      const saved = [];
      await questions.allowHost(asked[0].id, (host) => saved.push(host));
      assert.deepEqual([saved, await asked[3].answer, cards()], [["x.test"], RUN, ["y.test Chat 1"]]);
    });
  });
});
