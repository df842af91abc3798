// Which addresses are the user's own machine or link-local. An allowed name must not lead there, and `*` does not cover them.
import { stripBrackets } from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { createResolvedAddressGuard } from "@anthropic-ai/sandbox-runtime/dist/sandbox/resolved-address-guard.js";
import { isIP, type LookupFunction } from "node:net";
import { normalHostName, type Destination } from "../../settings/hosts";

type GuardOptions = Parameters<typeof createResolvedAddressGuard>[0];

export class Addresses {
  readonly #guard: ReturnType<typeof createResolvedAddressGuard>;

  /** `system` stands in for the system's resolver and its list of addresses. */
  constructor(system?: Pick<NonNullable<GuardOptions>, "resolve" | "localAddresses">) {
    this.#guard = createResolvedAddressGuard(system);
  }

  /** Undefined if `host` is neither a name nor an address. Nothing is looked up. */
  destinationOf(host: string, port: number): Destination | undefined {
    const name = normalHostName(host);
    if (name === undefined || !(port >= 1 && port <= 65535)) return undefined;
    const address = stripBrackets(name);
    // The guard lets an address through that is given as such, so it is asked what it would say of a name.
    const isLocal = name === "localhost" || (isIP(address) > 0 && !this.#guard.permits("any.invalid", address, port));
    return { name, port, isLocal };
  }

  /** Looks a name up for real, and fails unless it has an address elsewhere. */
  lookupFor(port: number): LookupFunction {
    return this.#guard.lookupFor(port);
  }
}
