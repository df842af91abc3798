import assert from "node:assert/strict";
import { patternProblem } from "../../../src/policy";
import { readSettingsFile } from "../../../src/settings/read";
import { mergeWindowSettings } from "../../../src/workspace/settings/layers";

const read = (values, origin = "workspace") =>
  readSettingsFile(JSON.stringify({ bashMcp: values }), { origin, patternProblem });

function merged({ user = {}, workspace = {}, accepted = false, more = {}, folders = [] }) {
  const sources = {
    user: { file: "user", ...read(user, "user") },
    workspace: [
      { file: "/w/s.json", ...read(workspace), ...more },
      ...folders.map((one) => ({ ...one, ...read(one.values) })),
    ],
    folders: ["/w"],
    ownFolders: [],
    processEnv: { HOME: "/h", KEY: "k" },
  };
  return mergeWindowSettings(sources, () => accepted);
}

const effect = (inputs) => merged(inputs).settings;

describe("merging user and workspace settings", () => {
  for (const inputs of [
    { workspace: { rules: { make: "allow" } } },
    { workspace: { rules: { curl: "ask" } } },
    { workspace: { rules: { make: "ask" } }, user: { unlisted: "deny" } },
    { workspace: { rules: { docker: "outside" } } },
    { workspace: { unlisted: "allow" } },
    { workspace: { unlisted: "allow" }, user: { unlisted: "sandbox" } },
    { workspace: { unlisted: "sandbox" } },
    { workspace: { hosts: ["example.com"] } },
    { workspace: { unlisted: "ask" }, user: { unlisted: "deny" } },
    { workspace: { defaultBans: false } },
    { workspace: { mask: false } },
    { workspace: { setup: "./x" } },
    { workspace: { env: { PATH: "." } } },
    { workspace: { env: { GIT_PAGER: null } } },
    { workspace: { cwd: "/" } },
    { workspace: { folders: ["~"] } },
    { workspace: { scripts: [{ path: "x.sh" }] } },
    { more: { terminalEnv: { BASH_ENV: "./x" } } },
  ]) {
    it(`counts ${JSON.stringify(inputs)} only once it is accepted`, () => {
      const without = effect({ user: inputs.user });
      assert.equal(merged(inputs).grants.length, 1);
      assert.deepEqual(effect(inputs), without);
      assert.notDeepEqual(effect({ ...inputs, accepted: true }), without);
    });
  }

  for (const inputs of [
    { workspace: { rules: { make: "deny" } } },
    { workspace: { rules: { "git push": "ask" } } },
    { workspace: { unlisted: "deny" } },
    { workspace: { unlisted: "sandbox" }, user: { unlisted: "allow" } },
    { workspace: { unlisted: "ask" }, user: { unlisted: "sandbox" } },
    { workspace: { hidden: ["notes"] } },
    { workspace: { mask: true }, user: { mask: false } },
    { workspace: { defaultBans: true }, user: { defaultBans: false } },
    { workspace: { timeoutMs: 5, onTimeout: "kill" } },
  ]) {
    it(`counts ${JSON.stringify(inputs)} at once`, () => {
      assert.deepEqual(merged(inputs).grants, []);
      assert.notDeepEqual(effect(inputs), effect({ user: inputs.user }));
    });
  }

  it("never takes the shell, undo or historyDays from a workspace", () => {
    assert.deepEqual(effect({ workspace: { shell: "./x", undo: false, historyDays: 1 }, accepted: true }), effect({}));
  });

  it("keeps a user's deny beside a workspace's allow, and gives a folder's rules their folder", () => {
    const folders = [{ file: "/b/s.json", folder: "/b", values: { rules: { b: "deny" }, mask: false } }];
    const { settings } = merged({
      user: { rules: { a: "deny" } },
      workspace: { rules: { a: "allow" } },
      accepted: true,
      folders,
    });
    assert.deepEqual(settings.rules.map(Object.values), [
      ["a", "deny", "user", undefined],
      ["a", "allow", "workspace", undefined],
      ["b", "deny", "workspace", "/b"],
    ]);
    assert.equal(settings.mask, true);
  });

  it("fills in variables and paths, with env over the terminal's", () => {
    const workspace = { cwd: "sub", folders: ["~/x"], env: { A: "${workspaceFolder}:${env:KEY}:${env:NONE}$&" } };
    const { settings } = merged({ workspace, more: { terminalEnv: { A: "lost", B: null } }, accepted: true });
    assert.deepEqual([settings.cwd, settings.workspace], ["/w/sub", ["/w", "/w/sub", "/h/x"]]);
    assert.deepEqual(settings.env, { A: "/w:k:$&", B: null });
  });

  it("holds back the user's allow rules while a workspace turns the sandbox off unaccepted", () => {
    const inputs = { user: { unlisted: "sandbox", rules: { a: "allow", b: "deny" } }, workspace: { unlisted: "ask" } };
    const patterns = ({ settings }) => settings.rules.map(({ pattern }) => pattern);
    assert.deepEqual([patterns(merged(inputs)), merged(inputs).settings.unlisted], [["b"], "ask"]);
    assert.deepEqual(patterns(merged({ ...inputs, accepted: true })), ["a", "b"]);
  });

  it("hides the paths of every file, each from its own folder", () => {
    const folders = [{ file: "/b/s.json", folder: "/b", values: { hidden: ["keys"] } }];
    const { settings } = merged({ user: { hidden: ["~/diary"] }, workspace: { hidden: ["${env:KEY}"] }, folders });
    assert.deepEqual(settings.hidden, ["/h/diary", "/w/k", "/b/keys"]);
  });

  for (const variable of ["${env:NONE}", "${home}"]) {
    it(`asks about everything while a hidden path holds ${variable}`, () => {
      const { settings } = merged({ workspace: { hidden: [`${variable}/keys`] } });
      assert.ok(settings.rulesProblem.includes(`${variable} has no value`));
    });
  }

  it("names the settings files and the scripts, for the sandbox to protect", () => {
    const { settings } = merged({ user: { scripts: [{ path: "tools/a.sh" }] } });
    assert.deepEqual(settings.protectedFiles, ["/w/s.json", "/w/tools/a.sh"]);
  });

  it("asks about everything only where a problem may hide one", () => {
    const problem = (hidesRules) =>
      merged({ more: { problems: [{ text: "odd", line: 2, hidesRules }] } }).settings.rulesProblem;
    assert.match(problem(true), /s\.json, line 2: odd/);
    assert.equal(problem(false), undefined);
  });
});
