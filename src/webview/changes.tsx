// The files and repositories that a command changed, each with its tick box, and the buttons that undo them.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { FinishedRow, UndoState } from "../protocol/panel";
import type { ChangedFile, ChangedRepository, Obstacle } from "../protocol/undo";
import { Button, Cautions, Icon, Problem, useId } from "./controls";
import { count } from "./format";
import { changedSummary, isReversal, undoStatusOf } from "./row-status";
import { showInvisible, Untrusted } from "./untrusted";

const NEVER_COVERED =
  "Never covered: anything outside the workspace, build and install folders, and large files or ignored folders that the command does not name.";
const WORDS = {
  undo: { icon: "discard", verb: "Undo", working: "Undoing…" },
  redo: { icon: "redo", verb: "Redo", working: "Redoing…" },
};

interface Props {
  row: FinishedRow;
  undo: Extract<UndoState, { changes: unknown }>;
}

export function Changes({ row, undo }: Props): JSX.Element {
  const heading = useId();
  // A choice holds its item, because an obstacle that the user unticked is not among the next attempt's obstacles.
  const [choices, setChoices] = useState(new Map<string, { item: Item; ticked: boolean }>());
  const { id, kind } = row.decided;
  const { files, total, repositories = [], caveats } = undo.changes;
  const obstacles = undo.state === "ready" ? undo.obstacles : [];
  const words = WORDS[kind === "undo" ? "redo" : "undo"];
  const [done, working] = [undo.state === "undone", undo.state === "working"];

  const listed: Item[] = [...repositories, ...files.toSorted((a, b) => Number(!a.doubt) - Number(!b.doubt))];
  const listedKeys = new Set(listed.map(({ key }) => key));
  const mentioned: Item[] = [...obstacles, ...[...choices.values()].map(({ item }) => item)];
  const unlisted = new Map(mentioned.filter(({ key }) => !listedKeys.has(key)).map((item) => [item.key, item]));
  const items = [...unlisted.values(), ...listed];
  const isTicked = (item: Item): boolean => choices.get(item.key)?.ticked ?? !item.doubt;
  const skip = items.filter((item) => !item.undone && !isTicked(item)).map(({ key }) => key);
  const nothingTicked = total === files.length && !listed.some((item) => !item.undone && isTicked(item));
  const later = isReversal(row.decided) ? 0 : (row.laterChanges ?? 0);

  function tick(chosen: Item[], ticked: boolean): void {
    setChoices(new Map([...choices, ...chosen.map((item) => [item.key, { item, ticked }] as const)]));
  }

  const cautions = <Cautions label="What Undo leaves as it is" sentences={caveats} />;
  if (listed.length === 0) return cautions;
  return (
    <div class="changes stack" role="group" aria-labelledby={heading}>
      <h3 id={heading}>{changedSummary(undo.changes)} while this ran</h3>
      <ul class="files">
        {items.map((item) => (
          <ChangedItem
            key={item.key}
            commandId={id}
            item={item}
            tickBox={done ? undefined : { ticked: isTicked(item), disabled: working, set: (to) => tick([item], to) }}
          />
        ))}
      </ul>
      {total > files.length && <p class="muted small">Only the first are listed. The others go back too.</p>}
      {cautions}
      {!done && <p class="muted small">{NEVER_COVERED}</p>}
      {obstacles.length > 0 && (
        <Refusal
          obstacles={obstacles}
          unticked={obstacles.every(({ key }) => skip.includes(key))}
          onUntick={() => tick(obstacles, false)}
        />
      )}
      {undo.state === "ready" && <Problem text={undo.error} />}
      <div class="buttons">
        {!done && (
          <Button icon={words.icon} inert={working || nothingTicked} intent={{ type: "undo", id, skip }}>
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
        <span class="muted small sentence" role="status">
          {done ? undoStatusOf(row) : skip.length > 0 && `Leaves ${skip.length.toLocaleString("en")} unticked alone`}
        </span>
      </div>
    </div>
  );
}

interface RefusalProps {
  obstacles: Obstacle[];
  unticked: boolean;
  onUntick: () => void;
}

function Refusal({ obstacles, unticked, onUntick }: RefusalProps): JSX.Element {
  const one = obstacles.length === 1;
  return (
    <div class="box warning stack">
      <div role="alert">
        <p>Nothing was changed, because {one ? "this is" : "these are"} in the way:</p>
        <ul>
          {obstacles.map(({ name, why }) => (
            <li>
              <strong class="literal">
                <Untrusted text={name} />
              </strong>
              : <Untrusted text={why} />
            </li>
          ))}
        </ul>
      </div>
      <Button inert={unticked} onClick={onUntick}>
        {one ? "Untick this file" : "Untick these files"}
      </Button>
    </div>
  );
}

const LETTERS = { added: "A", changed: "M", removed: "D" };

/** An obstacle need not be among the listed files, and then only its key and name are known. */
type Item = Pick<ChangedFile, "key" | "name"> & Partial<ChangedFile & ChangedRepository>;

interface ItemProps {
  commandId: string;
  item: Item;
  /** Absent once the whole command is undone. */
  tickBox?: { ticked: boolean; disabled: boolean; set: (ticked: boolean) => void };
}

function ChangedItem({ commandId, item, tickBox }: ItemProps): JSX.Element {
  const { key, name, change, diffable, doubt, undone, details = [] } = item;
  const remarks = doubt && !undone ? [...details, doubt] : details;
  return (
    <li>
      {tickBox &&
        (undone ? (
          <Icon name="discard" label="Taken back" />
        ) : (
          <input
            type="checkbox"
            aria-label={showInvisible(name)}
            checked={tickBox.ticked}
            disabled={tickBox.disabled}
            onChange={(event) => tickBox.set(event.currentTarget.checked)}
          />
        ))}
      <div class="file">
        <div class="literal">
          {diffable ? (
            <Button look="link" title="Show the changes" intent={{ type: "diff", id: commandId, key }}>
              <Untrusted text={name} />
            </Button>
          ) : (
            <Untrusted text={name} />
          )}
        </div>
        {remarks.map((remark) => (
          <p class="muted small">
            <Untrusted text={remark} />
          </p>
        ))}
      </div>
      {item.details && <Icon name="git-branch" />}
      {change && (
        <span class={`letter ${change}`} role="img" aria-label={change} title={change}>
          {LETTERS[change]}
        </span>
      )}
    </li>
  );
}
