// The parts of a waiting card that are about the sandbox.
import type { JSX } from "preact";
import type { ClickGuard } from "./click-guard";
import { Button, Icon, useExtensionHost } from "./controls";
import { truncate, Untrusted } from "./text";

export function LeavesSandbox({ why }: { why?: string }): JSX.Element | null {
  if (!why) return null;
  return (
    <p class="box warning with-icon small">
      <Icon name="unlock" />
      <span>
        <strong>Leaves the sandbox:</strong> <Untrusted text={truncate(why, 400)} />. Outside, a command can reach your
        files, your keys and the network.
      </span>
    </p>
  );
}

/** For a question that would not have been asked with the sandbox on. */
export function SandboxOffer({ id, guard }: { id: string; guard: ClickGuard }): JSX.Element {
  const { post } = useExtensionHost();
  return (
    <div class="stack sandbox-offer">
      <p class="muted small">In the sandbox, commands like this run unasked and can change only the workspace.</p>
      <Button
        icon="lock"
        title="Sets bashMcp.unlisted to sandbox in your user settings"
        inert={guard.inert}
        onClick={guard.wrap(() => post({ type: "runInSandbox", id }))}
      >
        Turn on the sandbox and run
      </Button>
    </div>
  );
}

/** Says why the sandbox does not work on this machine. */
export function SandboxProblem({ text }: { text?: string }): JSX.Element | null {
  const { post } = useExtensionHost();
  if (!text) return null;
  return (
    <div class="box warning stack small">
      <p class="lines" role="alert">
        <strong>The sandbox cannot work here.</strong> <Untrusted block text={truncate(text, 2000)} />
      </p>
      <Button look="link" onClick={() => post({ type: "checkSetup" })}>
        Check Set-up
      </Button>
    </div>
  );
}
