// The parts of a waiting card that are about the sandbox and about what lies outside the workspace.
import type { JSX } from "preact";
import type { WaitingCard } from "../protocol/panel";
import type { ClickGuard } from "./click-guard";
import { Button, Icon, useExtensionHost } from "./controls";
import { truncate, Untrusted } from "./text";

const MOST_FOLDERS = 3;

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

export function AlwaysAllowHost({ id, host, guard }: { id: string; host: string; guard: ClickGuard }): JSX.Element {
  const { post } = useExtensionHost();
  return (
    <Button
      title="Adds it to bashMcp.hosts in this workspace's settings"
      inert={guard.inert}
      onClick={guard.wrap(() => post({ type: "allowHost", id, scope: "workspace" }))}
    >
      Always allow{" "}
      <code>
        <Untrusted text={host} />
      </code>
    </Button>
  );
}

/** A button for each folder outside the workspace that the question is about. */
export function AddFolders({ card: { id, reasons }, guard }: { card: WaitingCard; guard: ClickGuard }): JSX.Element {
  const { post } = useExtensionHost();
  const folders = new Set(reasons.flatMap(({ folderToAdd }) => folderToAdd ?? []));
  return (
    <>
      {[...folders].slice(0, MOST_FOLDERS).map((folder) => (
        <Button
          key={folder}
          title="Adds it to bashMcp.folders. Commands may then use it as they use the workspace."
          inert={guard.inert}
          onClick={guard.wrap(() => post({ type: "addFolder", id, folder }))}
        >
          Add folder{" "}
          <code>
            <Untrusted text={folder} />
          </code>
        </Button>
      ))}
    </>
  );
}
