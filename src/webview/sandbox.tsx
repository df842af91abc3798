// The parts of a waiting card that are about the sandbox.
import type { JSX } from "preact";
import type { ClickGuard } from "./click-guard";
import { Button, IconText } from "./controls";
import { truncate } from "./format";
import { Untrusted } from "./untrusted";

export function LeavesSandbox({ why }: { why?: string }): JSX.Element | null {
  if (!why) return null;
  return (
    <IconText class="box warning small" icon="unlock">
      <strong>Leaves the sandbox:</strong> <Untrusted text={truncate(why, 400)} />. Outside, a command can reach your
      files, your keys and the network.
    </IconText>
  );
}

/** For a question that would not have been asked with the sandbox on. */
export function SandboxOffer({ id, guard }: { id: string; guard: ClickGuard }): JSX.Element {
  return (
    <div class="stack sandbox-offer">
      <p class="muted small">In the sandbox, commands like this run unasked and can change only the workspace.</p>
      <Button
        icon="lock"
        title="Sets bashMcp.unlisted to sandbox in your user settings"
        guard={guard}
        intent={{ type: "runInSandbox", id }}
      >
        Turn on the sandbox and run
      </Button>
    </div>
  );
}

/** Says why the sandbox does not work on this machine. */
export function SandboxProblem({ text }: { text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <div class="box warning stack small">
      <p class="lines" role="alert">
        <strong>The sandbox cannot work here.</strong> <Untrusted block text={truncate(text, 2000)} />
      </p>
      <Button look="link" intent={{ type: "checkSetup" }}>
        Check Set-up
      </Button>
    </div>
  );
}
