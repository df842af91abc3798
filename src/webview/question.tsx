// A card that waits for the user's answer: a command, input for a job, a script's tool, an undo or a permission.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { describePermissions, PERMISSION_KINDS, shortPath } from "../protocol/permissions";
import type { Permission } from "../protocol/verdict";
import { useClickGuard } from "./click-guard";
import { Command, LabelledCommand } from "./command";
import { Button, Cautions, Description, IconText, Origin, Problem, useExtensionHost, useId } from "./controls";
import { count, truncate } from "./format";
import { PermissionButtons } from "./permissions";
import { LeavesSandbox, SandboxOffer, SandboxProblem } from "./sandbox";
import { Code, hasInvisibleText, Untrusted } from "./untrusted";

/** `text` labels the card's `command`, and `detail` its `detail`. */
const KINDS = {
  command: { title: "Run this command?", icon: "terminal", text: "Command", detail: "Its input" },
  input: { title: "Type this into a job?", icon: "keyboard", text: "Text to type", detail: "The job" },
  script: { title: "Run this script's tool?", icon: "tools", text: "Tool", detail: "Its arguments" },
  undo: { title: "Reverse this command's changes?", icon: "discard", text: "Command", detail: "What would change" },
  permission: { title: "Allow this?", icon: "shield", text: "The command that needs it", detail: "Its input" },
};
/** A text field lays out all of its text at once, and far more than this can freeze the page. */
const LONGEST_EDIT = 30_000;

export function Question({ card }: { card: WaitingCard }): JSX.Element {
  const { post } = useExtensionHost();
  const guard = useClickGuard();
  const heading = useId();
  const [draft, setDraft] = useState<string>();
  const [note, setNote] = useState("");
  const { id, command } = card;
  const kind = KINDS[card.kind];
  const [needed] = neededBy(card);
  const title = card.rewind ? "Rewind the workspace to before this?" : kind.title;
  const editing = draft !== undefined;
  const editable = command.length <= LONGEST_EDIT;
  const blank = draft?.trim() === "";

  const allow = guard.wrap(() => {
    if (needed) post({ type: "permit", id, permissions: card.offers, scope: "chat" });
    else if (!blank) post({ type: "allow", id, ...(editing && draft !== command && { command: draft }) });
  });
  const deny = guard.wrap(() => post({ type: "deny", id, ...(note.trim() && { note: note.trim() }) }));

  function allowByKeys(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    // VS Code would also run whatever it binds to these keys.
    event.stopPropagation();
    event.preventDefault();
    // In the note, or on Deny, the user would mean these keys as "send", not as "allow".
    if (!event.repeat && !guard.ref.current?.contains(event.target as Node)) allow();
  }

  return (
    <article
      class="card question"
      tabIndex={0}
      aria-labelledby={heading}
      aria-describedby={`${heading}-text`}
      aria-keyshortcuts="Control+Enter Meta+Enter"
      onKeyDown={allowByKeys}
    >
      <IconText as="h3" id={heading} icon={kind.icon}>
        {needed ? (
          <Untrusted text={`Let commands ${truncate(titleOfPermissions(card), 200)}?`} />
        ) : card.leavesSandbox ? (
          title.replace("?", " outside the sandbox?")
        ) : (
          title
        )}
      </IconText>
      <div id={`${heading}-text`} class="stack">
        {editing ? <Editor draft={draft} onChange={setDraft} /> : <Subject card={card} />}
        {card.detail && <LabelledCommand label={kind.detail} text={card.detail} />}
        <LeavesSandbox why={card.leavesSandbox} />
        {!isAboutHosts(card) && <Reasons card={card} />}
        <Cautions label="What cannot be undone" sentences={card.notUndoable} />
      </div>
      <Description text={card.description} />
      <Origin {...card} />
      <div ref={guard.ref} class="stack answers">
        <div class="buttons">
          <Button look="primary" inert={guard.inert || blank} onClick={allow}>
            {needed ? "Allow for this chat" : "Allow"}
          </Button>
          <Button inert={guard.inert} onClick={deny}>
            Deny
          </Button>
          {card.kind === "command" && (
            <Button
              guard={guard}
              inert={!editable}
              title={editable ? undefined : "Too long to edit here. Deny it with a note instead."}
              onClick={() => setDraft(editing ? undefined : command)}
            >
              {editing ? "Cancel edit" : "Edit"}
            </Button>
          )}
        </div>
        {!editing && <PermissionButtons card={card} guard={guard} />}
        <input
          type="text"
          aria-label="Note for the model if you deny"
          placeholder="Note for the model if you deny"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && note.trim() && deny()}
        />
        {card.sandboxWouldSpare && !editing && <SandboxOffer id={id} guard={guard} />}
      </div>
      {/* Below the buttons, so that a problem that appears does not move them. */}
      <Problem text={card.problem} />
      <SandboxProblem text={card.sandboxProblem} />
      <p class="key-hint muted small" aria-hidden>
        <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"}</kbd>+<kbd>Enter</kbd> allows
      </p>
    </article>
  );
}

