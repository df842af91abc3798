// A card that waits for the user's answer: a command, input for a job, a script's tool, an undo or a permission.
import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { describePermissions } from "../protocol/permissions";
import type { Permission } from "../protocol/verdict";
import { useClickGuard } from "./click-guard";
import { Command, LabelledCommand } from "./command";
import { Button, Description, IconText, Origin, Problem, useExtensionHost, useId } from "./controls";
import { truncate } from "./format";
import { PermissionButtons } from "./permissions";
import { SandboxOffer, SandboxProblem } from "./sandbox";
import { Stake } from "./stake";
import { Code, hasInvisibleText, Untrusted } from "./untrusted";

/** What a card's `command` is called. */
const SUBJECTS = {
  command: "Command",
  input: "Text to type",
  script: "Tool",
  undo: "Command",
  permission: "The command that needs it",
};
/** A text field lays out all of its text at once, and far more than this can freeze the page. */
const LONGEST_EDIT = 30_000;

export function Question({ card }: { card: WaitingCard }): JSX.Element {
  const { post } = useExtensionHost();
  const guard = useClickGuard();
  const heading = useId();
  const [draft, setDraft] = useState<string>();
  const [note, setNote] = useState("");
  const [showsDetails, setShowsDetails] = useState(false);
  const { id, command } = card;
  const [needed] = neededBy(card);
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
      <Heading id={heading} card={card} />
      <div id={`${heading}-text`} class="stack">
        {editing ? <Editor draft={draft} onChange={setDraft} /> : <Subject card={card} />}
        <Detail card={card} />
        {editing ? (
          <IconText class="stake caution" icon="edit">
            Allow runs your version{card.leavesSandbox && ", outside the sandbox if it needs that"}. A rule can still
            deny it.
          </IconText>
        ) : (
          <Stake card={card} />
        )}
      </div>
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
          <Button
            look="quiet"
            title="The folder, the chat, and a note for the model"
            aria-expanded={showsDetails}
            onClick={() => setShowsDetails(!showsDetails)}
          >
            Details
          </Button>
        </div>
        {!editing && <PermissionButtons card={card} guard={guard} />}
        {card.sandboxWouldSpare && !editing && <SandboxOffer id={id} guard={guard} />}
        {showsDetails ? (
          <>
            <Description text={card.description} />
            <Origin {...card} />
            <input
              type="text"
              aria-label="Note for the model if you deny"
              placeholder="Note for the model if you deny"
              value={note}
              onInput={(event) => setNote(event.currentTarget.value)}
              onKeyDown={(event) => event.key === "Enter" && !event.isComposing && note.trim() && deny()}
            />
          </>
        ) : (
          <div class="byline">
            <Origin client={card.client} />
            <Description text={card.description} />
          </div>
        )}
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

const isShortJob = (job: string): boolean => job.length <= 60;

/** A command that is to run needs no heading but for screen readers. The other kinds could be taken for one. */
function Heading({ id, card }: { id: string; card: WaitingCard }): JSX.Element {
  const { kind, offers, leavesSandbox, rewind, detail = "" } = card;
  const shown = (icon: string, title: ComponentChildren): JSX.Element => (
    <IconText as="h3" id={id} icon={icon}>
      {title}
    </IconText>
  );
  if (kind === "input")
    return shown("keyboard", ["Type this into ", isShortJob(detail) ? <Code text={detail} /> : "a job", "?"]);
  if (kind === "script") return shown("tools", "Run this script’s tool?");
  if (rewind) return shown("history", "Rewind to before this?");
  if (kind === "undo") return shown("discard", `${card.redo ? "Redo" : "Undo"} this command?`);
  const run = `Run this command${leavesSandbox ? " outside the sandbox" : ""}?`;
  return (
    <h3 id={id} class="screen-reader-only">
      <Untrusted text={kind === "command" ? run : `Let commands ${truncate(describePermissions(offers), 200)}?`} />
    </h3>
  );
}

/** The command, with the parts that are asked about marked. */
function Subject({ card: { kind, command, reasons } }: { card: WaitingCard }): JSX.Element | null {
  // An undo's reasons are about the files that it would write, and a permission is marked where it is named.
  const asked = kind === "undo" || kind === "permission" ? [] : reasons;
  const marks = asked.flatMap(({ verdict, range }) => (verdict === "ask" && range ? [range] : []));
  return command ? <Command label={SUBJECTS[kind]} text={command} marks={marks} /> : null;
}

function Detail({ card: { kind, detail } }: { card: WaitingCard }): JSX.Element | null {
  if (!detail) return null;
  if (kind === "input") return isShortJob(detail) ? null : <LabelledCommand label="The job" text={detail} />;
  if (kind === "undo") return <Command holds="list" label="What would change" text={detail} />;
  if (kind === "script") return <Command holds="data" label="Its arguments" text={detail} />;
  return <LabelledCommand label="Its input" text={detail} />;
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
