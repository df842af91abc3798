// The offer to turn the sandbox on, and why it cannot work.
import type { JSX } from "preact";
import type { ClickGuard } from "./click-guard";
import { Button } from "./controls";
import { truncate } from "./format";
import { Message } from "./untrusted";

/** For a question that would not have been asked with the sandbox on. */
export function SandboxOffer({ id, guard }: { id: string; guard: ClickGuard }): JSX.Element {
  return (
    <Button
      icon="lock"
      title="In the sandbox, commands like this run unasked and can change only the workspace. This sets bashMcp.unlisted to sandbox in your user settings."
      guard={guard}
      intent={{ type: "runInSandbox", id }}
    >
      Turn on the sandbox and run
    </Button>
  );
}

/** Says why the sandbox does not work on this machine. */
export function SandboxProblem({ text }: { text?: string }): JSX.Element | null {
  if (!text) return null;
  return (
    <div class="box warning stack small">
      <p class="lines" role="alert">
        <strong>The sandbox cannot work here.</strong> <Message text={truncate(text, 2000)} />
      </p>
      <Button look="link" intent={{ type: "checkSetup" }}>
        Check Set-up
      </Button>
    </div>
  );
}
