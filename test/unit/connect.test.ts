import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { launcherPath, writeLauncher } from "../../src/extension/connect/launcher";
import { agentRecipes } from "../../src/extension/connect/recipes";

describe("the launcher for other agents", () => {
  let root, launcher;
  const runtimeOf = (commit) => join(root, `servers/Stable-${commit.repeat(40)}/node`);
  const serverOf = (version) => join(root, `extensions/bash-mcp-${version}/server.js`);
  const launch = (...args) => spawnSync(launcher, args, { env: { PATH: "/nowhere" }, encoding: "utf8" });

  function install(commit, version, age = 0) {
    for (const file of [runtimeOf(commit), serverOf(version)]) fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(runtimeOf(commit), `#!/bin/sh\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
    const words = `["${version}", process.env.ELECTRON_RUN_AS_NODE, ...process.argv.slice(2)]`;
    fs.writeFileSync(serverOf(version), `console.log(${words}.join("|"))`);
    fs.utimesSync(serverOf(version), 1000 - age, 1000 - age);
  }

  beforeEach(() => {
    root = fs.mkdtempSync(join(tmpdir(), "it's $(a) launcher*"));
    launcher = launcherPath(join(root, "storage"));
    install("a", "0.1.0");
    writeLauncher(launcher, { runtime: runtimeOf("a"), server: serverOf("0.1.0") });
  });
  afterEach(() => fs.rmSync(root, { recursive: true }));

  it("starts the server with --window and its own arguments, with nothing on PATH", () => {
    assert.equal(launch("--cwd", "a b").stdout, "0.1.0|1|--window|--cwd|a b\n");
  });

  it("finds the newest editor and extension after updates removed the ones that it names", () => {
    for (const file of [runtimeOf("a"), serverOf("0.1.0")]) fs.rmSync(dirname(file), { recursive: true });
    install("b", "0.9.0", 100);
    install("c", "0.10.0");
    assert.equal(launch().stdout, "0.10.0|1|--window\n");
  });

  it("falls back to the node on PATH when the editor's own is gone, as an AppImage's is once it closes", () => {
    fs.rmSync(runtimeOf("a"));
    assert.equal(launch().status, 1);
    const { stdout } = spawnSync(launcher, { env: { PATH: dirname(process.execPath) }, encoding: "utf8" });
    assert.equal(stdout, "0.1.0|1|--window\n");
  });

  it("says what to do when the extension is gone", () => {
    fs.rmSync(serverOf("0.1.0"));
    const { status, stdout, stderr } = launch();
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /Open a folder in the editor/);
  });

  it("stays one word in each command that adds it", () => {
    const [claude, gemini] = agentRecipes(launcher, root)
      .flatMap(({ steps: [add] }) => add.command ?? [])
      .map((command) => spawnSync("/bin/sh", ["-c", `printf '%s\\n' ${command}`], { encoding: "utf8" }))
      .map(({ stdout }) => stdout.split("\n").at(-2));
    assert.deepEqual([JSON.parse(claude).command, gemini], [launcher, launcher]);
  });

  it("comes with a hook for Cursor that prints a refusal", () => {
    const [, hook] = agentRecipes(launcher, root).find(({ name }) => name === "Cursor").steps;
    const [{ command }] = JSON.parse(hook.text).hooks.beforeShellExecution;
    assert.equal(JSON.parse(spawnSync("/bin/sh", ["-c", command], { encoding: "utf8" }).stdout).permission, "deny");
  });
});
