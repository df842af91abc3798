// Answers what a server asks about Undo: for the undo tool, and for a question's warning of what Undo cannot cover.
import { isAbsolute, resolve } from "node:path";
import type {
  Coverage,
  CoverageRequest,
  UndoOrder,
  UndoPreview,
  UndoRequest,
  UndoResult,
  UndoService,
} from "../protocol/undo";
import type { Reversal, Selection, Undo } from "../undo";
import { changedAnything, type UndoActions, type UndoTarget } from "./undo-actions";
import type { UndoSettings } from "./undo-recorder";
import { namesWithReasons, oneLine, plannedLines, summarize, UNDO_IS_OFF } from "./undo-text";

const HINTS: UndoHints = {
  refused: "To undo only the other files, name them in `files`.",
  leftAlone: "To undo one of these as well, name it in `files`.",
};

export class UndoTool implements UndoService {
  constructor(
    private readonly engine: Undo,
    private readonly actions: UndoActions,
    private readonly settings: () => UndoSettings,
  ) {}

  async undoCoverage({ paths }: CoverageRequest): Promise<Coverage> {
    const { undo, workspace } = this.settings();
    return undo ? this.engine.coverage(workspace, paths) : { noSnapshot: UNDO_IS_OFF, uncovered: [] };
  }

  async undoPreview(request: UndoRequest): Promise<UndoPreview> {
    const { target, selection } = await this.#resolve(request);
    const planned = await this.actions.preview(target, selection);
    const { id, command } = target.entry.decided;
    const about = { id, command, kind: target.kind };
    // The user is not asked about an undo that would change nothing.
    const { done, text } = describeReversal(target, planned, HINTS);
    if (!done || "obstacles" in planned) throw new Error(text);
    return { ...about, lines: plannedLines(planned.done, planned.leftAlone), paths: planned.paths };
  }

  async undoDiff(request: UndoRequest): Promise<string> {
    const { target, selection } = await this.#resolve(request);
    return this.engine.diff(target.ids, selection);
  }

  async undo(order: UndoOrder): Promise<UndoResult> {
    const { target, selection } = await this.#resolve(order);
    return describeReversal(target, await this.actions.reverse(target, order.undoId, selection), HINTS);
  }

  async #resolve(request: UndoRequest): Promise<{ target: UndoTarget; selection: Selection }> {
    const { chat, id, files, cwd, andLater } = request;
    if (!this.settings().undo) throw new Error(UNDO_IS_OFF);
    await this.actions.catchUp();
    const extent = andLater ? "andLater" : "withItsProcesses";
    const target = await this.actions.targetOf(id ?? (await this.actions.latestOf(chat)), extent);
    if (!files?.length) return { target, selection: {} };
    return { target, selection: { only: await Promise.all(files.map((file) => this.#locate(file, cwd, target))) } };
  }

  /** Replies name files from the top of the workspace, and the model's shell may be below it. Both are understood. */
  async #locate(file: string, cwd: string, { ids }: UndoTarget): Promise<string> {
    const candidates = [...new Set([cwd, ...this.settings().workspace].map((folder) => resolve(folder, file)))];
    if (isAbsolute(file) || candidates.length === 1) return resolve(cwd, file);
    for (const path of candidates) {
      if (await this.engine.diff(ids, { only: [path] }).catch(() => "")) return path;
    }
    return resolve(cwd, file);
  }
}

/** Sentences that tell the reader what to do next. */
interface UndoHints {
  /** After the files that refused the undo. */
  refused: string;
  /** After the files that start unticked. */
  leftAlone: string;
}

/** What an undo did or what refused it, in the words that the undo tool and --revert share. */
export function describeReversal(target: UndoTarget, reversal: Reversal, hints: UndoHints): UndoResult {
  const indented = (line: string): string => `  ${line}`;
  if ("obstacles" in reversal) {
    const obstacles = namesWithReasons(reversal.obstacles).map(indented);
    return { done: false, text: ["Nothing was changed, because of these:", ...obstacles, hints.refused].join("\n") };
  }
  const { entry, kind, later } = target;
  const what = `\`${oneLine(entry.decided.command, 100)}\`${later ? ` ${later}` : ""}`;
  const done = changedAnything(reversal);
  const leftAlone = namesWithReasons(reversal.leftAlone).map(indented);
  const lines = [
    done
      ? `${kind === "redo" ? "Redid" : "Undid"} ${what}: ${summarize(reversal.done)}`
      : `Nothing was changed: nothing is left to ${kind} of ${what}.`,
    ...(leftAlone.length > 0 ? ["Left alone:", ...leftAlone, hints.leftAlone] : []),
    ...reversal.done.caveats.map((caveat) => oneLine(caveat)),
  ];
  return { done, text: lines.join("\n") };
}
