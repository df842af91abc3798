// Databases, and files that a process has open for writing. The databases are real, made with Python's sqlite3.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { writersByLsof, findWriters } from "../../../src/undo/reverse/open-files";
import { fault, test } from "./workspace";

const CONNECT = 'import sqlite3, sys; c = sqlite3.connect("app.db", isolation_level=None)';
const sql = (text) => `python3 -c '${CONNECT}; c.executescript("${text}")'`;
const COUNT = `python3 -c '${CONNECT}; print(c.execute("select count(*) from t").fetchone()[0], c.execute("pragma integrity_check").fetchone()[0])'`;
const create = (mode) => sql(`pragma journal_mode=${mode}; create table t(n); insert into t values (1), (2), (3)`);

/** Runs `body` beside a program that has printed a line, and that goes on until its input ends. */
async function beside(workspace, [program, ...args], body) {
  const child = spawn(program, args, { cwd: workspace.root, stdio: ["pipe", "pipe", "inherit"] });
  const exited = once(child, "exit");
  try {
    await once(child.stdout, "data");
    return await body(child);
  } finally {
    child.stdin.end();
    await exited;
  }
}

const SERVICE = [
  "python3",
  "-uc",
  `${CONNECT}; c.execute("select * from t").fetchall(); print("up"); sys.stdin.read(); c.close()`,
];

describe("undo: a database", () => {
  for (const mode of ["delete", "truncate", "persist", "wal"]) {
    test(`in the journal mode ${mode} comes back when it is closed`, async (workspace) => {
      workspace.sh(create(mode));
      await workspace.undone((await workspace.run(sql(`pragma journal_mode=${mode}; delete from t`))).id);
      assert.equal(workspace.sh(COUNT), "3 ok\n");
    });

    test(`in the journal mode ${mode} is not replaced while it is open, and comes back by Rewind after`, async (workspace) => {
      workspace.sh(create(mode));
      const id = await beside(workspace, SERVICE, async ({ pid }) => {
        const { id } = await workspace.run(sql(`pragma journal_mode=${mode}; delete from t`));
        const { obstacles } = await workspace.reverse(id);
        assert.match(obstacles[0].why, /^The process \d+ \(python.*Stop that first/i);
        const rewind = await workspace.takeBack({ rewindTo: { id, at: 0 } }, { jobs: [{ id: "j1", leader: pid }] });
        assert.match(rewind.obstacles[0].why, /^The job j1 /);
        return id;
      });
      await workspace.rewind(id, { only: [workspace.path("app.db")] });
      assert.equal(workspace.sh(COUNT), "3 ok\n");
    });
  }

  test("is not brought back while a process still writes to the removed one", async (workspace) => {
    workspace.sh(create("delete"));
    const id = await beside(workspace, SERVICE, async () => {
      const { id } = await workspace.run("rm app.db");
      assert.match((await workspace.reverse(id)).obstacles[0].why, /open for writing/);
      return id;
    });
    await workspace.undone(id);
    assert.equal(workspace.sh(COUNT), "3 ok\n");
  });

  const crashAfter = (text) => sql(text).replace(/'$/, "; import os; os._exit(0)'");

  test("is not put under a -wal file that was written since", async (workspace) => {
    workspace.sh(create("wal"));
    const { id } = await workspace.run(sql("delete from t"));
    workspace.sh(crashAfter("insert into t values (4)"));
    assert.match((await workspace.reverse(id)).obstacles[0].why, /written to since/);
    await workspace.rewind(id, { only: [workspace.path("app.db")] });
    assert.equal(workspace.sh(COUNT), "3 ok\n");
  });

  test("stays whole if one of its files is unticked", async (workspace) => {
    workspace.sh(`${create("wal")}; ${crashAfter("insert into t values (4)")}`);
    const { id } = await workspace.run(`${sql("delete from t")}; touch other`);
    const { leftAlone } = await workspace.undone(id, { skip: ["app.db-wal"] });
    assert.deepEqual(
      [leftAlone.map(({ name }) => name), fs.readdirSync(workspace.root)],
      [["app.db", "app.db-shm"], ["app.db"]],
    );
  });

  test("does not get its -wal file back if the file itself was left out", async (workspace) => {
    workspace.sizeMiB = 2;
    workspace.sh(
      `${create("wal")}; ${sql("create table big as select zeroblob(3000000)")}; ${crashAfter("insert into t values (4)")}`,
    );
    const { id } = await workspace.run(sql("delete from t"));
    for (const result of [await workspace.undone(id), await workspace.rewind(id)])
      assert.match(result.leftAlone[0].why, /was left out/);
    assert.equal(workspace.sh(COUNT), "0 ok\n");
  });

  test("that changed while it was copied is copied again", async (workspace) => {
    workspace.sh(create("wal"));
    workspace.sh(crashAfter("insert into t values (4)"));
    // Between the copies of its two files, the -wal file is folded into the database and begun again.
    const script = JSON.stringify(crashAfter("pragma wal_checkpoint(truncate); create table later(n)"));
    const write = `require("child_process").execSync(${script}, { cwd: ${JSON.stringify(workspace.root)} })`;
    workspace.undo = workspace.open(fault(["openSync"], "/work.app.db(-wal)?$/.test(args[0]) && ++n === 2", write));
    await workspace.undone((await workspace.run("rm app.db*")).id);
    assert.equal(workspace.sh(COUNT), "4 ok\n");
  });
});

describe("undo: a file that is open for writing", () => {
  const holding = (redirection) => ["bash", "-c", `exec 3${redirection}; echo up; read -r || true`];

  test("is left alone if it is a log that grew, and the rest is undone", async (workspace) => {
    workspace.sh("echo started >log");
    await beside(workspace, holding(">>log"), async () => {
      const { id } = await workspace.run("echo request >>log; touch a");
      workspace.sh("echo later >>log");
      const { leftAlone } = await workspace.undone(id);
      assert.deepEqual(
        [leftAlone.map(({ name }) => name), workspace.sh("cat *")],
        [["log"], "started\nrequest\nlater\n"],
      );
      assert.match((await workspace.reverse((await workspace.run(": >log")).id)).obstacles[0].why, /open for writing/);
    });
  });

  test("is no obstacle if it is only being read", async (workspace) => {
    workspace.sh("echo a >a");
    await beside(workspace, holding("<a"), async () => workspace.undone((await workspace.run("echo b >a")).id));
    assert.equal(workspace.read("a"), "a\n");
  });

  test("is found by lsof, as on macOS, whatever its name", async (workspace) => {
    const [written, read] = ["é x\n\\", "read"].map((name) => Buffer.from(workspace.path(name)).toString("latin1"));
    workspace.sh("touch read");
    await beside(workspace, holding(String.raw`>$'é x\n\\' 4<read`), ({ pid }) => {
      for (const find of [writersByLsof, findWriters]) {
        const writers = find((path) => path === written || path === read);
        assert.deepEqual(
          [...writers].map(([path, one]) => [path, one.pid, one.program]),
          [[written, pid, "bash"]],
        );
      }
    });
  });
});
