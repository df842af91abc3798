// Rewind to here: its button, and the list that it shows before it changes anything.
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { FinishedRow, RewindState } from "../protocol/panel";
import { ChangedItems, Refusal, useTicks } from "./changed-items";
import { Button, Cautions, Problem, useId } from "./controls";
import { firstSentences } from "./format";
import { changedItems } from "./undo-words";

export function RewindButton({ row }: { row: FinishedRow }): JSX.Element | null {
  if (!row.canRewind) return null;
  return (
    <Button
      title="Lists all that has changed since just before this, whoever changed it, so that you can take it back"
      aria-expanded={!!row.rewind}
      inert={row.rewind?.isWorking}
      intent={{ type: "planRewind", id: row.decided.id }}
    >
      Rewind to here
    </Button>
  );
}

export function Rewind({ id, rewind }: { id: string; rewind: RewindState }): JSX.Element {
  const { planned, isWorking, error } = rewind;
  if (planned) return <RewindList id={id} rewind={rewind} planned={planned} />;
  return isWorking ? (
    <p class="muted small" role="status">
      Listing what has changed…
    </p>
  ) : (
    <Problem text={error} />
  );
}

interface ListProps {
  id: string;
  rewind: RewindState;
  planned: NonNullable<RewindState["planned"]>;
}

function RewindList({ id, rewind: { obstacles, isWorking, error }, planned }: ListProps): JSX.Element {
  const { changes, leftAlone, plan } = planned;
  const heading = useId();
  const ticks = useTicks(changes, obstacles);
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => list.current?.scrollIntoView({ block: "nearest" }), []);
  const stays = firstSentences(
    leftAlone.slice(0, 5).map(({ name, why }) => `${name} stays. ${why}`),
    leftAlone.length,
  );
  return (
    <div ref={list} class="changes rewind box info stack" role="group" aria-labelledby={heading}>
      <h3 id={heading}>Rewind {changedItems(changes)}?</h3>
      <p class="muted small">
        It goes back to just before this row, and takes back your own changes too. You can undo that.
      </p>
      <ChangedItems
        changes={changes}
        ticks={ticks}
        tickBoxes={isWorking ? "disabled" : "enabled"}
        diff={{ id, upToNow: true }}
      />
      <Cautions label="What Rewind leaves as it is" sentences={[...stays, ...changes.caveats]} />
      <Refusal obstacles={obstacles} ticks={ticks} />
      <Problem text={error} />
      <div class="buttons">
        <Button
          look="primary"
          icon="history"
          inert={isWorking || ticks.isNothingTicked}
          intent={{ type: "rewind", id, skip: ticks.skip, plan }}
        >
          {isWorking ? "Rewinding…" : "Rewind"}
        </Button>
        <Button inert={isWorking} intent={{ type: "cancelRewind", id }}>
          Cancel
        </Button>
      </div>
    </div>
  );
}
