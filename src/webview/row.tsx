// One finished command in the history.
import type { JSX } from "preact";
import type { Answered } from "../protocol/events";
import type { FinishedRow } from "../protocol/panel";
import { Changes } from "./changes";
import { Command } from "./command";
import { Button, Cautions, Description, Icon, Origin, ToolButton, useExtensionHost } from "./controls";
import { duration, timeOfDay, truncate } from "./format";
import { SCOPES } from "./permissions";
import { Rewind, RewindButton } from "./rewind";
import { changedSummary, decidedBy, isReversal, statusOf, undoStatusOf } from "./row-status";
import { Code, Untrusted } from "./untrusted";

/** An open row's heading wraps, and holds a command up to this long. A longer one gets a box of its own. */
const HEADING_LENGTH = 160;

interface Props {
  row: FinishedRow;
  open: boolean;
  folded: boolean;
  onToggle: () => void;
  /** Called when the user clicks or tabs into the details of an open row. */
  onUse: () => void;
}

export function Row({ row, open, folded, onToggle, onUse }: Props): JSX.Element {
  const { decided, ended } = row;
  const { icon, tone, label } = statusOf(row);
  const reversal = isReversal(decided);
  const isEdits = decided.kind === "edits";
  const showsStatus = decided.verdict === "allow" && (tone === "bad" || (tone === "neutral" && !reversal && !isEdits));
  const reversed = reversal && decided.verdict === "allow" && tone !== "bad";
  const hint = undoHint(row);
  return (
    <li class={`row${open ? " open" : ""}${folded ? " folded" : ""}`} tabIndex={-1}>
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
      <p class="facts">
        {showsStatus && <span>{label}</span>}
        {!isEdits && (
          <span>
            <Untrusted text={decidedBy(row)} />{" "}
            {decided.rule && (
              <Button look="link" title="Show the rule" intent={{ type: "showRule", id: decided.id }}>
                <Untrusted text={truncate(decided.rule.pattern, 80)} />
              </Button>
            )}
          </span>
        )}
        {decided.sandbox && <span>in the sandbox</span>}
        {decided.leftSandbox && <span>outside the sandbox</span>}
        {decided.client && (
          <span title="Client, by its own name">
            for <Untrusted text={truncate(decided.client, 60)} />
          </span>
        )}
        {hint && <span>{hint}</span>}
        {row.jobs?.map((job) => (
          <span>
            beside <Code text={truncate(job, 40)} />
          </span>
        ))}
      </p>
      {open && <Details row={row} onUse={onUse} />}
    </li>
  );
}

const fitsHeading = (command: string): boolean => command.length <= HEADING_LENGTH && !command.includes("\n");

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
  return (
    <div class="details stack" onPointerDown={onUse} onFocusIn={onUse}>
      {!fitsHeading(decided.command) && <Command label="Command" text={decided.command} />}
      {decided.verdict === "deny" && <Why label={decided.by === "user" ? "Your note" : "Why"} text={decided.why} />}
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
      <Cautions label="Warnings" sentences={ended?.warnings} />
      <Origin cwd={decided.cwd} chat={decided.chat} time={timeOfDay(decided.at, now())} />
      {decided.kind !== "edits" && (
        <div class="tools">
          <ToolButton type="copy" id={id} />
          {ran && decided.kind !== "input" && <ToolButton type="openOutput" id={id} />}
          {decided.lift && <ToolButton type="askNextTime" id={id} />}
        </div>
      )}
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
      <Untrusted text={truncate(text, 2000)} />
    </p>
  );
}
