// A list of changed files and repositories, each with its tick box, and what refused taking them back.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, ChangedRepository, Changes, Obstacle } from "../protocol/undo";
import { Button, Icon } from "./controls";
import { count } from "./format";
import { showInvisible, Untrusted } from "./untrusted";

interface Ticks {
  items: Item[];
  /** The keys of the unticked items. */
  skip: string[];
  isNothingTicked: boolean;
  isTicked(item: Item): boolean;
  set(items: Item[], ticked: boolean): void;
}

export function useTicks({ files, total, repositories = [] }: Changes, obstacles: Obstacle[]): Ticks {
  // A choice holds its item, because an obstacle that the user unticked is not among the next attempt's obstacles.
  const [choices, setChoices] = useState(new Map<string, { item: Item; ticked: boolean }>());
  const listed: Item[] = [...repositories, ...files.toSorted((a, b) => Number(!a.doubt) - Number(!b.doubt))];
  const listedKeys = new Set(listed.map(({ key }) => key));
  const mentioned: Item[] = [...obstacles, ...[...choices.values()].map(({ item }) => item)];
  const unlisted = new Map(mentioned.filter(({ key }) => !listedKeys.has(key)).map((item) => [item.key, item]));
  const items = [...unlisted.values(), ...listed];
  const isTicked = (item: Item): boolean => choices.get(item.key)?.ticked ?? !item.doubt;
  return {
    items,
    skip: items.filter((item) => !item.undone && !isTicked(item)).map(({ key }) => key),
    isNothingTicked: total === files.length && !listed.some((item) => !item.undone && isTicked(item)),
    isTicked,
    set: (chosen, ticked) =>
      setChoices(new Map([...choices, ...chosen.map((item) => [item.key, { item, ticked }] as const)])),
  };
}

const FIRST_ITEMS = 6;

interface ListProps extends Pick<ItemProps, "diff"> {
  changes: Changes;
  ticks: Ticks;
  tickBoxes: "enabled" | "disabled" | "none";
}

export function ChangedItems({ changes, ticks, tickBoxes, diff }: ListProps): JSX.Element {
  const tickBoxOf = (item: Item): ItemProps["tickBox"] =>
    tickBoxes === "none"
      ? undefined
      : { ticked: ticks.isTicked(item), disabled: tickBoxes === "disabled", set: (to) => ticks.set([item], to) };
  const [showsAll, setShowsAll] = useState(false);
  // A link that stands for one more item would take the room of that item.
  const shown = showsAll || ticks.items.length <= FIRST_ITEMS + 1 ? ticks.items : ticks.items.slice(0, FIRST_ITEMS);
  const unlisted = changes.total - changes.files.length;
  const more = ticks.items.length - shown.length;
  return (
    <>
      <ul class="files">
        {shown.map((item) => (
          <ChangedItem key={item.key} diff={diff} item={item} tickBox={tickBoxOf(item)} />
        ))}
      </ul>
      {more > 0 ? (
        <Button look="link" icon="chevron-down" onClick={() => setShowsAll(true)}>
          {count(more + unlisted, "more file")}
        </Button>
      ) : (
        unlisted > 0 && <p class="muted small">And {count(unlisted, "more file")}. What is not listed goes back too.</p>
      )}
    </>
  );
}

/** `laterWork` is said if Rewind would get past all the obstacles. */
export function Refusal({
  obstacles,
  ticks,
  laterWork,
}: {
  obstacles: Obstacle[];
  ticks: Ticks;
  laterWork?: string;
}): JSX.Element | null {
  if (obstacles.length === 0) return null;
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
        {laterWork && obstacles.every(({ isLaterWork }) => isLaterWork) && <p>{laterWork}</p>}
      </div>
      <Button
        inert={obstacles.every(({ key }) => ticks.skip.includes(key))}
        onClick={() => ticks.set(obstacles, false)}
      >
        {one ? "Untick this file" : "Untick these files"}
      </Button>
    </div>
  );
}

const LETTERS = { added: "A", changed: "M", removed: "D" };
/** Rewind's list says what will happen, where the same letters would mean the opposite of those in the row above it. */
const REWIND_VERBS = { added: "restore", changed: "revert", removed: "delete" };

/** An obstacle need not be among the listed files, and then only its key and name are known. */
type Item = Pick<ChangedFile, "key" | "name"> & Partial<ChangedFile & ChangedRepository>;

interface ItemProps {
  /** What a click on a file's name posts, less its key. */
  diff: { id: string; upToNow?: boolean };
  item: Item;
  /** Absent once the whole command is undone. */
  tickBox?: { ticked: boolean; disabled: boolean; set: (ticked: boolean) => void };
}

function ChangedItem({ diff, item, tickBox }: ItemProps): JSX.Element {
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
            <Button look="link" title="Show the changes" intent={{ type: "diff", ...diff, key }}>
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
      {change && diff.upToNow && <span class="muted small verb">{REWIND_VERBS[change]}</span>}
      {change && !diff.upToNow && (
        <span class={`letter ${change}`} role="img" aria-label={change} title={change}>
          {LETTERS[change]}
        </span>
      )}
    </li>
  );
}
