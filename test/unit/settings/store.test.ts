import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { grantOf } from "../../../src/settings/merge";
import { fingerprint, StoredSet } from "../../../src/workspace/settings/store";
import { SETTINGS, useWindow } from "./window";

const ALLOW_MAKE = { "bashMcp.rules": { make: "allow" } };
const allow = (...patterns) => patterns.map((pattern) => ["rules", { pattern, verdict: "allow" }]);
const saveFolder = (store, path) => store.save([["folders", path]], "workspace");
const rulesOf = (store) => store.refresh().settings.rules.map(({ pattern, verdict }) => `${verdict} ${pattern}`);

describe("accepting a workspace's settings", () => {
  const window = useWindow();

  function openAccepted() {
    window.write(SETTINGS, ALLOW_MAKE);
    const store = window.open();
    assert.deepEqual(rulesOf(store), []);
    store.answerGrants(store.grantsCard.token, true);
    assert.deepEqual(rulesOf(store), ["allow make"]);
    return store;
  }

  it("holds after a reload", () => {
    openAccepted();
    assert.deepEqual([rulesOf(window.open()), window.open().grantsCard], [["allow make"], null]);
  });

  for (const [how, remove] of [
    ["its line is removed", () => window.write(SETTINGS, {})],
    ["it is changed to ask", () => window.write(SETTINGS, { "bashMcp.rules": { make: "ask" } })],
    ["the file is emptied", () => window.write(SETTINGS, "")],
    ["the file is deleted", () => fs.rmSync(window.path(SETTINGS))],
    ["it is removed beside a bad value", () => window.write(SETTINGS, { "bashMcp.timeoutMs": "soon" })],
  ]) {
    it(`is needed again for a rule that returns after ${how}`, () => {
      const store = openAccepted();
      remove();
      store.refresh();
      window.write(SETTINGS, ALLOW_MAKE);
      assert.deepEqual([rulesOf(store), store.grantsCard.items.length], [[], 1]);
    });
  }

  it("is needed again for a rule that was gone when the window opened", () => {
    openAccepted();
    window.write(SETTINGS, {});
    const store = window.open();
    window.write(SETTINGS, ALLOW_MAKE);
    assert.deepEqual(rulesOf(store), []);
  });

  it("outlasts a syntax error in the rule's own file", () => {
    const store = openAccepted();
    window.write(SETTINGS, "{ oops");
    store.refresh();
    window.write(SETTINGS, ALLOW_MAKE);
    assert.deepEqual(rulesOf(store), ["allow make"]);
  });

  it("is needed again though another folder's file is broken", () => {
    window.multiRoot = true;
    window.write("b/.vscode/settings.json", "{ oops");
    const store = openAccepted();
    window.write(SETTINGS, {});
    store.refresh();
    window.write(SETTINGS, ALLOW_MAKE);
    assert.deepEqual(rulesOf(store), []);
  });

  it("can be postponed and done later, and is asked anew when the list changes", () => {
    window.write(SETTINGS, ALLOW_MAKE);
    const store = window.open();
    const drawn = [];
    store.onChange(() => drawn.push(store.grantsCard && [store.grantsCard.items.length, store.grantsCard.postponed]));
    const first = store.grantsCard.token;
    store.answerGrants(first, false);
    window.write(SETTINGS, { ...ALLOW_MAKE, "bashMcp.mask": false });
    store.answerGrants(first, true);
    store.answerGrants(store.grantsCard.token, false);
    store.answerGrants(store.grantsCard.token, true);
    assert.deepEqual(drawn, [[1, true], [2, false], [2, true], null]);
  });

  it("asks about everything, and does not hang, when the file is a FIFO", () => {
    fs.mkdirSync(window.path("a/.vscode"), { recursive: true });
    execFileSync("mkfifo", [window.path(SETTINGS)]);
    assert.match(window.open().current.settings.rulesProblem, /not a regular file/);
  });

  it("keeps a rule accepted when only the case of its verdict changes", () => {
    openAccepted();
    window.write(SETTINGS, { "bashMcp.rules": { make: " Allow" } });
    assert.deepEqual(rulesOf(window.open()), ["allow make"]);
  });

  // The fixture is never edited: a new format gets a new one.
  it("opens accepted.json of version 1", () => {
    const grant = grantOf({ file: "/project/.vscode/settings.json" }, "rules", {
      pattern: "npm test",
      verdict: "allow",
    });
    const stored = new StoredSet(join(__dirname, "fixtures/accepted-v1.json"), "accepted");
    assert.deepEqual([...stored.read()], [fingerprint(grant)]);
  });

  it("takes nothing from a damaged or newer accepted.json, and leaves the newer one untouched", () => {
    openAccepted();
    const good = window.read("storage/accepted.json");
    const newer = good.replace('"v":1', '"v":2');
    for (const text of [good.slice(0, -2), newer]) {
      window.write("storage/accepted.json", text);
      assert.deepEqual(rulesOf(window.open()), []);
    }
    const store = window.open();
    assert.throws(() => store.answerGrants(store.grantsCard.token, true), /newer/);
    assert.equal(window.read("storage/accepted.json"), newer);
  });
});

