import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { PrivateHome } from "../../../src/sandbox/home/private-home";

const MIB = 2 ** 20;
const LIMITS = { workspaceBytes: 2.5 * MIB, totalBytes: 3.5 * MIB, unusedDays: 30 };

describe("pruning the private homes", () => {
  let home;
  beforeEach(() => (home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "homes-")))));
  afterEach(() => fs.rmSync(home, { recursive: true }));

  function opened(workspace, mebibytes) {
    const one = new PrivateHome(`/${workspace}`, home, {});
    one.open(join(home, "fallback"));
    fs.writeFileSync(join(one.path, "data"), randomBytes(mebibytes * MIB));
    return one;
  }

  function closed(workspace, mebibytes, daysUnused) {
    const one = opened(workspace, mebibytes);
    one.close();
    const usedAt = new Date(Date.now() - daysUnused * 86_400_000);
    fs.utimesSync(dirname(one.path), usedAt, usedAt);
    return one;
  }

  it("removes what is too large or long unused, and then the oldest until the rest fit", async () => {
    const all = [
      closed("new", 2, 0),
      closed("large", 3, 1),
      closed("next", 1, 2),
      closed("old", 1, 3),
      closed("unused", 0, 31),
    ];
    await all[0].prune(LIMITS);
    assert.deepEqual(
      all.map(({ path }) => fs.existsSync(path)),
      [true, false, true, false, false],
    );
  });

  it("keeps one that a server uses, until its next start, and follows no link when it removes it", async () => {
    const used = opened("large", 3);
    fs.mkdirSync(join(home, "mine/inner"), { recursive: true });
    fs.symlinkSync(join(home, "mine"), join(used.path, "link"));
    await new PrivateHome("/other", home, {}).prune(LIMITS);
    assert.deepEqual(fs.readdirSync(used.path), ["data", "link"]);
    used.close();
    used.open(join(home, "fallback"));
    await used.prune(LIMITS);
    assert.deepEqual(
      [used.path, join(home, "mine")].map((path) => fs.readdirSync(path)),
      [[], ["inner"]],
    );
    assert.equal(fs.readdirSync(used.store).length, 1);
  });
});
