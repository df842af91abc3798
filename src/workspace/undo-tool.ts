// Answers what a server asks about Undo: for the undo tool, and for a question's warning of what Undo cannot cover.
import type {
  Coverage,
  CoverageRequest,
  DiffPart,
  ProtectedChange,
  UndoOrder,
  UndoPreview,
  UndoRequest,
  UndoResult,
  UndoService,
} from "../protocol/undo";
import type { Reversal, Selection, Undo } from "../undo";
import { changedAnything, type UndoActions, type UndoTarget } from "./undo-actions";
import type { UndoSettings } from "./undo-recorder";
import { describeUndo, namesWithReasons, oneLine, plannedLines, UNDO_IS_OFF } from "./undo-text";

const HINTS: UndoHints = {
  others: "To undo only the other files, name them in `files`.",
  rewind:
    "With `rewind`, the later changes go back too: all of them, or those to the `files` that you name. The user is asked.",
  leftAlone: "To undo one of these files as well, name it in `files`.",
};

export class UndoTool implements UndoService {
  constructor(
    private readonly engine: Undo,
    private readonly actions: UndoActions,
    private readonly settings: () => UndoSettings,
  ) {}

  async undoCoverage(request: CoverageRequest): Promise<Coverage> {
    const { undo, workspace } = this.settings();
    if (!undo) return { noSnapshot: UNDO_IS_OFF, leftOut: [], uncovered: [] };
    return this.engine.coverage({ ...request, folders: [...workspace, ...request.folders] });
  }

  repositoriesAfter({ id }: { id: string }): Promise<string[] | null> {
    return this.settings().undo ? this.engine.repositoriesAfter(id) : Promise.resolve(null);
  }

  usersChanges({ changes }: { changes: ProtectedChange[] }): Promise<string[]> {
    return this.engine.usersChanges(changes, { withCommits: this.settings().undo });
  }

  async undoPreview(request: UndoRequest): Promise<UndoPreview> {
    const { target, selection } = await this.#resolve(request);
    const planned = await this.actions.preview(target, selection);
    // The user is not asked about an undo that would change nothing.
    const { done, text } = describeReversal(target, planned, HINTS);
    if (!done) throw new Error(text);
    const { changes, leftAlone, paths, plan } = planned;
    const { id, command } = target.entry.decided;
    return {
      id,
      command,
      kind: target.kind,
      lines: plannedLines(changes, leftAlone),
      caveats: changes.caveats,
      paths,
      plan,
    };
  }

  async undoDiff(request: UndoRequest): Promise<DiffPart[]> {
    const { target, selection } = await this.#resolve(request);
    return this.engine.diff(target.rows, selection);
  }

  async undo({ undoId, plan, ...request }: UndoOrder): Promise<UndoResult> {
    const { target, selection } = await this.#resolve(request);
    return describeReversal(target, await this.actions.reverse(target, undoId, { ...selection, plan }), HINTS);
  }

  async #resolve(request: UndoRequest): Promise<{ target: UndoTarget; selection: Selection }> {
    const { chat, id, files, cwd, andLater, rewind } = request;
    const { undo, workspace } = this.settings();
    if (!undo) throw new Error(UNDO_IS_OFF);
    await this.actions.catchUp();
    const extent = rewind ? "rewind" : andLater ? "andLater" : "alone";
    const target = await this.actions.targetOf(id ?? (await this.actions.latestOf(chat)), extent);
    return { target, selection: files?.length ? { only: files, bases: [cwd, ...workspace] } : {} };
  }
}

/** Sentences that tell the reader what to do next. */
export interface UndoHints {
  /** After the files that refused the undo. */
  others: string;
  /** After those, if they are all later work. */
  rewind: string;
  /** After the files that start unticked. */
  leftAlone: string;
}

/** What an undo did or what refused it, in the words that the undo tool and the command line share. */
export function describeReversal(target: UndoTarget, reversal: Reversal, hints: UndoHints): UndoResult {
  const { changes, obstacles, leftAlone, hasOtherPlan } = reversal;
  const indented = (line: string): string => `  ${line}`;
  if (hasOtherPlan)
    return { done: false, text: "Nothing was changed, because the files changed after the list was made." };
  if (obstacles.length > 0) {
    // Without git's state, the files alone would be half of what the command did.
    const areOthersWhole =
      changes.total > 0 && !changes.repositories && obstacles.every(({ isRepository }) => !isRepository);
    const mayRewind = target.kind === "undo" && !target.rewind;
    const advice = obstacles.every(({ isLaterWork }) => isLaterWork)
      ? [...(areOthersWhole ? [hints.others] : []), ...(mayRewind ? [hints.rewind] : [])]
      : [];
    const lines = ["Nothing was changed, because of these:", ...namesWithReasons(obstacles).map(indented), ...advice];
    return { done: false, text: lines.join("\n") };
  }
  const { entry, kind, rewind, later, editsBeside } = target;
  const done = changedAnything(reversal);
  const lines = [
    done
      ? `${describeUndo({ kind, rewind, command: entry.decided.command }, later)}: ${oneLine(changes.summary)}`
      : `Nothing was changed: nothing ${leftAlone.length > 0 ? "else " : ""}is left to ${rewind ? "rewind" : kind} of \`${oneLine(entry.decided.command, 100)}\`.`,
    ...(leftAlone.length > 0 ? ["Left alone:", ...namesWithReasons(leftAlone).map(indented)] : []),
    ...(leftAlone.some(({ canBeNamed }) => canBeNamed) ? [hints.leftAlone] : []),
    ...[...changes.caveats, ...(editsBeside ? [editsBeside] : [])].map((sentence) => oneLine(sentence)),
  ];
  return { done, text: lines.join("\n") };
}
