// The buttons that save a permission, so that the same question is not asked again.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { isRule, PERMISSION_KINDS, shortPath } from "../protocol/permissions";
import type { Scope } from "../protocol/verdict";
import type { ClickGuard } from "./click-guard";
import { Button, useId } from "./controls";
import { Code } from "./untrusted";

const MOST_BUTTONS = 3;

export const SCOPES: Record<Scope, { label: string; suffix: string }> = {
  chat: { label: "This chat only", suffix: " in this chat" },
  workspace: { label: "This workspace", suffix: "" },
  user: { label: "User settings", suffix: " in every workspace" },
};

interface Props {
  card: WaitingCard;
  guard: ClickGuard;
}

/** One button for the rules together, and one for each other permission. Those that a card asks for go together too. */
export function PermissionButtons({ card, guard }: Props): JSX.Element {
  const patterns = card.offers.flatMap(({ kind, value }) => (isRule(kind) ? value : []));
  const others = card.offers.filter(({ kind }) => !isRule(kind));
  const groups = card.kind === "permission" ? [others] : others.slice(0, MOST_BUTTONS).map((one) => [one]);
  const scope = card.forEveryWorkspace ? "user" : "workspace";
  return (
    <>
      {patterns.length > 0 && <RuleButton key={patterns.join("\n")} card={card} guard={guard} suggested={patterns} />}
      {groups.map((permissions) => {
        const [first, second] = permissions;
        const settings = new Set(permissions.map(({ kind }) => `bashMcp.${PERMISSION_KINDS[kind].setting}`));
        return (
          <Button
            key={JSON.stringify(permissions)}
            title={`Adds ${second ? "them" : "it"} to ${[...settings].join(" and ")} in ${scope === "user" ? "your user" : "this workspace's"} settings.`}
            guard={guard}
            intent={{ type: "permit", id: card.id, permissions, scope }}
          >
            {first && !second ? (
              <>
                {PERMISSION_KINDS[first.kind].button} <Code text={shortPath(first.value, card.cwd)} />
              </>
            ) : (
              "Always allow these"
            )}
            {SCOPES[scope].suffix}
          </Button>
        );
      })}
    </>
  );
}

/** "Always allow", and the menu in which the user edits its rules. Only the button answers the question. */
function RuleButton({
  card: { id, noRulesIn, offers },
  guard,
  suggested,
}: Props & { suggested: string[] }): JSX.Element {
  const menu = useId();
  const split = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const [drafts, setDrafts] = useState(suggested);
  const scopes = (Object.keys(SCOPES) as Scope[]).filter((one) => !noRulesIn?.includes(one));
  const [scope, setScope] = useState<Scope>(scopes.includes("workspace") ? "workspace" : "chat");
  const patterns = drafts.map((draft) => draft.trim()).filter(Boolean);
  const kind = offers.find((offer) => isRule(offer.kind))?.kind ?? "rule";
  const permissions = patterns.map((value) => ({ kind, value }));

  function closeOnEscape(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !open) return;
    split.current?.querySelector<HTMLElement>("[aria-expanded]")?.focus();
    setOpen(false);
  }

  return (
    <div onKeyDown={closeOnEscape}>
      <div ref={split} class="split">
        <Button guard={guard} inert={patterns.length === 0} intent={{ type: "permit", id, permissions, scope }}>
          {PERMISSION_KINDS[kind].button}
          {patterns.map((pattern, index) => (
            <>
              {index ? ", " : " "}
              <Code text={pattern} />
            </>
          ))}
          {SCOPES[scope].suffix}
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
          {scopes.map((choice) => (
            <label class="choice">
              <input type="radio" name={menu} checked={choice === scope} onChange={() => setScope(choice)} />
              {SCOPES[choice].label}
            </label>
          ))}
        </fieldset>
      </div>
    </div>
  );
}
