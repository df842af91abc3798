// What the user is asked when a running command waits for hosts.
import type { Question } from "../../protocol/events";
import { listed } from "../../protocol/permissions";
import { entryFor, isListed, mayReachDatabase, type Destination } from "../../settings/hosts";
import { registryHostsOf } from "../../settings/registries";
import type { Settings } from "../../settings/table";

/** Permissions that a running command needs. */
export interface PermissionNeed extends Pick<Question, "offers" | "reasons" | "forEveryWorkspace" | "notUndoable"> {
  /** Whether these settings give any of them, perhaps through a wider entry. */
  isGiven: (settings: Settings) => boolean;
  /** Aborts when they are no longer needed. */
  signal: AbortSignal;
}

/** `hostsOf` gives the entries that count for the command. */
export function needForHosts(
  destinations: Destination[],
  hostsOf: (settings: Settings) => string[],
  signal: AbortSignal,
): PermissionNeed {
  const hosts = [...new Set(destinations.map(entryFor))].sort();
  const offered = new Set([...hosts, ...hosts.flatMap((host) => registryHostsOf(host) ?? [])]);
  return {
    offers: [...offered].map((value) => ({ kind: "host", value })),
    reasons: [{ part: "", verdict: "ask", why: `connects to ${listed(hosts)}`, by: "guard" }],
    forEveryWorkspace: hosts.every(registryHostsOf) || undefined,
    notUndoable: mayReachDatabase(hosts)
      ? ["Undo cannot take back what commands change there, such as a database's data."]
      : [],
    isGiven: (settings) => destinations.some((one) => isListed(hostsOf(settings), one)),
    signal,
  };
}
