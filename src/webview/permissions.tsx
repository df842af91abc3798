// The buttons that save a permission, so that the same question is not asked again.
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { describePermissions, isRule, PERMISSION_KINDS, shortPath } from "../protocol/permissions";
import type { Scope } from "../protocol/verdict";
import type { ClickGuard } from "./click-guard";
import { Button, useId } from "./controls";
import { ruleInWords, type RuleWords } from "./rule-words";
import { Code, showInvisible } from "./untrusted";

const MOST_BUTTONS = 3;

export const SCOPES: Record<Scope, { label: string; suffix: string }> = {
  chat: { label: "This chat only", suffix: " in this chat" },
  workspace: { label: "This workspace", suffix: "" },
  user: { label: "User settings", suffix: " in every workspace" },
};

/** A button has room for little, and the end of a path tells the most. */
const endOfPath = (path: string): string => (path.length > 12 ? path.replace(/^.{2,}\/(?=.)/, "…/") : path);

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
        const [first] = permissions;
        const settings = new Set(permissions.map(({ kind }) => `bashMcp.${PERMISSION_KINDS[kind].setting}`));
        return (
          <Button
            key={JSON.stringify(permissions)}
            title={showInvisible(
              `Lets commands ${describePermissions(permissions)}. It is saved in ${[...settings].join(" and ")}, in ${scope === "user" ? "your user" : "this workspace's"} settings.`,
            )}
            guard={guard}
            intent={{ type: "permit", id: card.id, permissions, scope }}
          >
            <span class="one-line">
              {card.kind === "permission" || !first ? (
                `Always allow${SCOPES[scope].suffix || " in this workspace"}`
              ) : (
                <>
                  <span>{PERMISSION_KINDS[first.kind].button}</span>{" "}
                  <span class="shrinks">
                    <Code text={endOfPath(shortPath(first.value, card.cwd))} />
                  </span>
                </>
              )}
            </span>
          </Button>
        );
      })}
    </>
  );
}

/** "Always allow", and the menu that says its rules in words and lets the user edit them. Only the button answers the question. */
function RuleButton({
  card: { id, noRulesIn, offers },
  guard,
  suggested,
}: Props & { suggested: string[] }): JSX.Element {
  const menu = useId();
  const split = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  const [editing, setEditing] = useState(false);
  const [drafts, setDrafts] = useState(suggested);
  const scopes = (Object.keys(SCOPES) as Scope[]).filter((one) => !noRulesIn?.includes(one));
  const [scope, setScope] = useState<Scope>(scopes.includes("workspace") ? "workspace" : "chat");
  const patterns = drafts.map((draft) => draft.trim()).filter(Boolean);
  const kind = offers.find((offer) => isRule(offer.kind))?.kind ?? "rule";
  const permissions = patterns.map((value) => ({ kind, value }));
  const rules = patterns.map(ruleInWords);
  // The button has room for one. A command that is not safe with more arguments matters most, and a file least.
  const rank = ({ lead, isClosed }: RuleWords): number => (isClosed ? 0 : lead ? 2 : 1);
  const [first, ...others] = rules.toSorted((a, b) => rank(a) - rank(b));

  function closeOnEscape(event: KeyboardEvent): void {
    if (event.key !== "Escape" || !open) return;
    split.current?.querySelector<HTMLElement>("[aria-expanded]")?.focus();
    setOpen(false);
  }

  return (
    <div onKeyDown={closeOnEscape}>
      <div ref={split} class="split">
        <Button
          title={showInvisible(rules.map(({ lead, text, rest }) => lead + text + rest).join("\n"), true)}
          guard={guard}
          inert={!first}
          intent={{ type: "permit", id, permissions, scope }}
        >
          <span class="one-line">
            <span>{PERMISSION_KINDS[kind].button}</span>{" "}
            <span class="shrinks">
              {first?.lead}
              {first && <Code text={first.text} />}
            </span>{" "}
            <span>
              {others.length > 0 && `+${others.length}`}
              {SCOPES[scope].suffix}
            </span>
          </span>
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
        <ul aria-label="What the rule allows">
          {rules.map(({ lead, text, rest }) => (
            <li class={lead && "sentence"}>
              {lead}
              <Code text={text} />
              {rest}
            </li>
          ))}
        </ul>
        {kind === "outsideRule" && <p>It then runs outside the sandbox unasked, with your git hooks.</p>}
        <Button look="link" aria-expanded={editing} onClick={() => setEditing(!editing)}>
          Edit the pattern
        </Button>
        {editing &&
          drafts.map((draft, index) => (
            <input
              type="text"
              class="pattern"
              aria-label={drafts.length > 1 ? `Pattern ${index + 1}` : "Pattern"}
              spellcheck={false}
              value={draft}
              onInput={(event) => setDrafts(drafts.with(index, event.currentTarget.value))}
            />
          ))}
        {editing && <p class="muted">In a pattern, * is any text, and $ at the end means nothing more.</p>}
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
