// One finished command in the history.
import type { JSX } from "preact";
import type { FinishedRow } from "../protocol/panel";
import { Changes } from "./changes";
import { Command } from "./command";
import { Button, Icon, Origin } from "./controls";
import { Description } from "./description";
import { useHost } from "./host";
import { deciderOf, isReversal, outcomeOf } from "./outcome";
import { Untrusted } from "./untrusted";
import { clip, count, duration, moment } from "./wording";

/** An open row's heading wraps, and holds a command up to this long. A longer one gets a box of its own. */
const HEADING_LENGTH = 160;

interface Props {
  row: FinishedRow;
  open: boolean;
  folded: boolean;
  onToggle: () => void;
}

export function Row({ row, open, folded, onToggle }: Props): JSX.Element {
  const { post } = useHost();
  const { decided, ended } = row;
  const { icon, tone, label } = outcomeOf(row);
  const reversal = isReversal(decided);
  const saysOutcome = decided.verdict === "allow" && (tone === "bad" || (tone === "neutral" && !reversal));
  const hint = undoHint(row);
  return (
    <li class={`row${open ? " open" : ""}${folded ? " folded" : ""}`} tabIndex={-1}>
      <button type="button" class={`row-head ${tone}`} aria-expanded={open} onClick={onToggle}>
        <Icon name={icon} label={label} />
        <span class={`row-title${fitsHeading(decided.command) ? " whole" : ""}`}>
          {reversal && tone !== "bad" && <span aria-hidden>{label} </span>}
          <code>
            <Untrusted text={clip(decided.command, HEADING_LENGTH)} />
          </code>
        </span>
        {ended && <span class="time">{duration(ended.durationMs)}</span>}
      </button>
      <p class="facts">
        {saysOutcome && <span>{label}</span>}
        <span>
          {deciderOf(decided)}{" "}
          {decided.rule && (
            <Button look="link" title="Show the rule" onClick={() => post({ type: "showRule", id: decided.id })}>
              <Untrusted text={clip(decided.rule.pattern, 80)} />
            </Button>
          )}
        </span>
        {hint && <span>{hint}</span>}
      </p>
      {open && <Details row={row} />}
    </li>
  );
}

const fitsHeading = (command: string): boolean => command.length <= HEADING_LENGTH && !command.includes("\n");

function undoHint({ decided, undo }: FinishedRow): string | undefined {
  if (undo.state === "none") return undefined;
  if (undo.state === "unavailable" || undo.changes.total === 0) return "no undo";
  if (undo.state === "undone") return decided.kind === "undo" ? "redone" : "undone";
  return `${count(undo.changes.total, "file")} changed`;
}

function Details({ row }: { row: FinishedRow }): JSX.Element {
  const { post, now } = useHost();
  const { decided, ended, undo } = row;
  const { id } = decided;
  const ran = decided.verdict === "allow" && !isReversal(decided);
  return (
    <div class="details stack">
      {!fitsHeading(decided.command) && <Command label="Command" text={decided.command} />}
      {decided.verdict === "deny" && <Why label={decided.by === "user" ? "Your note" : "Why"} text={decided.why} />}
      <Why label="Why it ended" text={ended?.why} />
      <Description text={decided.description} />
      {ended?.output.trim() && (
        <div class="code output" role="group" aria-label="Output" tabIndex={0}>
          <div>
            <Untrusted block text={ended.output.trimEnd()} />
          </div>
        </div>
      )}
      <Origin cwd={decided.cwd} chat={decided.chat} time={moment(decided.at, now())} />
      <div class="tools">
        <Button look="quiet" icon="copy" title="Copy the command" onClick={() => post({ type: "copy", id })}>
          Copy
        </Button>
        {ran && decided.kind !== "input" && (
          <Button look="quiet" icon="output" onClick={() => post({ type: "openOutput", id })}>
            Open output
          </Button>
        )}
        {decided.lift && (
          <Button look="quiet" icon="shield" onClick={() => post({ type: "askNextTime", id })}>
            Ask next time
          </Button>
        )}
      </div>
      {undo.state === "unavailable" && <Why label="No undo" text={undo.why} />}
      {"changes" in undo && <Changes decided={decided} undo={undo} />}
    </div>
  );
}

function Why({ label, text }: { label: string; text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <p>
      <span class="muted">{label}: </span>
      <Untrusted text={clip(text, 2000)} />
    </p>
  );
}
