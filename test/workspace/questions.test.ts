import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { CancellationTokenSource } from "vscode-jsonrpc/node";
import { BRIDGE_VERSION } from "../../src/protocol/bridge";
import { storageOf } from "../../src/workspace/workspace";
import { until, useScratch } from "./scratch";

describe("questions in a window", () => {
  let scratch, window, questions;
  useScratch((given) => (scratch = given));
  beforeEach(async () => ({ questions } = (window = await scratch.window()).workspace));
  const RUN = { decision: "run" };
  const settingsOf = (server, chat) => server.request("settings", { v: BRIDGE_VERSION, chat });
  const rules = (...patterns) => patterns.map((value) => ({ kind: "rule", value }));
  const permitted = (permissions, scope) => ({ decision: "permit", permissions, ...(scope && { scope }) });
  const notSaved = () => assert.fail("saved");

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
    const handlers = (index) => ({ settingsChanged: () => void told[index]++, tryPermissions: () => null });
    const [server] = [await window.connect(handlers(0)), await window.connect(handlers(1))];
    window.settingsChanged.fire();
    await until(() => told.join() === "1,1");
    await questions.permit((await server.ask("make")).id, rules("make"), "chat", notSaved);
    await until(() => told.join() === "2,2");
  });

  it("keeps a rule for one chat, and the chat's name, across a reload", async () => {
    const server = await window.connect({ tryPermissions: () => null });
    await server.run("true", { chat: "first", readOnly: true });
    const { id, answer } = await server.ask("make");
    assert.deepEqual(
      [await questions.permit(id, rules("make"), "chat", notSaved), await answer],
      [undefined, permitted(rules("make"), "chat")],
    );
    await window.close();

    const reloaded = await scratch.window();
    const again = await reloaded.connect();
    assert.deepEqual((await settingsOf(again, "a")).rules, [{ pattern: "make", verdict: "allow", origin: "chat" }]);
    assert.deepEqual((await settingsOf(again, "first")).rules, []);
    for (const chat of ["new", "a", "first"]) await again.ask("x", { chat });
    const names = reloaded.workspace.questions.waiting.map(({ chat }) => chat);
    assert.deepEqual(names, ["Chat 3", "Chat 2", "Chat 1"]);
  });

  it("opens version 1 of the chats' file, allows nothing from a damaged one, and leaves a newer one alone", () => {
    const { chats } = window.workspace;
    const file = join(storageOf(scratch.folder), "chats.json");
    fs.cpSync(join(__dirname, "fixtures/chats-v1.json"), file);
    assert.deepEqual(chats.permissionsOf("a"), [...rules("npm test"), { kind: "host", value: "example.com" }]);
    for (const text of ['{"v":1,"chats":[{"id":"a"', '{"v":2,"chats":[{"id":"a","rules":["x"],"hosts":[]}]}']) {
      fs.writeFileSync(file, text);
      assert.deepEqual(chats.permissionsOf("a"), []);
    }
    assert.throws(() => chats.permit("a", rules("y")), /newer version/);
  });

  it("saves no rule that is mistyped or would not cover the command, and says why on the card", async () => {
    const server = await window.connect({ tryPermissions: () => "It does not match make." });
    const { id } = await server.ask("make");
    for (const [patterns, problem] of [
      [[], /Give a pattern/],
      [[" "], /is not a pattern/],
      [["make 'open"], /is not a pattern/],
      [["mkae"], /does not match make/],
    ]) {
      await questions.permit(id, rules(...patterns), "workspace", notSaved);
      assert.ok(questions.find(id));
      assert.match(questions.waiting[0].problem, problem);
    }
  });

  it("lets a permission hold once if it cannot be saved", async () => {
    const { id, answer } = await (await window.connect({ tryPermissions: () => null })).ask("make");
    const result = await questions.permit(id, rules("make"), "user", () =>
      Promise.reject(new Error("it is read-only")),
    );
    assert.deepEqual([result, await answer], ["it is read-only", permitted(rules("make"))]);
  });

  it("gives the server the user's permissions, and never a yes, if it withdraws the question while they are saved", async () => {
    const server = await window.connect({ tryPermissions: () => null });
    const withdrawal = new CancellationTokenSource();
    const { id, answer } = await server.ask("make", { sandbox: true }, withdrawal.token);
    await questions.permit(id, rules("make"), "user", async () => {
      withdrawal.cancel();
      await settingsOf(server);
      questions.answer(id, RUN);
    });
    assert.deepEqual(await answer, permitted(rules("make"), "user"));
  });

  it("saves no host or folder but the one on offer, and no rule where it would not count", async () => {
    const server = await window.connect({ tryPermissions: () => null });
    const { id } = await server.ask("make", { offers: [{ kind: "folder", value: "/data" }], noRulesIn: ["user"] });
    for (const [permission, problem] of [
      [{ kind: "folder", value: "/" }, /does not offer/],
      [{ kind: "host", value: "/data" }, /does not offer/],
      [{ kind: "rule", value: "make" }, /would not count/],
    ]) {
      await questions.permit(id, [permission], "user", notSaved);
      assert.ok(questions.find(id));
      assert.match(questions.waiting[0].problem, problem);
    }
  });

  it("permits a host for one chat alone, and leaves no row for its question", async () => {
    const [server, offers] = [await window.connect(), [{ kind: "host", value: "x.test" }]];
    const [first] = [
      await server.ask("npm install", { kind: "permission", offers, masked: undefined }),
      await server.ask("npm ci", { kind: "permission", offers, masked: undefined, chat: "b" }),
    ];
    await questions.permit(first.id, offers, "chat", notSaved);
    assert.deepEqual(
      [await first.answer, questions.waiting.map(({ chat }) => chat)],
      [permitted(offers, "chat"), ["Chat 2"]],
    );
    assert.deepEqual([(await settingsOf(server, "a")).hosts, (await settingsOf(server, "b")).hosts], [["x.test"], []]);
    await window.close();
    assert.deepEqual(window.rows, []);
  });

  it("tells a server of another version why it gets no settings", async () =>
    assert.rejects((await window.connect()).request("settings", {}), /different versions/));
});
