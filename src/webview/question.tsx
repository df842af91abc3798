// A command that waits for the user's answer.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import type { Reason } from "../protocol/verdict";
import { AlwaysAllow } from "./always-allow";
import { Command } from "./command";
import { Button, Icon, Origin } from "./controls";
import { Description } from "./description";
import { useHost } from "./host";
import { useId } from "./id";
import { useSteady } from "./steady";
import { hidesSomething, Untrusted } from "./untrusted";
import { clip, count } from "./wording";

const KINDS = {
  command: { title: "Run this command?", icon: "terminal", text: "Command", detail: "Its input" },
  input: { title: "Type this into a job?", icon: "keyboard", text: "Text to type", detail: "The job" },
  script: { title: "Run this script's tool?", icon: "tools", text: "Tool", detail: "Its arguments" },
};
const FIRST_REASONS = 4;
/** A text field lays out all that it holds, and far more than this can freeze the page. */
const LONGEST_EDIT = 30_000;

export function Question({ card }: { card: WaitingCard }): JSX.Element {
  const { post } = useHost();
  const steady = useSteady();
  const name = useId();
  const [draft, setDraft] = useState<string>();
  const [note, setNote] = useState("");
  const { id, command } = card;
  const kind = KINDS[card.kind];
  const asks = card.reasons.filter(({ verdict }) => verdict === "ask");
  const editing = draft !== undefined;
  const editable = command.length <= LONGEST_EDIT;
  const blank = draft?.trim() === "";

  const allow = steady.guard(() => {
    if (!blank) post({ type: "allow", id, ...(editing && draft !== command && { command: draft }) });
  });
  const deny = steady.guard(() => post({ type: "deny", id, ...(note.trim() && { note: note.trim() }) }));

  function allowByKeys(event: KeyboardEvent): void {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.shiftKey || event.altKey) return;
    // VS Code would also run whatever it binds to these keys.
    event.stopPropagation();
    event.preventDefault();
    // In the note, or on Deny, these keys would be meant as "send", not as "allow".
    if (!event.repeat && !steady.ref.current?.contains(event.target as Node)) allow();
  }

  return (
    <article
      class="card question"
      tabIndex={0}
      aria-labelledby={name}
      aria-describedby={`${name}-text`}
      aria-keyshortcuts="Control+Enter Meta+Enter"
      onKeyDown={allowByKeys}
    >
      <h3 id={name} class="with-icon">
        <Icon name={kind.icon} />
        <span>{kind.title}</span>
      </h3>
      <div id={`${name}-text`} class="stack">
        {editing ? (
          <Editor draft={draft} onChange={setDraft} />
        ) : (
          <Command label={kind.text} text={command} marks={asks.flatMap(({ range }) => (range ? [range] : []))} />
        )}
        {card.detail && (
          <div>
            <p class="muted small">{kind.detail}</p>
            <Command label={kind.detail} text={card.detail} />
          </div>
        )}
        <Reasons reasons={asks} command={command} />
      </div>
      <Description text={card.description} />
      <Origin cwd={card.cwd} chat={card.chat} />
      <div ref={steady.ref} class="stack answers">
        <div class="buttons">
          <Button look="primary" inert={steady.inert || blank} onClick={allow}>
            Allow
          </Button>
          <Button inert={steady.inert} onClick={deny}>
            Deny
          </Button>
          {card.kind === "command" && (
            <Button
              inert={steady.inert || !editable}
              title={editable ? undefined : "Too long to edit here. Deny it with a note instead."}
              onClick={steady.guard(() => setDraft(editing ? undefined : command))}
            >
              {editing ? "Cancel edit" : "Edit"}
            </Button>
          )}
        </div>
        {card.suggest.length > 0 && !editing && <AlwaysAllow id={id} suggest={card.suggest} steady={steady} />}
        <input
          type="text"
          aria-label="Note for the model if you deny"
          placeholder="Note for the model if you deny"
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && !event.isComposing && note.trim() && deny()}
        />
      </div>
      <p class="key-hint muted small" aria-hidden>
        <kbd>{navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl"}</kbd>+<kbd>Enter</kbd> allows
      </p>
    </article>
  );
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
      {hidesSomething(draft) && (
        <div>
          <p class="muted small">With what the field cannot show</p>
          <Command label="Edited command, with hidden characters shown" text={draft} />
        </div>
      )}
    </>
  );
}

function Reasons({ reasons, command }: { reasons: Reason[]; command: string }): JSX.Element {
  const [limit, setLimit] = useState(FIRST_REASONS);
  const distinct = [...new Map(reasons.map((reason) => [`${reason.part}\0${reason.why}`, reason])).values()];
  return (
    <>
      <ul class="reasons" aria-label="Why it asks">
        {distinct.slice(0, limit).map(({ part, why }) => (
          <li class="with-icon caution">
            <Icon name="shield" />
            <span>
              {part.trim() && part.trim() !== command.trim() && (
                <>
                  <code>
                    <Untrusted text={clip(part, 80)} />
                  </code>
                  {": "}
                </>
              )}
              <Untrusted text={clip(why, 400)} />
            </span>
          </li>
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