/** The permissions that a command waits for. Empty on any other card. */
export const neededBy = ({ kind, offers }: WaitingCard): Permission[] => (kind === "permission" ? offers : []);

const isAboutHosts = (card: WaitingCard): boolean => neededBy(card)[0]?.kind === "host";

function titleOfPermissions(card: WaitingCard): string {
  const { offers, cwd } = card;
  if (card.forEveryWorkspace) return "connect to this package registry";
  if (isAboutHosts(card) && offers.length > 1) return `connect to ${offers.length} hosts`;
  return describePermissions(offers, (value) => shortPath(value, cwd));
}

/** What is asked about: the command with its parts marked, or permissions and the command that needs them. */
function Subject({ card }: { card: WaitingCard }): JSX.Element {
  const { kind, command, reasons } = card;
  const label = KINDS[kind].text;
  if (kind === "permission") {
    const kinds = [...new Set(card.offers.map((offer) => offer.kind))];
    return (
      <>
        {kinds.map((one) => {
          const text = card.offers.flatMap((offer) => (offer.kind === one ? offer.value : [])).join("\n");
          return (
            <Command
              isList={one === "host"}
              label={PERMISSION_KINDS[one].noun}
              text={text}
              marks={[[0, text.length]]}
            />
          );
        })}
        {command && <LabelledCommand label={label} text={command} />}
      </>
    );
  }
  const marks = reasons.flatMap(({ verdict, range }) => (verdict === "ask" && range ? [range] : []));
  // An undo's reasons are about the files that it would write, not about parts of the command that it reverses.
  return <Command label={label} text={command} marks={kind === "undo" ? [] : marks} />;
}

function Editor({ draft, onChange }: { draft: string; onChange: (draft?: string) => void }): JSX.Element {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => field.current?.focus(), []);
  return (
    <>
      <textarea
        ref={field}
        aria-label="Edited command"
        spellcheck={false}
        value={draft}
        onInput={(event) => onChange(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && !event.isComposing && onChange()}
      />
      {hasInvisibleText(draft) && <LabelledCommand label="The same, with invisible characters shown" text={draft} />}
    </>
  );
}

const FIRST_REASONS = 4;

function Reasons({ card }: { card: WaitingCard }): JSX.Element | null {
  const [limit, setLimit] = useState(FIRST_REASONS);
  // The card has said already why the command leaves the sandbox.
  const reasons = card.reasons.filter(({ verdict, why }) => verdict === "ask" && why !== card.leavesSandbox);
  const distinct = [...new Map(reasons.map((reason) => [`${reason.part}\0${reason.why}`, reason])).values()];
  if (distinct.length === 0) return null;
  const needsNoName = ["", card.command.trim(), ...neededBy(card).map(({ value }) => value)];
  return (
    <>
      <ul class="reasons" aria-label="Why it asks">
        {distinct.slice(0, limit).map(({ part, why }) => (
          <IconText as="li" class="caution" icon="shield">
            {!needsNoName.includes(part.trim()) && (
              <>
                <Code text={truncate(part, 80)} />
                {": "}
              </>
            )}
            <Untrusted text={truncate(why, 400)} />
          </IconText>
        ))}
      </ul>
      {distinct.length > limit && (
        <Button look="link" onClick={() => setLimit(limit + 100)}>
          {count(distinct.length - limit, "more reason")}
        </Button>
      )}
    </>
  );
}
