// The panel before any command has run, and where none can.
import type { JSX } from "preact";
import type { PanelState } from "../protocol/panel";
import { Button, Icon } from "./controls";
import { useHost } from "./host";
import { Untrusted } from "./untrusted";

export function Off({ why }: { why: string }): JSX.Element {
  return (
    <div class="welcome">
      <div class="stack">
        <h2>Bash MCP is off here</h2>
        <p>
          <Untrusted text={why} />
        </p>
      </div>
    </div>
  );
}

export function Welcome({ place }: { place: Exclude<PanelState["place"], { off: string }> }): JSX.Element {
  const { post } = useHost();
  return (
    <div class="welcome">
      <div class="stack">
        <h2>No commands yet</h2>
        <p>The agent’s commands show here. Reads run at once; the rest wait for you.</p>
        <dl>
          <dt>Folder</dt>
          <dd class="literal">
            <Untrusted text={place.folder} />
          </dd>
          <dt>Shell</dt>
          <dd class="literal">
            <Untrusted text={place.shell} />
          </dd>
        </dl>
      </div>
      <div class="stack">
        <p>In Chat, choose agent mode and ask:</p>
        <blockquote>Use Bash MCP to run this project’s tests.</blockquote>
        <p>Or send a command yourself, with no model.</p>
        <Button look="primary" onClick={() => post({ type: "tryIt" })}>
          Try it
        </Button>
      </div>
      {place.offers.map(({ found, setup }) => (
        <div class="stack" role="group" aria-label="Setup offer">
          <p class="with-icon offer">
            <Icon name="lightbulb" />
            <span>
              This folder has{" "}
              <code>
                <Untrusted text={found} />
              </code>
              . Start every shell with this?
            </span>
          </p>
          <p class="code">
            <Untrusted block text={setup} />
          </p>
          <Button onClick={() => post({ type: "useSetup", setup })}>Use this setup</Button>
        </div>
      ))}
      <div class="stack">
        <p>
          Chat asks about each tool call itself. To be asked only here, choose <q>Always Allow Tools from Bash MCP</q>{" "}
          in the menu of its question.
        </p>
        <Button onClick={() => post({ type: "askOnce" })}>Stop Chat asking twice</Button>
      </div>
      <div class="stack">
        <p>Rules say what runs, what asks and what is refused.</p>
        <Button onClick={() => post({ type: "editRules" })}>Edit rules</Button>
      </div>
    </div>
  );
}
