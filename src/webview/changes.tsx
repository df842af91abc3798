// The files that changed while a command ran, and its Undo.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { ChangedFile, Obstacle } from "../protocol/changes";
import type { Decided } from "../protocol/events";
import type { UndoState } from "../protocol/panel";
import { Button, Icon } from "./controls";
import { useHost } from "./host";
import { useId } from "./id";
import { spell, Untrusted } from "./untrusted";
import { count } from "./wording";

const NEVER_COVERED =
  "Never covered: ignored folders, very large files, anything outside the workspace, git’s own state, " +
  "owners, times, hard links and a job’s later writes.";
const LETTERS = { added: "A", changed: "M", removed: "D" };
const WORDS = {
  undo: { icon: "discard", verb: "Undo", working: "Undoing…", undone: "Undone" },
  redo: { icon: "redo", verb: "Redo", working: "Redoing…", undone: "Redone" },
};

/** An obstacle need not be among the listed files, and then only its key and name are known. */
type Entry = Pick<ChangedFile, "key" | "name"> & Partial<ChangedFile>;

interface Props {
  decided: Decided;
  undo: Extract<UndoState, { changes: unknown }>;
}

export function Changes({ decided: { id, kind }, undo }: Props): JSX.Element {
  const { post } = useHost();
  const heading = useId();
  // A choice keeps its file: one that was unticked as an obstacle is not among the next attempt's obstacles.
  const [choices, setChoices] = useState(new Map<string, { file: Entry; ticked: boolean }>());
  const { files, total, caveats } = undo.changes;
  const obstacles = undo.state === "ready" ? undo.obstacles : [];
  const words = WORDS[kind === "undo" ? "redo" : "undo"];

  const doubtsFirst = files.toSorted((a, b) => Number(!a.doubt) - Number(!b.doubt));
  const known: Entry[] = [...obstacles, ...[...choices.values()].map(({ file }) => file)];
  const listed = new Set(files.map(({ key }) => key));
  const others = new Map(known.filter(({ key }) => !listed.has(key)).map((file) => [file.key, file]));
  const entries: Entry[] = [...others.values(), ...doubtsFirst];
  const isTicked = (file: Entry): boolean => choices.get(file.key)?.ticked ?? !file.doubt;
  const skip = entries.filter((file) => !isTicked(file)).map(({ key }) => key);
  const nothingTicked = total === files.length && !files.some(isTicked);

  function tick(chosen: Entry[], ticked: boolean): void {
    setChoices(new Map([...choices, ...chosen.map((file) => [file.key, { file, ticked }] as const)]));
  }

  if (total === 0) return <Caveats caveats={caveats} />;
  return (
    <div class="changes stack" role="group" aria-labelledby={heading}>
      <h3 id={heading}>{count(total, "file")} changed while this ran</h3>
      <ul class="files">
        {entries.map((file) => (
          <li key={file.key}>
            {undo.state !== "undone" && (
              <input
                type="checkbox"
                aria-label={spell(file.name)}
                checked={isTicked(file)}
                disabled={undo.state === "working"}
                onChange={(event) => tick([file], event.currentTarget.checked)}
              />
            )}
            <File id={id} file={file} />
          </li>
        ))}
      </ul>
      {total > files.length && <p class="muted small">Only the first are listed. The others go back too.</p>}
      <Caveats caveats={caveats} />
      {undo.state !== "undone" && <p class="muted small">{NEVER_COVERED}</p>}
      {obstacles.length > 0 && (
        <Refusal
          obstacles={obstacles}
          cleared={obstacles.every(({ key }) => skip.includes(key))}
          onUntick={() => tick(obstacles, false)}
        />
      )}
      {undo.state === "ready" && undo.error && (
        <p class="box error" role="alert">
          <Untrusted text={undo.error} />
        </p>
      )}
      <div class="buttons">
        {undo.state !== "undone" && (
          <Button
            icon={words.icon}
            inert={undo.state === "working" || nothingTicked}
            onClick={() => post({ type: "undo", id, skip })}
          >
            {undo.state === "working" ? words.working : words.verb}
          </Button>
        )}
        <span class="muted small" role="status">
          {undo.state === "undone" ? words.undone : skip.length > 0 && `Leaves ${count(skip.length, "file")} alone`}
        </span>
      </div>
    </div>
  );
}

function Caveats({ caveats }: { caveats: string[] }): JSX.Element {
  return (
    <>
      {caveats.map((caveat) => (
        <p class="with-icon caution small">
          <Icon name="warning" />
          <span>
            <Untrusted text={caveat} />
          </span>
        </p>
      ))}
    </>
  );
}

function File({ id, file: { key, name, change, diffable, doubt } }: { id: string; file: Entry }): JSX.Element {
  const { post } = useHost();
  return (
    <>
      <div class="file">
        <div class="literal">
          {diffable ? (
            <Button look="link" title="Show the changes" onClick={() => post({ type: "diff", id, key })}>
              <Untrusted text={name} />
            </Button>
          ) : (
            <Untrusted text={name} />
          )}
        </div>
        {doubt && (
          <p class="muted small">
            <Untrusted text={doubt} />
          </p>
        )}
      </div>
      {change && (
        <span class={`letter ${change}`} role="img" aria-label={change} title={change}>
          {LETTERS[change]}
        </span>
      )}
    </>
  );
}

interface RefusalProps {
  obstacles: Obstacle[];
  cleared: boolean;
  onUntick: () => void;
}

function Refusal({ obstacles, cleared, onUntick }: RefusalProps): JSX.Element {
  const one = obstacles.length === 1;
  return (
    <div class="box warning stack">
      <div role="alert">
        <p>
          Nothing was changed. {count(obstacles.length, "file")} {one ? "is" : "are"} in the way:
        </p>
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
      <Button inert={cleared} onClick={onUntick}>
        {one ? "Untick this file" : "Untick these files"}
      </Button>
    </div>
  );
}
