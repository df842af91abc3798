import { deepEqual, doesNotMatch, equal, match, ok } from "node:assert/strict";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Pattern } from "../../../src/output";
import { lines, MiB, print, scratchStores, SECRET } from "./scratch";

const onDisk = (folder: string) =>
  readdirSync(folder).reduce((sum, name) => sum + statSync(join(folder, name)).size, 0);

describe("the store", () => {
  const fresh = scratchStores();
  const MILLION = lines(1_000_000);

  it("gives ids that differ between servers and have no digit", () => {
    const ids = [fresh(), fresh()].flatMap(({ store }) => Array.from({ length: 500 }, () => store.create().id));
    equal(new Set(ids).size, 1000);
    doesNotMatch(ids.join(), /\d/);
  });

  it("gives commands in a row ids that differ in most letters", () => {
    const { store } = fresh();
    const ids = Array.from({ length: 20 }, () => store.create().id);
    for (const [index, id] of ids.slice(1).entries()) {
      match(id, /^\w+$/);
      ok([...id].filter((letter, at) => letter !== ids[index][at]).length >= id.length / 2, `${ids[index]} ${id}`);
    }
  });

  it("keeps short output off the disk until memory runs out, and frees what is dropped", async () => {
    const { ran, store, folder } = fresh({ memoryBytes: 1000 });
    const first = ran("first\n");
    deepEqual(readdirSync(folder), []);
    ran("x".repeat(999));
    equal(readdirSync(folder).length, 1);
    await nextTurn();
    print(first, "late\n");
    equal(first.excerpt(100).stdout, "first\nlate");
    store.drop(first);
    ok(!readdirSync(folder).some((name) => name.startsWith(first.id)));
    match(await first.page({}, 1000), /gone/);
  });

  it("keeps the start and the end of too much, with true line numbers", async () => {
    const { ran, folder } = fresh({ commandBytes: 2 * MiB });
    const output = ran(MILLION);
    ok(onDisk(folder) <= 2 * MiB);
    match(output.excerpt(8000).stdout, /^1\n2\n[^]*\n1000000$/);
    match(await output.page({ from: 950_000, lines: 1 }, 1000), /^950000\n[^]*line 950000 of 1000000/);
    match(await output.search({ pattern: new Pattern("^(7|500000|950000)$") }, 1000), /^7:7\n950000:950000\n.*gone/);
    const [, first, last, next] = (
      /^\[lines (\d+)-(\d+) of stdout are gone.*\n.*from=(\d+)/.exec(await output.page({ from: 500_000 }, 1000)) ?? []
    ).map(Number);
    equal(next, last + 1);
    for (const from of [first - 1, next]) match(await output.page({ from, lines: 1 }, 1000), new RegExp(`^${from}\n`));
  });

  it("shares one command's limit between its streams", async () => {
    const { ran, folder } = fresh({ commandBytes: 4 * MiB });
    const output = ran(MILLION, MILLION);
    ok(onDisk(folder) <= 4 * MiB);
    for (const stream of ["stdout", "stderr"] as const) {
      for (const from of [50_000, 950_000])
        match(await output.page({ stream, from, lines: 1 }, 1000), new RegExp(`^${from}\n`));
    }
  });

  it("shows no half of a secret at the edges of what is gone", async () => {
    const output = fresh({ commandBytes: 2 * MiB }).ran(`${SECRET}..`.repeat(200_000));
    match(await output.search({ pattern: new Pattern("q7|81|value") }, 1000), /no lines of stdout match/);
  });

  it("removes the oldest output when all of it is too much", async () => {
    const { ran, folder } = fresh({ totalBytes: 16 * MiB });
    const [oldest, , newest] = [ran(MILLION), ran(MILLION), ran(MILLION)];
    ok(onDisk(folder) <= 16 * MiB);
    match(await oldest.page({ from: 500_000 }, 1000), /gone.*within 16 MiB/);
    match(await newest.page({ from: 500_000 }, 1000), /^500000\n/);
  });

  it("loses only the stored copy to a disk that takes nothing", async () => {
    const full = () => {
      throw Object.assign(new Error("no space"), { code: "ENOSPC" });
    };
    const output = fresh({}, full).ran(MILLION, "boom\n");
    const excerpt = output.excerpt(8000);
    match(excerpt.stdout, /^1\n2\n[^]*\n1000000$/);
    equal(excerpt.stderr, "boom");
    match(excerpt.notes.join(), /disk is full/);
    match(await output.page({ stream: "stdout", from: 999_999 }, 1000), /^999999\n1000000\n/);
  });

  it("loses only the stored copy to an emptied folder, and stores the next", async () => {
    const { ran, folder } = fresh();
    const output = ran(MILLION);
    await nextTurn();
    rmSync(folder, { recursive: true });
    const excerpt = output.excerpt(8000);
    match(excerpt.stdout, /^1\n2\n[^]*\n1000000$/);
    match(excerpt.notes.join(), /was removed/);
    match(await output.page({ from: 500_000 }, 1000), /^\[stdout is gone/);
    match(await output.page({ from: -1 }, 1000), /^1000000\n/);
    match(await ran(MILLION).page({ from: 500_000 }, 1000), /^500000\n/);
  });
});
