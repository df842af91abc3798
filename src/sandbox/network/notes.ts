// What the model and the user are told about a command's connections.
import type { PermissionOutcome } from "../../protocol/events";
import { listed } from "../../protocol/permissions";
import { noteOf, type SandboxNote } from "../../protocol/sandbox-note";
import type { CommandOutcome } from "../../shell/execution";
import type { Backend } from "../backend";
import type { ConnectingCommand } from "./connections";

const MAX_NAMED = 3;

function refusalNote(hosts: string, { by, why }: PermissionOutcome): SandboxNote {
  const refused = `the sandbox refused a connection to ${hosts}`;
  const noRetry = "Do not retry it, also not with outside: true, unless the user agrees";
  const noDenial = "That is no denial, and the next connection asks again. There is no need for outside: true";
  switch (by) {
    case "user":
      // The row has the user's answer already.
      return { forModel: `${refused}, which the user denied. ${noRetry}${why ? `. Their note: ${why}` : ""}` };
    case "rule":
      return noteOf(`${refused}, since the command is now denied. ${why}`, noRetry);
    case "nobody":
      return noteOf(
        `${refused}, since nobody answered the question about it: ${why}`,
        `${noDenial}. The user can also add it to the hosts setting`,
      );
    case "cancel":
      return noteOf(
        `the connection to ${hosts} was closed before the user had answered about it, so nothing was sent`,
        noDenial,
      );
  }
}

/** One note for all the hosts that were refused for one reason. */
function refusalNotes({ outcomes }: ConnectingCommand): SandboxNote[] {
  const refused = [...outcomes].filter(([, { verdict }]) => verdict === "deny");
  const reasonOf = ({ by, why }: PermissionOutcome): string => `${by} ${why}`;
  return [...new Map(refused.map(([, outcome]) => [reasonOf(outcome), outcome]))].map(([reason, outcome]) => {
    const hosts = refused.flatMap(([host, other]) => (reasonOf(other) === reason ? host : []));
    return refusalNote(listed(hosts), outcome);
  });
}

export function networkNotes(
  command: ConnectingCommand,
  { stdout, stderr, failed }: CommandOutcome,
  backend: Backend,
): SandboxNote[] {
  const output = failed === false ? "" : `${stderr}\n${stdout}`;
  const unreachable = failed === false ? [] : [...command.unreachable];
  const advice = (why: string): string =>
    why.startsWith("Proxy refused")
      ? ". That is the user's own proxy, which NO_PROXY in their environment would leave out"
      : "";
  const others = [
    ...unreachable.map(([host, why]) => noteOf(`${host} is allowed, but could not be reached: ${why}${advice(why)}`)),
    ...backend.notesOnNames([...command.lookedUp], output),
    ...[...command.refusedUnasked]
      .filter((host) => failed && output.includes(host))
      .map((host) =>
        noteOf(
          `the sandbox refused a connection to ${host} unasked, since Chromium calls it by itself. If the page needs it, the user can add it to bashMcp.hosts`,
        ),
      ),
  ];
  return [...refusalNotes(command), ...others.slice(0, MAX_NAMED)];
}