describe("saving from the panel", () => {
  const window = useWindow();

  it("accepts what it saves, and nothing else in the file", async () => {
    window.write(SETTINGS, ALLOW_MAKE);
    const store = window.open();
    await store.save(allow("npm test"), "workspace", [window.path("a/src")]);
    for (const host of ["a.com", "a.com"]) await store.save([["hosts", host]], "workspace");
    await saveFolder(store, "/data");
    const { hosts, workspace } = store.current.settings;
    assert.deepEqual([rulesOf(store), hosts, workspace.at(-1)], [["allow npm test"], ["a.com"], "/data"]);
    assert.deepEqual(store.grantsCard.items, [{ file: SETTINGS, setting: "bashMcp.rules", value: '"make":"allow"' }]);
    assert.deepEqual(JSON.parse(window.read(SETTINGS))["bashMcp.hosts"], ["a.com"]);
  });

  it("keeps the user's comments, and a deny that was added since the settings were read", async () => {
    const store = window.open();
    window.write("user.json", '{\n  "bashMcp.rules": {\n    // mine\n    "rm": "deny"\n  }\n}');
    await store.save(allow("make"), "user");
    assert.deepEqual(rulesOf(store), ["allow make", "deny rm"]);
    assert.match(window.read("user.json"), /\/\/ mine/);
  });

  it("does not replace a deny that the editor has not read yet", async () => {
    const text = '{ "bashMcp.rules": { "make": "deny" } }';
    const saving = window.open().save(allow("make"), "user");
    window.write("user.json", text);
    await assert.rejects(saving, /denies "make"/);
    assert.equal(window.read("user.json"), text);
  });

  it("saves a rule in each folder that the line runs in", async () => {
    window.multiRoot = true;
    const store = window.open();
    const foldersOf = (name) =>
      store.current.settings.rules.filter(({ pattern }) => pattern === name).map(({ folder }) => folder);
    await store.save(allow("second"), "workspace", [window.path("b/src")]);
    await store.save(allow("both"), "workspace", [window.path("b"), window.path("beside")]);
    assert.deepEqual([foldersOf("second"), foldersOf("both")], [[window.path("b")], ["a", "b"].map(window.path)]);
  });

  for (const [what, save, cause] of [
    ["a broken pattern", (store) => store.save(allow("ok", "'open"), "workspace", ["/"]), /'open/],
    ["a pattern that is denied", (store) => store.save(allow("rm"), "workspace", ["/"]), /denies/],
    ["a URL as a host", (store) => store.save([["hosts", "https://a.com"]], "workspace"), /no scheme/],
    ["a folder that would be expanded", (store) => saveFolder(store, "/${env:NONE}"), /cannot name/],
    ["a file with unsaved changes", (store) => (window.unsaved.push(SETTINGS), saveFolder(store, "/x")), /unsaved/],
    ["a read-only file", (store) => (fs.chmodSync(window.path(SETTINGS), 0o444), saveFolder(store, "/x")), /read-only/],
  ]) {
    it(`refuses ${what}, and writes nothing`, async () => {
      const text = '{ "bashMcp.rules": { "rm": "deny" } }';
      window.write(SETTINGS, text);
      await assert.rejects(async () => save(window.open()), cause);
      assert.equal(window.read(SETTINGS), text);
    });
  }

  it("says on the card that a workspace turns the user's sandbox off, whatever else waits to be accepted", () => {
    const says = (user, workspace) => {
      window.write("user.json", user);
      window.write(SETTINGS, workspace);
      return window.open().grantsCard.turnsSandboxOff;
    };
    const unlisted = (value) => ({ "bashMcp.unlisted": value });
    const rules = { "bashMcp.rules": { make: "allow" } };
    for (const value of ["ask", "deny", "allow"]) {
      assert.equal(says({ ...unlisted("sandbox"), ...rules }, unlisted(value)), true, value);
      assert.equal(says(unlisted("sandbox"), { ...unlisted(value), ...rules }), true, value);
    }
    assert.equal(says(unlisted("sandbox"), rules), false);
    assert.equal(says(unlisted("ask"), unlisted("allow")), false);
  });

  it("turns the sandbox on for the user, unless the workspace keeps it off", async () => {
    window.write(SETTINGS, { "bashMcp.unlisted": "ask" });
    const store = window.open();
    await assert.rejects(store.turnOnSandbox(), /settings\.json sets bashMcp\.unlisted to "ask"/);
    assert.ok(!fs.existsSync(window.path("user.json")));
    window.write(SETTINGS, {});
    await store.turnOnSandbox();
    assert.deepEqual(JSON.parse(window.read("user.json")), { "bashMcp.unlisted": "sandbox" });
    assert.equal(store.current.settings.unlisted, "sandbox");
  });
});
