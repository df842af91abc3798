// What the extension has to tell or ask that is not about one command.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { GrantsCard, Notice, SetupOffer } from "../protocol/panel";
import { useClickGuard } from "./click-guard";
import { Button, Icon, IconText, useId } from "./controls";
import { Code, Message, showInvisible, Untrusted } from "./untrusted";

export function NoticeBox({ notice: { id, level, text, actions } }: { notice: Notice }): JSX.Element {
  return (
    <div class={`notice box ${level}`}>
      <Icon name={level} label={level} />
      <p class="lines" role={level === "info" ? "status" : "alert"}>
        <Message text={text} />
      </p>
      <Button look="quiet" icon="close" title="Dismiss" aria-label="Dismiss" intent={{ type: "notice", id }} />
      {actions.length > 0 && (
        <div class="buttons">
          {actions.map((action) => (
            <Button intent={{ type: "notice", id, action }}>{showInvisible(action)}</Button>
          ))}
        </div>
      )}
    </div>
  );
}

export function SetupOffers({ offers }: { offers: SetupOffer[] }): JSX.Element {
  const guard = useClickGuard();
  return (
    <div ref={guard.ref} class="card setup">
      {offers.map(({ found, setup }) => (
        <div key={setup} class="stack" role="group" aria-label="Setup offer">
          <IconText class="caution" icon="lightbulb">
            This folder has <Code text={found} />. Start every shell with this?
          </IconText>
          <p class="code">
            <Untrusted block text={setup} />
          </p>
          <Button guard={guard} intent={{ type: "useSetup", setup }}>
            Use this setup
          </Button>
        </div>
      ))}
      <Button look="link" intent={{ type: "declineSetup" }}>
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
    <IconText class="box warning" icon="workspace-unknown">
      Some workspace settings are not accepted.{" "}
      <Button look="link" onClick={() => setReopened(true)}>
        Review settings
      </Button>
    </IconText>
  );
}

function OpenGrants({ grants, onPostpone }: { grants: GrantsCard; onPostpone: () => void }): JSX.Element {
  const { token, items, turnsSandboxOff } = grants;
  const guard = useClickGuard();
  const heading = useId();
  return (
    <article class="card grants" aria-labelledby={heading}>
      <IconText as="h2" id={heading} icon="workspace-unknown">
        Accept these workspace settings?
      </IconText>
      {turnsSandboxOff ? (
        <p>
          This workspace <strong>turns the sandbox off</strong>. If you accept, what its settings and your rules allow
          runs unasked, with no sandbox.
        </p>
      ) : (
        <p>They give the agent more than you have agreed to, and do not count until you accept them.</p>
      )}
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
      <div ref={guard.ref} class="buttons answers">
        <Button look="primary" guard={guard} intent={{ type: "grants", token, accept: true }}>
          Accept
        </Button>
        <Button guard={guard} intent={{ type: "grants", token, accept: false }} onClick={onPostpone}>
          Not now
        </Button>
      </div>
    </article>
  );
}
