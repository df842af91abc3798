// The steps of the timeline. Each is one file: a line that says whose it is, and a line with its record.
import * as z from "zod";
import { attempt } from "../../files/errors";
import { parseJson } from "../../files/whole-files";
import { readStart } from "../disk";
import { fromText } from "../paths";
import { loadRecord, NO_RECORD, type ChangeRecord } from "../store/record";
import { VERSION, type Store } from "../store/store";
import type { Head } from "./head";

const STEP_FILE = /^step-(\d+)\.jsonl$/;
const MAX_FIRST_LINE_BYTES = 2 ** 14;

/** A command is decided on before the first snapshot, which it then waits for. */
const FIRST_SNAPSHOT_MS = 30_000;

const Step = z.object({
  number: z.number(),
  /** The times of the snapshots around it, and of the last change in it. */
  beganAt: z.number(),
  endedAt: z.number(),
  changedAt: z.number(),
  /**
   * The rows that it shows in: the commands that were active, an undo, or else a row of its own. `beganAt` is the time
   * of the snapshot before that row, and `continues` says that the row has earlier steps.
   */
  rows: z.array(z.object({ id: z.string(), beganAt: z.number(), continues: z.boolean().optional() })),
  /** Set for edits between commands: the jobs that ran meanwhile. */
  jobs: z.array(z.string()).optional(),
  /** Whether it has anything to show. Git's notes to itself are stored too, and make no row. */
  isShown: z.boolean(),
});
export type Step = z.infer<typeof Step>;

export class Steps {
  /** By number, lowest first. */
  private readonly known = new Map<number, Step>();
  private readonly byRow = new Map<string, Set<number>>();
  /** The head file for which `known` was listed, and the number up to which it has been read. */
  private readFor: string | undefined;
  private readUpTo = 0;
  /** The records that the present operation has read or written. */
  private readonly records = new Map<number, ChangeRecord>();

  constructor(private readonly store: Store) {}

  get all(): Step[] {
    return [...this.known.values()];
  }

  pathOf(number: number): string {
    return this.store.path("records", `step-${number}.jsonl`);
  }

  /** The numbers of all the step files, lowest first, readable or not. */
  numbers(): number[] {
    const numbers = this.store.list("records").flatMap((name) => Number(STEP_FILE.exec(name)?.[1]) || []);
    return numbers.sort((a, b) => a - b);
  }

  /** Takes in the steps that others have added. Call it when the lock has been taken. */
  refresh(head: Head | undefined, headIdentity: string): void {
    const last = head?.lastStep ?? Infinity;
    if (headIdentity !== this.readFor || !head) {
      this.known.clear();
      this.byRow.clear();
      for (const number of this.numbers()) if (number <= last) this.read(number);
    } else {
      // The last one may have been extended.
      for (let number = Math.max(1, this.readUpTo); number <= last; number++) this.read(number);
    }
    [this.readFor, this.readUpTo] = [headIdentity, last];
  }

  /** Lets go of the records. Call it when an operation ends. */
  release(): void {
    this.records.clear();
  }

  get(number: number): Step | undefined {
    return this.known.get(number);
  }

  /** Oldest first. */
  ofRow(id: string): Step[] {
    return inOrder([...(this.byRow.get(id) ?? [])].flatMap((number) => this.known.get(number) ?? []));
  }

  /** The steps that began at a time or later, oldest first. */
  since(at: number): Step[] {
    return inOrder(this.all.filter(({ beganAt }) => beganAt >= at));
  }

  /** The time from which no step is missing. */
  completeSince({ startedAt, lastStep, at }: Head): number {
    let first = lastStep + 1;
    while (this.known.has(first - 1)) first--;
    return first === 1 ? startedAt - FIRST_SNAPSHOT_MS : (this.known.get(first)?.beganAt ?? at);
  }

  /** Throws, with a sentence for the user, if the record cannot be read. */
  recordOf({ number }: Step): ChangeRecord {
    const record = this.records.get(number) ?? loadRecord(this.pathOf(number));
    if (!record) throw new Error(NO_RECORD);
    this.records.set(number, record);
    return record;
  }

  /** A step counts once a head with its number has been written. Until then the next step may take its place. */
  write(step: Step, record: ChangeRecord): void {
    const lines = `${JSON.stringify({ v: VERSION, ...step })}\n${JSON.stringify(record)}\n`;
    this.store.write(this.pathOf(step.number), lines);
    this.records.set(step.number, record);
  }

  private read(number: number): void {
    const start = attempt(() => readStart(fromText(this.pathOf(number)), MAX_FIRST_LINE_BYTES).toString()) ?? "";
    const step = Step.safeParse(parseJson(start.slice(0, start.indexOf("\n")))).data;
    if (step?.number !== number) return void this.known.delete(number);
    this.known.set(number, step);
    for (const { id } of step.rows) this.byRow.set(id, (this.byRow.get(id) ?? new Set<number>()).add(number));
  }
}

/** A change that the watcher missed is stored late, with the times of the step that it belongs to. */
const inOrder = (steps: Step[]): Step[] => steps.sort((a, b) => a.beganAt - b.beganAt || a.number - b.number);
