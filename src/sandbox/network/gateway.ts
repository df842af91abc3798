// The one way out of the sandbox's network. It has each connection decided, and only then looks its name up and opens it,
// through the user's own proxy if they have one.
import {
  openConnectTunnel,
  proxyAuthHeader,
  resolveParentProxy,
  selectParentProxyUrl,
  shouldBypassParentProxy,
  stripBrackets,
} from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { once } from "node:events";
import { isIP, type Socket } from "node:net";
import { connect as connectWithTls } from "node:tls";
import { messageOf } from "../../files/errors";
import type { Destination } from "../../settings/hosts";
import type { NetworkRules } from "../backend";
import { Addresses } from "./addresses";
import { connectFor } from "./sockets";

/** A program that has closed its connection after waiting this long has given up. One that closed sooner may have sent all. */
const GIVEN_UP_MS = 1000;

export class RefusedError extends Error {}

/** What a client will send: any bytes, or one request that the proxy passes on, as it is or through TLS. */
export type Use = "bytes" | "http" | "https";

/** TLS may name a host only by its name. */
const serverNameOf = (host: string): string | undefined => (isIP(stripBrackets(host)) ? undefined : host);

export interface Upstream {
  socket: Socket;
  /** Present if the socket leads to the user's proxy, which takes the request as a proxy does, with these headers. */
  proxyHeaders?: string[];
}

export class Gateway {
  readonly #addresses = new Addresses();

  constructor(
    private readonly rules: Pick<NetworkRules, "decide" | "isClosed" | "onUnreachable">,
    /** The environment that holds the user's own proxy settings. */
    private readonly userEnv: () => NodeJS.ProcessEnv,
  ) {}

  /** Opens a connection for `client`. Rejects with a `RefusedError` if the host is not allowed. */
  async open(host: string, port: number, client: Socket, use: Use): Promise<Upstream> {
    const destination = this.#addresses.destinationOf(host, port);
    if (!destination || !(await this.rules.decide(destination, client)) || client.destroyed)
      throw new RefusedError("The sandbox refused this connection.");
    const startedAt = performance.now();
    const upstream = await this.#reach(destination, stripBrackets(host), client, use).catch((error: unknown) => {
      // Node reports one failure for each address of a name.
      const why = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      this.rules.onUnreachable(destination, client, why);
      throw new Error(why);
    });
    if (performance.now() - startedAt < GIVEN_UP_MS || !this.rules.isClosed(client)) return upstream;
    upstream.socket.destroy();
    throw new Error("The program has given up.");
  }

  async #reach(destination: Destination, host: string, client: Socket, use: Use): Promise<Upstream> {
    const upstream = await this.#connect(destination, host, client, use === "http");
    if (use !== "https") return upstream;
    const socket = connectWithTls({ socket: upstream.socket, host, servername: serverNameOf(host) });
    await once(socket, "secureConnect");
    return { socket };
  }

  async #connect({ name, port }: Destination, written: string, client: Socket, isRequest: boolean): Promise<Upstream> {
    const host = stripBrackets(name);
    const proxy = this.#usersProxyFor(host, isRequest);
    if (!proxy) {
      // The loopback has two addresses, and a server may listen on only the one that was written.
      const exact = name === "localhost" && /^(127\.0\.0\.1|::1)$/.test(written) ? written : host;
      const socket = connectFor(client, { host: exact, port, lookup: this.#addresses.lookupFor(port) });
      await once(socket, "connect");
      return { socket };
    }
    const isSecure = proxy.protocol === "https:";
    const address = { host: stripBrackets(proxy.hostname), port: Number(proxy.port) || (isSecure ? 443 : 80) };
    const servername = serverNameOf(proxy.hostname);
    const dial = (): Socket => (isSecure ? connectWithTls({ ...address, servername }) : connectFor(client, address));
    const [readyEvent, authHeader] = [isSecure ? "secureConnect" : "connect", proxyAuthHeader(proxy)] as const;
    if (!isRequest)
      return { socket: await openConnectTunnel({ dial, readyEvent, authHeader, destHost: host, destPort: port }) };
    const socket = dial();
    await once(socket, readyEvent);
    return { socket, proxyHeaders: authHeader ? [`Proxy-Authorization: ${authHeader}`] : [] };
  }

  #usersProxyFor(host: string, isRequest: boolean): URL | undefined {
    const env = this.userEnv();
    const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
    const http = read("http_proxy") ?? read("all_proxy") ?? "";
    const proxies = resolveParentProxy({ http, https: read("https_proxy") ?? http, noProxy: read("no_proxy") ?? "" });
    if (!proxies || shouldBypassParentProxy(proxies, host)) return undefined;
    return selectParentProxyUrl(proxies, { isHttps: !isRequest });
  }
}
