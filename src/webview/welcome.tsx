// The panel before any command has run, and in a window where none can.
import type { JSX } from "preact";
import type { OnEnvironment, OffEnvironment } from "../protocol/panel";
import { Button } from "./controls";
import { Untrusted } from "./untrusted";

export function Off({ environment }: { environment: OffEnvironment }): JSX.Element {
  return (
    <div class="welcome">
      <div class="stack">
        <h2>Bash MCP is off here</h2>
        <p>
          <Untrusted text={environment.off} />
        </p>
        {environment.needsFolder && (
          <Button look="primary" intent={{ type: "openFolder" }}>
            Open Folder
          </Button>
        )}
      </div>
    </div>
  );
}

export function Welcome({ environment }: { environment: OnEnvironment }): JSX.Element {
  return (
    <div class="welcome">
      <div class="stack">
        <h2>No commands yet</h2>
        <p>The agent’s commands show here, to approve, watch and undo.</p>
        <dl>
          <dt>Folder</dt>
          <dd class="literal">
            <Untrusted text={environment.folder} />
          </dd>
          <dt>Shell</dt>
          <dd class="literal">
            <Untrusted text={environment.shell} />
          </dd>
        </dl>
      </div>
    </div>
  );
}
