import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "../../scripts/project.mjs";

/** Fills the cache with its argument. It says when it is half way, and goes on at the end of its input. */
const INSTALLER = `
  import { readFileSync, writeFileSync, writeSync } from "node:fs";
  import { cached } from "./scripts/editor/cache.mjs";
  cached("thing", (folder) => {
    writeFileSync(folder + "/made-by", process.argv[1]);
    writeSync(1, "half way");
    if (readFileSync(0, "utf8") === "fail") throw new Error("failed");
  });`;

describe("the editor's cache", () => {
  let home;
  const path = (name = "") => join(home, "vscode-bash-mcp", name);
  beforeEach(() => (home = mkdtempSync(join(tmpdir(), "cache-"))));
  afterEach(() => rmSync(home, { recursive: true }));

  async function begin(name) {
    const options = { cwd: root, env: { ...process.env, XDG_CACHE_HOME: home } };
    const child = spawn(process.execPath, ["--input-type=module", "--eval", INSTALLER, name], options);
    const status = once(child, "exit").then(([code]) => code);
    const filling = await Promise.race([once(child.stdout, "data").then(() => true), status.then(() => false)]);
    const finish = (input = "") => (filling && child.stdin.end(input), status);
    return { filling, finish, kill: () => (child.kill("SIGKILL"), status) };
  }

  const install = async (name) => assert.equal(await (await begin(name)).finish(), 0);

  function check(winner) {
    assert.equal(readFileSync(path("thing/made-by"), "utf8"), winner);
    assert.equal(readdirSync(path()).length, 2, "more is left than the link and its folder");
  }

  it("is filled once", async () => {
    await install("first");
    assert.equal((await begin("second")).filling, false);
    check("first");
  });

  it("keeps the first to finish of two installs at once", async () => {
    const [slow, quick] = [await begin("slow"), await begin("quick")];
    assert.deepEqual([await quick.finish(), await slow.finish()], [0, 0]);
    check("quick");
  });

  it("starts again after a killed install", async () => {
    await (await begin("killed")).kill();
    await install("next");
    check("next");
  });

  it("keeps nothing of a failed install", async () => {
    assert.equal(await (await begin("failing")).finish("fail"), 1);
    assert.deepEqual(readdirSync(path()), []);
  });

  it("starts again after its folder was deleted", async () => {
    await install("first");
    rmSync(realpathSync(path("thing")), { recursive: true });
    await install("next");
    check("next");
  });
});
