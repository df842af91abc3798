// One finished command in the history.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Answered, Decided } from "../protocol/events";
import type { FinishedRow } from "../protocol/panel";
import { decidedBy, isReversal, placeOf, statusOf } from "../protocol/row-status";
import { Changes } from "./changes";
import { Command } from "./command";
import { Button, Cautions, Description, Icon, Origin, ToolButton, useExtensionHost } from "./controls";
import { count, duration, sentence, timeOfDay, truncate } from "./format";
import { SCOPES } from "./permissions";
import { Rewind, RewindButton } from "./rewind";
import { ruleInWords } from "./rule-words";
import { changedSummary, undoStatusOf } from "./undo-words";
import { Code, Message, Untrusted } from "./untrusted";

/** An open row's heading wraps, and holds a command up to this long. A longer one gets a box of its own. */
const HEADING_LENGTH = 160;

interface Props {
  row: FinishedRow;
  open: boolean;
  folded: boolean;
  /** The history has rows of several clients, so the row says which it is for. */
  namesClient: boolean;
  onToggle: () => void;
  /** Called when the user clicks or tabs into the details of an open row. */
  onUse: () => void;
}

export function Row({ row, open, folded, namesClient, onToggle, onUse }: Props): JSX.Element {
  const { decided, ended } = row;
  const { icon, tone, label } = statusOf(row);
  const reversal = isReversal(decided);
  const isEdits = decided.kind === "edits";
  const reversed = reversal && decided.verdict === "allow" && tone !== "bad";
  const facts = unusualFacts(row, open, namesClient);
  // A row that the user opens comes into view, or the only Undo in sight could be another row's.
  const element = useRef<HTMLLIElement>(null);
  useLayoutEffect(() => {
    if (open && element.current?.matches(":focus-within")) element.current.scrollIntoView({ block: "nearest" });
  }, [open]);
  return (
    <li ref={element} class={`row${open ? " open" : ""}${folded ? " folded" : ""}`} tabIndex={-1}>
      <button type="button" class={`row-head ${tone}`} aria-expanded={open} onClick={onToggle}>
        <Icon name={icon} label={label} />
        <span class={`row-title${fitsHeading(decided.command) ? " whole" : ""}`}>
          {reversed && <span aria-hidden>{label} </span>}
          {reversal &&
            !reversed &&
            (decided.rewind ? "Rewind to before " : decided.kind === "undo" ? "Undo of " : "Redo of ")}
          {isEdits ? decided.command : <Code text={truncate(decided.command, HEADING_LENGTH)} />}
        </span>
        {ended && <span class="time">{duration(ended.durationMs)}</span>}
      </button>
      {facts.length > 0 && (
        <p class="facts">
          {facts.map((fact) => (
            <span>{fact}</span>
          ))}
        </p>
      )}
      {open && <Details row={row} onUse={onUse} />}
    </li>
  );
}

const fitsHeading = (command: string): boolean => command.length <= HEADING_LENGTH && !command.includes("\n");

/** What sets the row apart from a command that ran unasked, succeeded and changed nothing. The most important is first. */
function unusualFacts(row: FinishedRow, open: boolean, namesClient: boolean): ComponentChildren[] {
  const { decided, answers = [], jobs = [] } = row;
  const { id, kind, by, verdict, rule, job, client } = decided;
  const { tone, label } = statusOf(row);
  const isCommand = kind === "command" || kind === "script";
  const askedAbout = [...new Set(answers.flatMap(({ permissions }) => permissions.map(({ value }) => value)))];
  const facts = [
    verdict === "allow" && (tone === "bad" || (tone === "neutral" && isCommand)) && label,
    kind === "input" && ["into ", job ? <Code text={truncate(job, 40)} /> : "a job"],
    open ? undoStatusOf(row) : undoHint(row),
    decided.leftSandbox && placeOf(decided),
    kind !== "edits" &&
      !(isReversal(decided) && verdict === "allow") &&
      !ranUnasked(decided) && [
        decidedBy(decided).replace(/^\w/, (first) => first.toLowerCase()),
        rule && " ",
        rule && (
          <Button look="link" title="Show the rule" intent={{ type: "showRule", id }}>
            <Untrusted text={truncate(ruleInWords(rule.pattern).text, 40)} />
          </Button>
        ),
      ],
    by !== "user" &&
      askedAbout.length > 0 && [
        "asked about ",
        askedAbout.length > 1 ? count(askedAbout.length, "host") : <Untrusted text={truncate(askedAbout.join(), 60)} />,
      ],
    !open && namesClient && client && ["for ", <Untrusted text={truncate(client, 60)} />],
    ...jobs.map((one) => ["beside ", <Code text={truncate(one, 40)} />]),
  ];
  return facts.filter(Boolean);
}

