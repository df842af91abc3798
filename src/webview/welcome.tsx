// The panel before any command has run, and in a window where none can.
import type { ComponentChildren, JSX } from "preact";
import type { OnEnvironment, OffEnvironment } from "../protocol/panel";
import { Button, IconText } from "./controls";
import { SandboxProblem } from "./sandbox";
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

/** Its steps have the same names and order as those of the walkthrough and the README. */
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
      <Step name="Try it" intent="tryIt" look="primary">
        <p>Send a command as an agent would. It needs no model.</p>
      </Step>
      {environment.sandbox ? (
        <IconText icon="lock">The sandbox is on. You are asked when a command wants more than the workspace.</IconText>
      ) : (
        <Step name="Turn on the sandbox" intent="turnOnSandbox">
          <p>Let commands run unasked where they can change only the workspace.</p>
        </Step>
      )}
      <SandboxProblem text={environment.sandboxProblem} />
      {environment.withoutChat ? (
        <Step name="Connect your agent" intent="connectAgent">
          <p>Have this editor’s agent, or one in its terminal, send every command here.</p>
        </Step>
      ) : (
        <>
          <Step name="Open Chat" intent="openChat">
            <p>Ask the Bash agent, whose every command goes by your rules:</p>
            <blockquote>Find out how this project is tested, and run the tests.</blockquote>
          </Step>
          <Step name="Stop Chat asking twice" intent="askOnce">
            <p>Chat asks about each tool call too. You can have only this panel ask.</p>
          </Step>
        </>
      )}
      <Step name="Edit rules" intent="editRules">
        <p>Rules say what runs, what asks and what is refused.</p>
      </Step>
    </div>
  );
}

interface StepProps {
  name: string;
  intent: "tryIt" | "turnOnSandbox" | "openChat" | "askOnce" | "connectAgent" | "editRules";
  look?: "primary";
  children: ComponentChildren;
}

function Step({ name, intent, look, children }: StepProps): JSX.Element {
  return (
    <div class="stack">
      {children}
      <Button look={look} intent={{ type: intent }}>
        {name}
      </Button>
    </div>
  );
}
