// The pieces that every card is built from.
import type { ComponentChildren, JSX } from "preact";
import { useId } from "./id";
import { Untrusted } from "./untrusted";

/** `name` is a codicon's. With no `label` it is decoration. */
export function Icon({ name, label, spin }: { name: string; label?: string; spin?: boolean }): JSX.Element {
  const meaning = label ? ({ role: "img", "aria-label": label, title: label } as const) : { "aria-hidden": true };
  return <span class={`codicon codicon-${name}${spin ? " spin" : ""}`} {...meaning} />;
}

interface ButtonProps extends JSX.AriaAttributes {
  look?: "primary" | "secondary" | "quiet" | "link";
  icon?: string;
  title?: string;
  /** Unlike `disabled`, this lets the button keep the keyboard. */
  inert?: boolean;
  onClick: () => void;
  children?: ComponentChildren;
}

export function Button({ look = "secondary", icon, inert, onClick, children, ...rest }: ButtonProps): JSX.Element {
  return (
    <button type="button" class={look} aria-disabled={inert} onClick={inert ? undefined : onClick} {...rest}>
      {icon && <Icon name={icon} />}
      {children && <span>{children}</span>}
    </button>
  );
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

/** Where a command runs, and for which chat. */
export function Origin({ cwd, chat, time }: { cwd: string; chat: string; time?: string }): JSX.Element {
  return (
    <p class="origin">
      <span class="with-icon">
        <Icon name="folder" label="Folder" />
        <span class="literal">
          <Untrusted text={cwd} />
        </span>
      </span>
      {chat && (
        <span class="with-icon">
          <Icon name="comment" />
          <span>
            <Untrusted text={chat} />
          </span>
        </span>
      )}
      {time && (
        <span class="with-icon">
          <Icon name="history" />
          <span>{time}</span>
        </span>
      )}
    </p>
  );
}
