// Random commands, jobs, edits and undos from two servers, and from a third that is killed at a random write.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import fc from "fast-check";
import { changes, perform } from "./random-changes";
import { fault, inWorkspace, KILL, killedIn } from "./workspace";

const server = fc.nat(1);
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ act: fc.constantFrom("command", "edit", "startJob", "type", "endJob"), server, changes }),
  },
  { weight: 1, arbitrary: fc.record({ act: fc.constantFrom("save", "undo"), server, pick: fc.nat(9) }) },
);
const killed = fc.record({
  act: fc.constantFrom("killedCommand", "killedUndo"),
  write: fc.integer({ min: 1, max: 12 }),
  pick: fc.nat(9),
});

const WRITES = ["writeFileSync", "appendFileSync", "renameSync", "unlinkSync", "rmdirSync"];

/** Carries out the actions. Returns each row, with the files as they were just before it. */
async function play(workspace, actions) {
  const servers = [workspace.undo, workspace.open()];
  const [rows, jobs] = [[], []];
  let kills = 0;
  await workspace.run("true");
  for (const [index, { act, server = 0, changes, pick, write }] of actions.entries()) {
    const [undo, id, before] = [servers[server], `row ${index}`, workspace.picture()];
    const change = () => perform(workspace.root, changes);
    const someRow = rows[pick % rows.length]?.id;
    if (act === "command" || act === "startJob") {
      assert.deepEqual(await undo.begin(id, workspace.roots), {});
      change();
      const result = await (act === "command" ? undo.end(id) : undo.setState(id, "idle"));
      if (result.changes) rows.push({ id, before });
      if (act === "startJob") jobs.push({ id, undo });
    } else if (act === "edit") {
      await undo.coverage({ id, folders: workspace.roots, paths: [], takesSnapshot: true });
      const known = await workspace.edits();
      change();
      await undo.coverage({ id, folders: workspace.roots, paths: [], takesSnapshot: true });
      for (const id of await workspace.edits()) if (!known.includes(id)) rows.push({ id, before });
    } else if (jobs[0] && (act === "type" || act === "endJob")) {
      const job = act === "type" ? jobs[0] : jobs.shift();
      await job.undo.setState(job.id, act === "type" ? "active" : "waiting");
      change();
      await (act === "type" ? job.undo.setState(job.id, "idle") : job.undo.end(job.id));
    } else if (act === "save") {
      fs.writeFileSync(workspace.path("saved"), `${pick}`);
      undo.noteUserChanges([workspace.path("saved")]);
      await undo.changes("queued behind the copy");
    } else if (act === "undo" && someRow) {
      await undo.reverse({ ids: [someRow] }, id);
    } else if (act.startsWith("killed")) {
      const command = `await undo.begin("${id}", ["."]); fs.writeFileSync("cut", "${id}"); await undo.end("${id}")`;
      const rewind = `await undo.reverse({ rewindTo: { id: "${someRow}", at: 0 } }, "${id}")`;
      const body = act === "killedUndo" && someRow ? rewind : command;
      kills += Number(killedIn(workspace, fault(WRITES, `++n === ${write}`, KILL), body));
    }
  }
  return { rows, kills };
}

/** An undo that was killed may leave one such file, until it is run again. */
const withoutTemporary = (files) => Object.entries(files).filter(([path]) => !path.includes(".bash-mcp-undo-"));

describe("undo: Rewind to any row gives exactly that moment's files", () => {
  for (const [title, arbitrary, numRuns] of [
    ["among commands, jobs, edits and undos from two servers", action, 40],
    ["with kills at random moments too", fc.oneof(action, action, killed), 20],
  ]) {
    it(title, async () => {
      const seen = { rows: 0, kills: 0 };
      const property = fc.asyncProperty(
        fc.array(arbitrary, { minLength: 4, maxLength: 10 }),
        fc.nat(),
        (actions, order) =>
          inWorkspace(async (workspace) => {
            const { rows, kills } = await play(workspace, actions);
            [seen.rows, seen.kills] = [seen.rows + rows.length, seen.kills + kills];
            // Each Rewind is itself among the changes that the next one takes back.
            for (let left = order; rows.length > 0; left = Math.floor(left / 3)) {
              const [{ id, before }] = rows.splice(left % rows.length, 1);
              await workspace.rewind(id);
              assert.deepEqual(withoutTemporary(workspace.picture()).sort(), withoutTemporary(before).sort(), id);
            }
          }),
      );
      await fc.assert(property, { seed: 20, numRuns, endOnFailure: true });
      assert.ok(seen.rows > numRuns && (arbitrary === action || seen.kills > 10), JSON.stringify(seen));
    }).timeout(300_000);
  }
});
