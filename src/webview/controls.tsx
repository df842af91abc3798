// The pieces that every card is built from, and their link to the extension.
import { createContext, type ComponentChildren, type JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Intent } from "../protocol/panel";
import { useClickGuard, type ClickGuard } from "./click-guard";
import { capitalized, truncate } from "./format";
import { Message, Untrusted } from "./untrusted";

/** What the page needs of the extension, which runs in another process. */
export interface ExtensionHost {
  post: (intent: Intent) => void;
  /** The time by the extension's clock. In a remote window that is another machine's. */
  now: () => number;
}

export const ExtensionHost = createContext<ExtensionHost | undefined>(undefined);

export const useExtensionHost = (): ExtensionHost => useContext(ExtensionHost)!;

/** Preact's own `useId` repeats an id among components that mount in different renders. */
export function useId(): string {
  return useState(() => `id-${Math.random().toString(36).slice(2)}`)[0];
}

/** `name` is a codicon's. With no `label` it is decoration. */
export function Icon({ name, label, spin }: { name: string; label?: string; spin?: boolean }): JSX.Element {
  const meaning = label ? ({ role: "img", "aria-label": label, title: label } as const) : { "aria-hidden": true };
  return <span class={`codicon codicon-${name}${spin ? " spin" : ""}`} {...meaning} />;
}

interface IconTextProps {
  as?: "p" | "li" | "span" | "h2" | "h3";
  id?: string;
  class?: string;
  icon: string;
  iconLabel?: string;
  children: ComponentChildren;
}

/** An icon with text beside it. */
export function IconText({ as: Tag = "p", id, class: more, icon, iconLabel, children }: IconTextProps): JSX.Element {
  return (
    <Tag id={id} class={more ? `with-icon ${more}` : "with-icon"}>
      <Icon name={icon} label={iconLabel} />
      <span>{children}</span>
    </Tag>
  );
}

interface ButtonProps extends JSX.AriaAttributes {
  look?: "primary" | "secondary" | "quiet" | "link";
  icon?: string;
  title?: string;
  /** Unlike `disabled`, this lets the button keep the keyboard. */
  inert?: boolean;
  /** The guard of a question's answers. Any other button with an `intent` has a guard of its own. */
  guard?: ClickGuard;
  /** What a click posts to the extension. */
  intent?: Intent;
  onClick?: () => void;
  children?: ComponentChildren;
}

/** These do no harm if they are hit by mistake, and a long history has too many of them to follow. */
const ONLY_SHOW = new Set<Intent["type"]>(["showRule", "diff"]);

export function Button(props: ButtonProps): JSX.Element {
  const { look = "secondary", icon, inert, guard, intent, onClick, children, ...rest } = props;
  const { post } = useExtensionHost();
  const own = useClickGuard<HTMLButtonElement>({ ignoresScrolling: true });
  const hasOwnGuard = !!intent && !guard && !ONLY_SHOW.has(intent.type);
  const isInert = inert || guard?.inert;
  function act(): void {
    if (intent) post(intent);
    onClick?.();
  }
  // A key, whose `detail` is 0, reaches the button that has the focus wherever that has moved.
  const click = ({ detail }: MouseEvent): void => (guard?.wrap(act) ?? (hasOwnGuard && detail ? own.wrap(act) : act))();
  return (
    <button
      ref={hasOwnGuard ? own.ref : undefined}
      type="button"
      class={isInert ? `${look} inert` : look}
      aria-disabled={isInert || (hasOwnGuard && own.inert)}
      onClick={isInert ? undefined : click}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
}

const TOOLS = {
  stop: { icon: "debug-stop", children: "Stop" },
  background: { icon: "debug-continue", children: "Continue in background" },
  openOutput: { icon: "output", children: "Open output" },
  openTerminal: { icon: "terminal", children: "Open in terminal" },
  copy: { icon: "copy", children: "Copy", title: "Copy the command" },
  askNextTime: { icon: "shield", children: "Ask next time" },
};

/** A small button that acts on the command `id`. */
export function ToolButton({ type, id }: { type: keyof typeof TOOLS; id: string }): JSX.Element {
  return <Button look="quiet" intent={{ type, id }} {...TOOLS[type]} />;
}

interface SectionProps {
  title: string;
  count?: number;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Section({ title, count, action, children }: SectionProps): JSX.Element {
  const heading = useId();
  return (
    <section aria-labelledby={heading} tabIndex={-1}>
      <div class="section-head">
        <h2 id={heading}>{title}</h2>
        {count !== undefined && <span class="badge">{count.toLocaleString("en")}</span>}
        {action}
      </div>
      {children}
    </section>
  );
}

interface OriginProps {
  cwd?: string;
  chat?: string;
  client?: string;
  /** Whether it is in the sandbox or outside, in words. */
  place?: string;
  time?: string;
}

/** Where a command runs, and for which client and chat. Only what is given is shown. */
export function Origin({ cwd, chat, client, place, time }: OriginProps): JSX.Element {
  return (
    <p class="origin">
      {cwd && <OriginPart icon="folder" label="Folder" text={cwd} />}
      {client && <OriginPart icon="plug" label="Client, by its own name" text={truncate(client, 60)} />}
      {chat && <OriginPart icon="comment" text={chat} />}
      {place && <OriginPart icon="shield" text={capitalized(place)} />}
      {time && <OriginPart icon="history" text={time} />}
    </p>
  );
}

function OriginPart({ icon, label, text }: { icon: string; label?: string; text: string }): JSX.Element {
  return (
    <IconText as="span" icon={icon} iconLabel={label}>
      <span class={label && "literal"}>
        <Untrusted text={text} />
      </span>
    </IconText>
  );
}

/** Sentences that each get a warning icon. `label` names the list for screen readers. */
export function Cautions({ label, sentences = [] }: { label: string; sentences?: string[] }): JSX.Element | null {
  if (sentences.length === 0) return null;
  return (
    <ul class="cautions small" aria-label={label}>
      {sentences.map((sentence) => (
        <IconText as="li" class="caution" icon="warning">
          <Message text={truncate(sentence, 1000)} />
        </IconText>
      ))}
    </ul>
  );
}

/** Says why a click did not work. */
export function Problem({ text }: { text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <p class="box error lines small" role="alert">
      <Message text={truncate(text, 2000)} />
    </p>
  );
}

/** What the model says of its command. Nothing checks it, so it is labelled, and cannot crowd out the command. */
export function Description({ text }: { text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <p class="description">
      <span class="muted">The model says: </span>
      <q>
        <Untrusted text={truncate(text, 400)} />
      </q>
    </p>
  );
}
