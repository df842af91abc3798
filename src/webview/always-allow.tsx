// "Always allow", and the menu in which the user edits its rule. Only the button answers the question.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Scope } from "../protocol/panel";
import type { ClickGuard } from "./click-guard";
import { Button, useExtensionHost, useId } from "./controls";
import { Untrusted } from "./text";

const SCOPES: { scope: Scope; label: string; suffix: string }[] = [
  { scope: "chat", label: "This chat only", suffix: " in this chat" },
  { scope: "workspace", label: "This workspace", suffix: "" },
  { scope: "user", label: "User settings", suffix: " in every workspace" },
];

export function AlwaysAllow({ id, suggest, guard }: { id: string; suggest: string[]; guard: ClickGuard }): JSX.Element {
  const { post } = useExtensionHost();
  const menu = useId();
  const split = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const [drafts, setDrafts] = useState(suggest);
  const [scope, setScope] = useState<Scope>("workspace");
  const patterns = drafts.map((draft) => draft.trim()).filter(Boolean);

  function closeOnEscape(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !open) return;
    split.current?.querySelector<HTMLElement>("[aria-expanded]")?.focus();
    setOpen(false);
  }

  return (
    <div onKeyDown={closeOnEscape}>
      <div ref={split} class="split">
        <Button
          inert={guard.inert || patterns.length === 0}
          onClick={guard.wrap(() => post({ type: "alwaysAllow", id, patterns, scope }))}
        >
          Always allow
          {patterns.map((pattern, index) => (
            <>
              {index ? ", " : " "}
              <code>
                <Untrusted text={pattern} />
              </code>
            </>
          ))}
          {SCOPES.find((choice) => choice.scope === scope)?.suffix}
        </Button>
        <Button
          icon={open ? "chevron-up" : "chevron-down"}
          title="Rule options"
          aria-label="Rule options"
          aria-expanded={open}
          aria-controls={menu}
          inert={guard.inert}
          onClick={() => setOpen(!open)}
        />
      </div>
      <div id={menu} class="menu stack" hidden={!open}>
        <fieldset>
          <legend>Commands to allow</legend>
          {drafts.map((draft, index) => (
            <input
              type="text"
              class="pattern"
              aria-label={drafts.length > 1 ? `Pattern ${index + 1}` : "Pattern"}
              spellcheck={false}
              value={draft}
              onInput={(event) => setDrafts(drafts.with(index, event.currentTarget.value))}
            />
          ))}
        </fieldset>
        <fieldset>
          <legend>Keep the rule in</legend>
          {SCOPES.map((choice) => (
            <label class="choice">
              <input
                type="radio"
                name={menu}
                checked={choice.scope === scope}
                onChange={() => setScope(choice.scope)}
              />
              {choice.label}
            </label>
          ))}
        </fieldset>
      </div>
    </div>
  );
}
