// The finished commands: searching them, folding the reads, and the chats that have changes to review.
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { ChatChanges, FinishedRow, PanelState } from "../protocol/panel";
import { isReversal, statusOf } from "../protocol/row-status";
import { Button, Cautions, Icon, Section, useExtensionHost, useId } from "./controls";
import { count, firstSentences, truncate } from "./format";
import { Row } from "./row";
import { Untrusted } from "./untrusted";

/** A flag for each row that the user has set one on, by its id. */
type Flags = ReadonlyMap<string, boolean>;

function isUnaskedRead(row: FinishedRow): boolean {
  const { decided, answers, ended } = row;
  return (
    decided.readOnly && decided.by !== "user" && !answers && !ended?.warnings?.length && statusOf(row).tone === "good"
  );
}

/** Neighbouring reads make one group, which is folded. Every other row is a group by itself, as is the latest. */
function groupsOf(rows: FinishedRow[]): FinishedRow[][] {
  const groups: FinishedRow[][] = [];
  for (const row of rows) {
    const group = groups.at(-1);
    if (group && group[0] !== rows[0] && isUnaskedRead(row) && isUnaskedRead(group[0]!)) group.push(row);
    else groups.push([row]);
  }
  return groups;
}

/** The latest command shows its output until the next one finishes, or for good once the user has clicked in it. */
function startsOpen(row: FinishedRow, latest: boolean): boolean {
  const { output = "", warnings = [] } = row.ended ?? {};
  const hasCaveats = isReversal(row.decided) && "changes" in row.undo && row.undo.changes.caveats.length > 0;
  return (
    statusOf(row).tone === "bad" || warnings.length > 0 || (latest && hasCaveats) || (latest && output.trim() !== "")
  );
}

const idOf = (row: FinishedRow): string => row.decided.id;
const withFlag = (flags: Flags, rows: FinishedRow[], value: boolean): Flags =>
  new Map([...flags, ...rows.map((row) => [idOf(row), value] as const)]);

export function History({ history }: Pick<PanelState, "history">): JSX.Element {
  const { rows, query, matches, total, chats = [], leftOut } = history;
  const { post } = useExtensionHost();
  // The field keeps its own text, because the query in the state lags behind the typing.
  const [typed, setTyped] = useState(query);
  // The extension ends a search itself when the history is cleared.
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const isTyping = document.hasFocus() && document.activeElement === field.current;
    if (!query && !isTyping) setTyped("");
  }, [query]);
  const [opened, setOpened] = useState<Flags>(new Map());
  // Kept for each row, because a group gains and loses rows at both ends.
  const [unfolded, setUnfolded] = useState<Flags>(new Map());

  const clients = new Set(rows.flatMap(({ decided }) => (decided.chat ? [decided.client] : [])));

  function search(text: string): void {
    setTyped(text);
    post({ type: "search", query: text });
  }

  function drawRow(row: FinishedRow, folded: boolean): JSX.Element {
    const open = opened.get(idOf(row)) ?? startsOpen(row, !query && !folded && row === rows[0]);
    const setOpen = (value: boolean): void => {
      setOpened(withFlag(opened, [row], value));
      // The next read must not fold away the one that is being looked at.
      if (!folded) setUnfolded(withFlag(unfolded, [row], value));
    };
    return (
      <Row
        key={idOf(row)}
        row={row}
        open={open}
        folded={folded}
        namesClient={clients.size > 1}
        onToggle={() => setOpen(!open)}
        onUse={() => setOpen(true)}
      />
    );
  }

  // The list is flat, so that a row keeps its element, and the keyboard, when it joins a group.
  const items = (query ? rows.map((row) => [row]) : groupsOf(rows)).flatMap((group) => {
    if (group.length === 1) return group.map((row) => drawRow(row, false));
    const open = group.some((row) => unfolded.get(idOf(row)));
    const toggle = (): void => setUnfolded(withFlag(unfolded, group, !open));
    const fold = <Fold key={`fold ${idOf(group.at(-1)!)}`} group={group} open={open} onToggle={toggle} />;
    return open ? [fold, ...group.map((row) => drawRow(row, true))] : [fold];
  });

  const clear = (
    <Button
      look="quiet"
      icon="clear-all"
      title="Clear history"
      aria-label="Clear history"
      intent={{ type: "clearHistory" }}
    />
  );
  return (
    <Section title="History" action={clear}>
      {chats.length > 0 && <ChatsToReview chats={chats} />}
      {leftOut && <LeftOutPaths {...leftOut} />}
      <div class="search">
        <input
          ref={field}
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
          <Button intent={{ type: "moreHistory" }}>Show more</Button>
        </div>
      )}
    </Section>
  );
}

function Fold({ group, open, onToggle }: { group: FinishedRow[]; open: boolean; onToggle: () => void }): JSX.Element {
  const commands = group.slice(0, 8).map(({ decided }) => truncate(decided.command, 40));
  return (
    <li class="row fold">
      <button type="button" class="row-head" aria-expanded={open} onClick={onToggle}>
        <Icon name={open ? "chevron-down" : "chevron-right"} />
        <span class="row-title">
          {count(group.length, "read")}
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

/** The arrow keys, Home and End work as in VS Code's own lists. */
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

function LeftOutPaths({ paths, total }: NonNullable<PanelState["history"]["leftOut"]>): JSX.Element {
  const [open, setOpen] = useState(false);
  const sentences = firstSentences(
    paths.map(({ name, why }) => `${name} ${why}.`),
    total,
  );
  return (
    <div class="left-out stack">
      <Button
        look="link"
        icon={open ? "chevron-down" : "chevron-right"}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        Undo leaves out {total === 1 ? "1 file or folder" : `${total.toLocaleString("en")} files or folders`}
      </Button>
      {open && <Cautions label="What Undo leaves out" sentences={sentences} />}
    </div>
  );
}

const FIRST_CHATS = 2;

function ChatsToReview({ chats }: { chats: ChatChanges[] }): JSX.Element {
  const [all, setAll] = useState(false);
  const shown = all ? chats : chats.slice(0, FIRST_CHATS);
  return (
    <ul class="chats" aria-label="Chats that changed files">
      {shown.map((chat) => (
        <Chat key={chat.chat} chat={chat} />
      ))}
      {shown.length < chats.length && (
        <li>
          <Button look="link" onClick={() => setAll(true)}>
            {count(chats.length - shown.length, "more chat")}
          </Button>
        </li>
      )}
    </ul>
  );
}

function Chat({ chat: { id, chat, client, commands } }: { chat: ChatChanges }): JSX.Element {
  const name = useId();
  return (
    <li class="tools">
      <span id={name} title={`${count(commands, "command")} changed files`}>
        <Untrusted text={client ? `${chat} · ${truncate(client, 60)}` : chat} />
      </span>
      <Button look="quiet" icon="diff-multiple" aria-describedby={name} intent={{ type: "review", id }}>
        Review changes
      </Button>
    </li>
  );
}
