// What a row changed, and the buttons that undo it.
import type { ComponentChildren, JSX } from "preact";
import type { FinishedRow, UndoState } from "../protocol/panel";
import { isReversal } from "../protocol/row-status";
import { ChangedItems, Refusal, useTicks } from "./changed-items";
import { Button, Cautions, Problem, useId } from "./controls";
import { count } from "./format";
import { changedSummary, undoStatusOf } from "./undo-words";

const WORDS = {
  undo: { icon: "discard", verb: "Undo", working: "Undoing…" },
  redo: { icon: "redo", verb: "Redo", working: "Redoing…" },
};
const REWIND_HELPS = "Rewind to here takes back the later changes too.";

interface Props {
  row: FinishedRow;
  undo: Extract<UndoState, { changes: unknown }>;
  /** More buttons, to stand beside Undo. */
  children: ComponentChildren;
}

export function Changes({ row, undo, children }: Props): JSX.Element {
  const heading = useId();
  const { id, kind } = row.decided;
  const { changes } = undo;
  const obstacles = undo.state === "ready" ? undo.obstacles : [];
  const ticks = useTicks(changes, obstacles);
  const { skip } = ticks;
  const words = WORDS[kind === "undo" ? "redo" : "undo"];
  const [done, working] = [undo.state === "undone", undo.state === "working"];
  const later = isReversal(row.decided) ? 0 : (row.laterChanges ?? 0);

  const sentences = [...changes.caveats, ...(changes.onlyRebuilt ? [changes.onlyRebuilt] : [])];
  const cautions = <Cautions label="What Undo leaves as it is" sentences={sentences} />;
  if (changes.total === 0 && !changes.repositories) {
    return (
      <>
        {cautions}
        <div class="buttons">{children}</div>
      </>
    );
  }
  return (
    <div class="changes stack" role="group" aria-labelledby={heading}>
      <h3 id={heading}>
        {changedSummary(changes)}
        {kind !== "edits" && !isReversal(row.decided) && " while this ran"}
      </h3>
      <ChangedItems
        changes={changes}
        ticks={ticks}
        tickBoxes={done ? "none" : working ? "disabled" : "enabled"}
        diff={{ id }}
      />
      {cautions}
      <Refusal obstacles={obstacles} ticks={ticks} laterWork={row.canRewind ? REWIND_HELPS : undefined} />
      {undo.state === "ready" && <Problem text={undo.error} />}
      <div class="buttons">
        {!done && (
          <Button icon={words.icon} inert={working || ticks.isNothingTicked} intent={{ type: "undo", id, skip }}>
            {working ? words.working : words.verb}
          </Button>
        )}
        {!done && later > 0 && (
          <Button
            title={`Undoes this command and ${count(later, "later command")} of its chat, all or none`}
            inert={working}
            intent={{ type: "undo", id, skip, andLater: true }}
          >
            Undo from here
          </Button>
        )}
        {children}
        {/* The row's own line says that it is undone. */}
        <span class={done ? "screen-reader-only" : "muted small"} role="status">
          {done ? undoStatusOf(row) : skip.length > 0 && `Leaves ${skip.length.toLocaleString("en")} unticked alone`}
        </span>
      </div>
    </div>
  );
}