const ranUnasked = ({ verdict, by }: Decided): boolean => verdict === "allow" && (by === "read" || by === "unlisted");

function undoHint(row: FinishedRow): string | undefined {
  const { undo } = row;
  if (undo.state === "none") return undefined;
  if (undo.state === "unavailable" || (undo.changes.total === 0 && !undo.changes.repositories)) return "no undo";
  return undoStatusOf(row) ?? changedSummary(undo.changes);
}

function Details({ row, onUse }: Pick<Props, "row" | "onUse">): JSX.Element {
  const { now } = useExtensionHost();
  const { decided, ended, undo } = row;
  const { id } = decided;
  const ran = decided.verdict === "allow" && !isReversal(decided);
  // The line under the row's heading leaves these out.
  const usual = [ranUnasked(decided) && decidedBy(decided), decided.sandbox && placeOf(decided)];
  return (
    <div class="details stack" onPointerDown={onUse} onFocusIn={onUse}>
      {!fitsHeading(decided.command) && <Command label="Command" text={decided.command} />}
      {decided.verdict === "deny" && decided.by !== "rule" && (
        <Why label={decided.by === "user" ? "Your note" : "Why"} text={decided.why} />
      )}
      {row.answers?.map((answer) => (
        <PermissionAnswer answer={answer} />
      ))}
      <Why label="Why it ended" text={ended?.why} />
      <Description text={decided.description} />
      {ended?.output.trim() && (
        <div class="code output" role="group" aria-label="Output" tabIndex={0}>
          <div>
            <Untrusted block text={ended.output.trimEnd()} />
          </div>
        </div>
      )}
      <Cautions label="Warnings" sentences={ended?.warnings?.map(sentence)} />
      {undo.state === "unavailable" && <Why label="No undo" text={undo.why} />}
      {"changes" in undo ? (
        <Changes row={row} undo={undo}>
          <RewindButton row={row} />
        </Changes>
      ) : (
        row.canRewind && (
          <div class="buttons">
            <RewindButton row={row} />
          </div>
        )
      )}
      {row.rewind && <Rewind id={id} rewind={row.rewind} />}
      <Origin {...decided} place={usual.filter(Boolean).join(" ")} time={timeOfDay(decided.at, now())} />
      {decided.kind !== "edits" && (
        <div class="tools">
          <ToolButton type="copy" id={id} />
          {ran && decided.kind !== "input" && <ToolButton type="openOutput" id={id} />}
          {decided.lift && <ToolButton type="askNextTime" id={id} />}
        </div>
      )}
    </div>
  );
}

function PermissionAnswer({ answer: { verdict, permissions, scope, note } }: { answer: Answered }): JSX.Element {
  const where = verdict === "deny" ? "" : scope ? SCOPES[scope].suffix || " in this workspace" : " once";
  return (
    <>
      <p>
        {verdict === "allow" ? "You allowed " : "You denied "}
        <Code text={truncate(permissions.map(({ value }) => value).join(", "), 400)} />
        {where}.
      </p>
      <Why label="Your note" text={note} />
    </>
  );
}

function Why({ label, text }: { label: string; text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <p>
      <span class="muted">{label}: </span>
      <Message text={truncate(text, 2000)} />
    </p>
  );
}
