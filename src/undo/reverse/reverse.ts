// Takes rows back: plan, note the plan in a journal, write, and keep the journal as the undo's own record.
import * as fs from "node:fs";
import { attempt } from "../../files/errors";
import { shortHash } from "../../files/hashes";
import { explain, isDiskFull } from "../disk";
import { applyIndex, applyRefs } from "../git/apply";
import { groupBy } from "../lists";
import { sortByPath, toText } from "../paths";
import { journalPath, loadRecord, recordPath, type ChangeRecord, type PathState } from "../store/record";
import type { Reversal, ReverseOptions, Target } from "../types";
import { summarize } from "../view/summary";
import { FileWriter } from "./apply";
import { makePlan, type PlanSources, type WholePlan } from "./whole-plan";

/** The plans of this many previews are remembered. */
const MAX_PLANS = 8;

const describe = (state: PathState): string =>
  state.type === "file" ? `${state.hash} ${state.mode}` : JSON.stringify(state);

/** A short hash for each thing that the plan does. Git's notes to itself, which change all the time, do not count. */
function signaturesOf({ entries, repositories }: ChangeRecord): string[] {
  const files = entries.filter(({ git }) => !git || git.role === "ref" || git.role === "state");
  return [
    ...files.map(({ path, before, after }) => shortHash(`${path}\0${describe(before)}\0${describe(after)}`)),
    ...repositories.flatMap(({ top, changes }) => changes.map((change) => shortHash(top + JSON.stringify(change)))),
  ];
}

const nameOfPlan = (signatures: string[]): string => shortHash(signatures.join(""));

export class Reverser {
  /** By the name of each plan that was shown, what it does. */
  private readonly shown = new Map<string, string>();

  constructor(private readonly sources: PlanSources) {}

  preview(target: Target, options: ReverseOptions): Reversal {
    const plan = this.plan(target, options);
    const signatures = signaturesOf(plan.record);
    const name = nameOfPlan(signatures);
    this.shown.set(name, signatures.join());
    for (const oldest of [...this.shown.keys()].slice(0, -MAX_PLANS)) this.shown.delete(oldest);
    const written = [...plan.files.steps.values()].filter(({ git }) => !git || git.role === "state");
    return { ...resultOf(plan), plan: name, paths: written.map(({ path }) => toText(path)) };
  }

  /** `written` has the paths and the repositories' items that it changed. */
  reverse(target: Target, undoId: string, options: ReverseOptions): { result: Reversal; written?: Set<string> } {
    const { store } = this.sources;
    if (fs.existsSync(recordPath(store, undoId))) throw new Error("This undo's id is taken. Nothing was undone.");
    const plan = this.plan(target, options);
    const { files, repositories, record, written, undoneItems } = plan;
    const result = resultOf(plan);
    if (plan.obstacles.length > 0 || written.size === 0) return { result };
    if (!this.isAsShown(record, options)) return { result: { ...result, hasOtherPlan: true } };

    const journal = this.journalOf(target);
    try {
      store.writeJson(journal, record);
    } catch (cause) {
      throw new Error(`Nothing was undone: ${explain(cause)}.`, { cause });
    }
    try {
      const writer = new FileWriter(store, record.roots);
      const plumbing = repositories.flatMap((one) => one.plumbing ?? []);
      const tops = plumbing.map(({ change }) => change.top);
      // A ref can only be set once its objects are back.
      const steps = groupBy(
        sortByPath(files.steps.values()),
        ({ git }) => git?.role === "object" && tops.includes(git.top),
      );
      writer.apply(steps.get(true) ?? []);
      plumbing.forEach(applyRefs);
      writer.apply(steps.get(false) ?? []);
      plumbing.forEach(applyIndex);
      undoneItems.save();
      fs.renameSync(journal, recordPath(store, undoId));
    } catch (cause) {
      throw new Error(`The undo stopped part way (${explain(cause)}). Nothing is lost. Run it again to finish.`, {
        cause,
      });
    }
    return { result, written };
  }

  private journalOf(target: Target): string {
    return journalPath(this.sources.store, "ids" in target ? target.ids : ["rewind", target.rewindTo.id]);
  }

  private plan(target: Target, options: ReverseOptions): WholePlan {
    const journal = attempt(() => loadRecord(this.journalOf(target)));
    const writer = new FileWriter(this.sources.store, []);
    for (const { path } of journal?.entries ?? []) writer.removeTemporary(path);
    try {
      return makePlan(this.sources, target, options, journal);
    } catch (cause) {
      throw isDiskFull(cause) ? new Error(`Nothing was undone: ${explain(cause)}.`, { cause }) : cause;
    }
  }

  /** With items unticked since the preview, it may do less than was shown, and nothing else. */
  private isAsShown(record: ChangeRecord, { plan, skip }: ReverseOptions): boolean {
    if (plan === undefined) return true;
    const signatures = signaturesOf(record);
    if (!skip?.length) return nameOfPlan(signatures) === plan;
    const shown = new Set(this.shown.get(plan)?.split(","));
    return signatures.every((one) => shown.has(one));
  }
}

function resultOf({ record, obstacles, leftAlone }: WholePlan): Reversal {
  return { changes: summarize({ id: "", parts: [record] }), obstacles, leftAlone, paths: [], plan: "" };
}
