import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RECIPES } from "../../../src/workspace/settings/environment";
import { SETTINGS, useWindow } from "./window";

const { mise, nvm, fnm, direnv, venv, plainVenv } = RECIPES;
const VENV = "a/.venv/bin/activate";

describe("the offer of a setup", () => {
  const window = useWindow();

  for (const [files, found, recipes] of [
    [[VENV], ".venv", [venv]],
    [["a/venv/bin/activate"], "venv", [plainVenv]],
    [[VENV, "a/venv/bin/activate"], ".venv", [venv]],
    [["a/.tool-versions", "bin/mise"], ".tool-versions", [mise]],
    [["a/.nvmrc"], ".nvmrc", [nvm]],
    [["a/.nvmrc", "bin/fnm"], ".nvmrc", [fnm]],
    [["a/.nvmrc", "bin/fnm", "home/.nvm/nvm.sh"], ".nvmrc", [nvm]],
    [["a/.envrc"], ".envrc", [direnv]],
    [["a/.mise.toml"], ".mise.toml", [mise]],
    [[VENV, "a/.envrc"], ".venv", [venv]],
    [[VENV, "a/mise.toml", "bin/mise"], "mise.toml and .venv", [mise, venv]],
  ]) {
    it(`suits ${files.join(", ")}`, () => {
      for (const file of files) window.write(file, "");
      assert.deepEqual(window.open().offers, [{ found, setup: recipes.map(({ setup }) => setup).join(" && ") }]);
    });
  }

  it("is not made for a file that may be another tool's, such as asdf's or nodenv's", () => {
    for (const file of ["a/.tool-versions", "a/.node-version"]) window.write(file, "");
    assert.deepEqual(window.open().offers, []);
  });

  it("is not made where there is a setup, even one that waits to be accepted", () => {
    window.write(VENV, "");
    window.write(SETTINGS, { "bashMcp.setup": "true" });
    assert.deepEqual(window.open().offers, []);
  });

  it("changes nothing until it is taken, and then needs no second yes", () => {
    window.write(VENV, "");
    const store = window.open();
    assert.deepEqual([store.useSetup("something else"), store.current.settings.setup], [false, ""]);
    assert.equal(store.useSetup(venv.setup), true);
    assert.deepEqual([store.current.settings.setup, store.offers, store.grantsCard], [venv.setup, [], null]);
  });

  it("is made once", () => {
    window.write(VENV, "");
    const store = window.open();
    store.declineSetup();
    assert.deepEqual([store.offers, window.open().offers], [[], []]);
  });

  for (const [program, { setup }] of Object.entries({ mise, fnm, direnv })) {
    it(`fails when ${program} does, which a bare eval would hide`, () => {
      window.write(`bin/${program}`, "#!/bin/sh\nexit 7\n");
      chmodSync(window.path(`bin/${program}`), 0o755);
      assert.equal(spawnSync("/bin/bash", ["-c", setup], { env: { PATH: window.path("bin") } }).status, 7);
    });
  }

  it("is one of the manual's recipes", () => {
    const manual = readFileSync(join(__dirname, "../../../docs/settings.md"), "utf8");
    for (const { setup } of Object.values(RECIPES)) assert.ok(manual.includes(`\`${setup}\``), setup);
  });
});

describe("the selected Python", () => {
  const window = useWindow();

  /** The variables of commands, with the scratch folder left out of their values. */
  function variablesWith(selected, files) {
    for (const file of files) window.write(file, "");
    window.python = window.path(selected);
    return JSON.parse(JSON.stringify(window.open().current.settings.env).replaceAll(window.root, ""));
  }

  it("is activated if it is a virtual environment, which is then not offered as a setup", () => {
    assert.deepEqual(variablesWith("a/.venv/bin/python", ["a/.venv/bin/python", "a/.venv/pyvenv.cfg", VENV]), {
      VIRTUAL_ENV: "/a/.venv",
      PYTHONHOME: null,
      PATH: "/a/.venv/bin:/bin:/system/bin",
    });
    assert.deepEqual(window.open().offers, []);
  });

  it("may be the folder of a conda environment, and comes before the user's PATH", () => {
    window.write("user.json", { "bashMcp.env": { PATH: "/mine" } });
    assert.deepEqual(variablesWith("envs/ml", ["envs/ml/conda-meta/history"]), {
      CONDA_PREFIX: "/envs/ml",
      CONDA_DEFAULT_ENV: "ml",
      PATH: "/envs/ml/bin:/mine",
    });
  });

  it("is put on PATH if it is a plain installation", () => {
    assert.deepEqual(variablesWith("opt/bin/python3", ["opt/bin/python3"]), { PATH: "/opt/bin:/bin:/system/bin" });
  });

  it("changes nothing if it is the system's, or is gone", () => {
    assert.deepEqual(
      [variablesWith("system/bin/python3", ["system/bin/python3"]), variablesWith("gone", [])],
      [{}, {}],
    );
  });
});
