// What the extension has to tell or ask that is not about one command.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { GrantsCard, Notice, SetupOffer } from "../protocol/panel";
import { useClickGuard } from "./click-guard";
import { Button, Icon, useExtensionHost, useId } from "./controls";
import { Code, showInvisible, Untrusted } from "./text";

export function NoticeBox({ notice: { id, level, text, actions } }: { notice: Notice }): JSX.Element {
  const { post } = useExtensionHost();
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
              <Button onClick={() => post({ type: "notice", id, action })}>{showInvisible(action)}</Button>
            ))}
          </div>
        )}
      </div>
    </div>
  );
}

export function SetupOffers({ offers }: { offers: SetupOffer[] }): JSX.Element {
  const { post } = useExtensionHost();
  const { ref, inert, wrap } = useClickGuard();
  return (
    <div ref={ref} class="card setup">
      {offers.map(({ found, setup }) => (
        <div key={setup} class="stack" role="group" aria-label="Setup offer">
          <p class="with-icon caution">
            <Icon name="lightbulb" />
            <span>
              This folder has <Code text={found} />. Start every shell with this?
            </span>
          </p>
          <p class="code">
            <Untrusted block text={setup} />
          </p>
          <Button inert={inert} onClick={wrap(() => post({ type: "useSetup", setup }))}>
            Use this setup
          </Button>
        </div>
      ))}
      <Button look="link" onClick={() => post({ type: "declineSetup" })}>
        No thanks
      </Button>
    </div>
  );
}

/** After "Not now" the card shrinks to one line, from which the user can open it again. */
export function Grants({ grants }: { grants: GrantsCard }): JSX.Element {
  const [reopened, setReopened] = useState(false);
  if (!grants.postponed || reopened) return <OpenGrants grants={grants} onPostpone={() => setReopened(false)} />;
  return (
    <p class="notice box warning with-icon">
      <Icon name="workspace-unknown" />
      <span>
        Some workspace settings are not accepted.{" "}
        <Button look="link" onClick={() => setReopened(true)}>
          Review settings
        </Button>
      </span>
    </p>
  );
}

function OpenGrants({
  grants: { token, items },
  onPostpone,
}: {
  grants: GrantsCard;
  onPostpone: () => void;
}): JSX.Element {
  const { post } = useExtensionHost();
  const { ref, inert, wrap } = useClickGuard();
  const heading = useId();
  const answer = (accept: boolean): (() => void) =>
    wrap(() => {
      post({ type: "grants", token, accept });
      if (!accept) onPostpone();
    });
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
