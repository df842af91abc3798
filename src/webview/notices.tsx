// What the extension has to tell or ask that is not about one command.
import type { JSX } from "preact";
import type { GrantsCard, Notice } from "../protocol/panel";
import { Button, Icon } from "./controls";
import { useHost } from "./host";
import { useId } from "./id";
import { useSteady } from "./steady";
import { spell, Untrusted } from "./untrusted";

export function NoticeBox({ notice: { id, level, text, actions } }: { notice: Notice }): JSX.Element {
  const { post } = useHost();
  return (
    <div class={`notice box with-icon ${level}`}>
      <Icon name={level} label={level} />
      <div class="stack">
        <p class="lines" role={level === "info" ? "status" : "alert"}>
          <Untrusted block text={text} />
        </p>
        {actions.length > 0 && (
          <div class="buttons">
            {actions.map((action) => (
              <Button onClick={() => post({ type: "notice", id, action })}>{spell(action)}</Button>
            ))}
          </div>
        )}
      </div>
    </div>
  );
}

export function Grants({ grants: { token, items } }: { grants: GrantsCard }): JSX.Element {
  const { post } = useHost();
  const { ref, inert, guard } = useSteady();
  const heading = useId();
  const answer = (accept: boolean): (() => void) => guard(() => post({ type: "grants", token, accept }));
  return (
    <article class="card grants" aria-labelledby={heading}>
      <h2 id={heading} class="with-icon">
        <Icon name="workspace-unknown" />
        <span>Accept these workspace settings?</span>
      </h2>
      <p>They give the agent more than you have agreed to, and do not count until you accept them.</p>
      {[...new Set(items.map(({ file }) => file))].map((file) => (
        <div>
          <p class="muted small literal">
            <Untrusted text={file} />
          </p>
          <ul class="code">
            {items
              .filter((item) => item.file === file)
              .map(({ setting, value }) => (
                <li>
                  <div class="muted small">
                    <Untrusted text={setting} />
                  </div>
                  <Untrusted text={value} />
                </li>
              ))}
          </ul>
        </div>
      ))}
      <div ref={ref} class="buttons answers">
        <Button look="primary" inert={inert} onClick={answer(true)}>
          Accept
        </Button>
        <Button inert={inert} onClick={answer(false)}>
          Not now
        </Button>
      </div>
    </article>
  );
}
