// The HTTP proxy through which sandboxed commands reach other hosts.
import type { Server as HttpServer } from "node:http";
import type { Server, Socket } from "node:net";
import { destinationOf } from "../settings/hosts";
import type { ConnectionFilter } from "./backend";

interface ProxyOptions {
  filter: ConnectionFilter;
  /** The environment that holds the user's own proxy settings. */
  userEnv(): NodeJS.ProcessEnv;
  /** The password that clients must give, where other programs than the sandbox's can reach the proxy. */
  token?: string;
}

/** The variables that send a command's requests to the proxy at `url`. */
export function proxyVariables(url: string): Record<string, string> {
  const direct = "localhost,127.0.0.1,::1,0.0.0.0";
  const both = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: direct };
  return {
    ...both,
    ...Object.fromEntries(Object.entries(both).map(([name, value]) => [name.toLowerCase(), value])),
    // These programs prefer a setting of their own, or ignore the usual variables.
    npm_config_proxy: url,
    npm_config_https_proxy: url,
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    NODE_USE_ENV_PROXY: "1",
  };
}

async function createProxy(options: ProxyOptions): Promise<HttpServer> {
  const { createHttpProxyServer, createResolvedAddressGuard, resolveParentProxy } = await import("./sandbox-library");
  const guard = createResolvedAddressGuard();
  return createHttpProxyServer({
    filter(port, host, client) {
      const destination = destinationOf(host, port);
      return destination !== undefined && options.filter(destination, client as Socket);
    },
    // An allowed name must not lead to the loopback or to a link-local address.
    lookupFor: (port) => guard.lookupFor(port),
    get parentProxy() {
      const env = options.userEnv();
      const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()];
      const http = read("http_proxy") ?? read("all_proxy") ?? "";
      return resolveParentProxy({ http, https: read("https_proxy") ?? http, noProxy: read("no_proxy") ?? "" });
    },
    proxyAuthToken: options.token,
  });
}

/** Serves the connections that `listener` accepts. The proxy's code is loaded for the first of them. */
export function serveProxy(listener: Server, options: ProxyOptions): void {
  let proxy: Promise<HttpServer> | undefined;
  Object.assign(listener, { pauseOnConnect: true, allowHalfOpen: true, noDelay: true });
  listener.on("connection", (client) => {
    client.on("error", () => {}).unref();
    (proxy ??= createProxy(options)).then(
      (server) => server.emit("connection", client) && client.resume(),
      () => client.destroy(),
    );
  });
}
