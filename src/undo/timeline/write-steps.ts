// Stores the records of one snapshot as steps of the timeline.
import { randomUUID } from "node:crypto";
import { attempt } from "../../files/errors";
import { distinct } from "../lists";
import { sortByPath } from "../paths";
import { netChanges } from "../store/record";
import type { Head } from "./head";
import type { AuthoredRecord } from "./make-records";
import type { Step, Steps } from "./steps";

/** Edits are added to the row before them only while that is quick. */
const MAX_EXTENDED_ENTRIES = 1000;

/** `head` is the snapshot before them. Returns the steps, lowest number first. */
export function writeSteps(
  stored: Steps,
  records: AuthoredRecord[],
  head: Head,
  endedAt: number,
  jobs: string[],
): Step[] {
  const steps: Step[] = [];
  let edits = head.canExtendEdits ? stored.get(head.lastStep) : undefined;
  const isEdits = ({ author }: AuthoredRecord): boolean => author.calls.length === 0 && !author.undoId;
  for (const one of records.toSorted((a, b) => Number(isEdits(b)) - Number(isEdits(a)))) {
    const { author, record, changedAt, isShown } = one;
    const { beganAt } = record;
    const number = (steps.at(-1)?.number ?? head.lastStep) + 1;
    const ofCalls = author.calls.map(({ id, beganAt, hasSteps }) => ({ id, beganAt, continues: hasSteps }));
    const rows = ofCalls.length > 0 ? ofCalls : [{ id: author.undoId ?? `edits-${randomUUID().slice(0, 8)}`, beganAt }];
    const step: Step = { number, beganAt, endedAt, changedAt, rows, isShown, ...(isEdits(one) && { jobs }) };
    const extended = edits && isEdits(one) && extend(stored, edits, step, one);
    if (!extended) stored.write(step, record);
    steps.push(extended || step);
    edits = isEdits(one) ? extended || step : undefined;
  }
  return steps;
}

/** Adds edits to the row of edits before them, unless that would lose a version that the user may want back. */
function extend(stored: Steps, earlier: Step, step: Step, { author, record }: AuthoredRecord): Step | undefined {
  const first = attempt(() => stored.recordOf(earlier));
  if (!first || first.entries.length > MAX_EXTENDED_ENTRIES || first.repositories.length > 0) return undefined;
  const paths = new Set(first.entries.map(({ path }) => path));
  const losesVersion = record.entries.some(
    ({ path, git, after }) => paths.has(path) && !git && !(author.isReported && after.type === "file"),
  );
  if (losesVersion || String(first.roots) !== String(record.roots)) return undefined;
  const joined = {
    ...earlier,
    endedAt: step.endedAt,
    changedAt: Math.max(earlier.changedAt, step.changedAt),
    jobs: distinct([...(earlier.jobs ?? []), ...(step.jobs ?? [])]),
    isShown: earlier.isShown || step.isShown,
  };
  const both = (field: "caveats" | "outside" | "rebuilt" | "leftOut"): string[] =>
    distinct([first, record].flatMap((one) => one[field] ?? []));
  stored.write(joined, {
    ...record,
    beganAt: first.beganAt,
    entries: sortByPath(netChanges([first.entries, record.entries])),
    caveats: both("caveats"),
    outside: both("outside"),
    rebuilt: both("rebuilt"),
    leftOut: both("leftOut"),
  });
  return joined;
}
