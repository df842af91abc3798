// The finished commands: searching them, and folding the reads.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { FinishedRow, PanelState } from "../protocol/panel";
import { Button, Icon, Section } from "./controls";
import { useHost } from "./host";
import { isQuietRead, outcomeOf } from "./outcome";
import { Row } from "./row";
import { Untrusted } from "./untrusted";
import { clip, count } from "./wording";

type Flags = ReadonlyMap<string, boolean>;

/** Neighbouring reads make one run. Every other row is a run by itself. */
function runsOf(rows: FinishedRow[]): FinishedRow[][] {
  const runs: FinishedRow[][] = [];
  for (const row of rows) {
    const run = runs.at(-1);
    if (run && isQuietRead(row) && isQuietRead(run[0]!)) run.push(row);
    else runs.push([row]);
  }
  return runs;
}

const idOf = (row: FinishedRow): string => row.decided.id;
const withFlag = (flags: Flags, rows: FinishedRow[], value: boolean): Flags =>
  new Map([...flags, ...rows.map((row) => [idOf(row), value] as const)]);

export function History({ history: { rows, query, matches, total } }: Pick<PanelState, "history">): JSX.Element {
  const { post } = useHost();
  // The field is its own master: the query that comes back is behind the typing.
  const [typed, setTyped] = useState(query);
  const [opened, setOpened] = useState<Flags>(new Map());
  // By row, since a run gains and loses rows at both ends.
  const [unfolded, setUnfolded] = useState<Flags>(new Map());

  function search(text: string): void {
    setTyped(text);
    post({ type: "search", query: text });
  }

  function drawRow(row: FinishedRow, folded: boolean): JSX.Element {
    const open = opened.get(idOf(row)) ?? outcomeOf(row).tone === "bad";
    const toggle = (): void => {
      setOpened(withFlag(opened, [row], !open));
      // The next read must not fold away the one that is being looked at.
      if (!folded) setUnfolded(withFlag(unfolded, [row], !open));
    };
    return <Row key={idOf(row)} row={row} open={open} folded={folded} onToggle={toggle} />;
  }

  // The list is flat, so that a row keeps its element, and the keyboard, when it joins a run.
  const items = (query ? rows.map((row) => [row]) : runsOf(rows)).flatMap((run) => {
    if (run.length === 1) return run.map((row) => drawRow(row, false));
    const open = run.some((row) => unfolded.get(idOf(row)));
    const toggle = (): void => setUnfolded(withFlag(unfolded, run, !open));
    const fold = <Fold key={`fold ${idOf(run.at(-1)!)}`} run={run} open={open} onToggle={toggle} />;
    return open ? [fold, ...run.map((row) => drawRow(row, true))] : [fold];
  });

  const clear = (
    <Button
      look="quiet"
      icon="clear-all"
      title="Clear history"
      aria-label="Clear history"
      onClick={() => post({ type: "clearHistory" })}
    />
  );
  return (
    <Section title="History" action={clear}>
      <div class="search">
        <input
          type="search"
          aria-label="Search history"
          placeholder={`Search ${count(total, "command")}`}
          spellcheck={false}
          value={typed}
          onInput={(event) => search(event.currentTarget.value)}
        />
        <p class="muted small" role="status">
          {query && (matches ? `${matches.toLocaleString("en")} of ${count(total, "command")}` : "No command matches.")}
        </p>
      </div>
      <ul class="rows" onKeyDown={moveBetweenRows}>
        {items}
      </ul>
      {rows.length < matches && (
        <div class="more">
          <Button onClick={() => post({ type: "moreHistory" })}>Show more</Button>
        </div>
      )}
    </Section>
  );
}

function Fold({ run, open, onToggle }: { run: FinishedRow[]; open: boolean; onToggle: () => void }): JSX.Element {
  const commands = run.slice(0, 8).map(({ decided }) => clip(decided.command, 40));
  return (
    <li class="row fold">
      <button type="button" class="row-head" aria-expanded={open} onClick={onToggle}>
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        <span class="row-title">
          {count(run.length, "read")}
          {!open && (
            <code class="muted" aria-hidden>
              <Untrusted text={commands.join(" · ")} />
            </code>
          )}
        </span>
      </button>
    </li>
  );
}

/** The keys of VS Code's own lists. */
function moveBetweenRows(event: JSX.TargetedKeyboardEvent<HTMLElement>): void {
  const heads = [...event.currentTarget.querySelectorAll<HTMLElement>(".row-head")];
  const at = heads.indexOf(event.target as HTMLElement);
  const head = heads[at];
  if (!head || event.ctrlKey || event.metaKey || event.altKey) return;
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: heads.length - 1 }[event.key];
  if (to !== undefined) heads[to]?.focus();
  else if (event.key === (head.ariaExpanded === "true" ? "ArrowLeft" : "ArrowRight")) head.click();
  else return;
  event.preventDefault();
}
