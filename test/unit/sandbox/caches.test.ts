import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Caches } from "../../../src/sandbox/caches";

const MIB = 2 ** 20;
const LIMITS = { workspaceBytes: 2.5 * MIB, totalBytes: 3.5 * MIB, unusedDays: 30 };

describe("pruning the sandbox's caches", () => {
  let home;
  beforeEach(() => (home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "caches-")))));
  afterEach(() => fs.rmSync(home, { recursive: true }));

  function cacheOf(workspace, mebibytes, daysUnused) {
    const caches = new Caches([`/${workspace}`], home, {}, "/usr/bin:/bin");
    caches.prepare();
    fs.writeFileSync(join(caches.general.replacement, "data"), randomBytes(mebibytes * MIB));
    const usedAt = new Date(Date.now() - daysUnused * 86_400_000);
    fs.utimesSync(caches.own, usedAt, usedAt);
    return caches;
  }

  it("removes what is too large or long unused, and then the oldest until the rest fit", async () => {
    const all = [
      cacheOf("new", 2, 0),
      cacheOf("large", 3, 1),
      cacheOf("next", 1, 2),
      cacheOf("old", 1, 3),
      cacheOf("unused", 0, 31),
    ];
    await all[0].prune(() => false, LIMITS);
    assert.deepEqual(
      all.map(({ own }) => fs.existsSync(own)),
      [true, false, true, false, false],
    );
  });

  it("keeps its own while a command runs, and follows no link when it removes it", async () => {
    const caches = cacheOf("large", 3, 0);
    fs.mkdirSync(join(home, "mine/inner"), { recursive: true });
    fs.symlinkSync(join(home, "mine"), join(caches.general.replacement, "link"));
    await caches.prune(() => true, LIMITS);
    assert.ok(fs.existsSync(caches.own));
    await caches.prune(() => false, LIMITS);
    assert.deepEqual([fs.readdirSync(caches.store), fs.readdirSync(join(home, "mine"))], [[], ["inner"]]);
  });
});
