// The HTTP proxy through which most programs in the sandbox reach other hosts.
import { createServer, STATUS_CODES, type IncomingMessage } from "node:http";
import type { Server, Socket } from "node:net";
import { messageOf } from "../../files/errors";
import { RefusedError, type Gateway } from "./gateway";
import { MAX_HEAD_BYTES, passRequest } from "./plain-http";
import { join } from "./sockets";

type Open = Gateway["open"];

/** The variables that send a command's requests to the proxy at `url`, but for those to the loopback and its other `names`. */
export function proxyVariables(url: string, names: string[] = []): Record<string, string> {
  const direct = [...new Set(["localhost", "127.0.0.1", "::1", "0.0.0.0", ...names])].join();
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

function endWith(client: Socket, status: number, text: string, ...headers: string[]): void {
  const head = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, "Connection: close"];
  client.resume().end(`${head.join("\r\n")}\r\nContent-Length: ${Buffer.byteLength(text) + 1}\r\n\r\n${text}\n`);
}

export function hasPassword({ headers }: IncomingMessage, password: string): boolean {
  const [, credentials = ""] = /^basic +(\S+)/i.exec(headers["proxy-authorization"] ?? "") ?? [];
  return Buffer.from(credentials, "base64").toString().replace(/^.*?:/s, "") === password;
}

async function serveTunnel({ url = "", socket: client }: IncomingMessage, open: Open): Promise<void> {
  const [, host, port] = /^(.+):(\d+)$/.exec(url) ?? [];
  if (!host) return endWith(client, 400, "CONNECT takes HOST:PORT.");
  const { socket } = await open(host, Number(port), client, "bytes");
  client.write("HTTP/1.1 200 Connection Established\r\n\r\n");
  join(client, socket);
}

async function serveRequest(request: IncomingMessage, open: Open, isUpgrade: boolean): Promise<void> {
  const { url = "", socket: client } = request;
  const [, path] = /^https?:\/\/[^/?#\\]+([^#]*)/i.exec(url) ?? [];
  if (path === undefined || !URL.canParse(url))
    return endWith(client, 400, "This proxy takes a whole address that starts with http:// or https://.");
  const { protocol, hostname, host, port } = new URL(url);
  // axios sends the proxy an https:// address, where others would ask for a tunnel.
  const isSecure = protocol === "https:";
  const use = isSecure ? "https" : isUpgrade ? "bytes" : "http";
  const upstream = await open(hostname, Number(port) || (isSecure ? 443 : 80), client, use);
  return passRequest(request, { host, path: path.replace(/^\/?/, "/"), isUpgrade }, upstream);
}

/** Serves the connections that `listener` accepts. `mayUse` is for where other programs than the sandbox's can reach it. */
export function serveProxy(
  listener: Server,
  open: Open,
  mayUse?: (request: IncomingMessage) => Promise<boolean>,
): void {
  const used = new WeakSet<Socket>();
  async function answer(request: IncomingMessage, isUpgrade: boolean): Promise<void> {
    if (mayUse && !(await mayUse(request)))
      return endWith(
        request.socket,
        407,
        "This proxy is a sandbox's own.",
        'Proxy-Authenticate: Basic realm="sandbox"',
      );
    return request.method === "CONNECT" ? serveTunnel(request, open) : serveRequest(request, open, isUpgrade);
  }
  function serve(request: IncomingMessage, isUpgrade = false): void {
    const { socket: client } = request;
    if (used.has(client)) return void client.destroySoon();
    used.add(client);
    answer(request, isUpgrade).catch((error: unknown) =>
      endWith(client, error instanceof RefusedError ? 403 : 502, messageOf(error)),
    );
  }
  function takeOver(request: IncomingMessage, client: Socket, early: Buffer): void {
    if (early.length > 0) client.unshift(early);
    serve(request, true);
  }
  // A request waits for as long as the user takes to answer. Only its host may say "100 Continue".
  const proxy = createServer({ requestTimeout: 0, requireHostHeader: false, maxHeaderSize: MAX_HEAD_BYTES });
  for (const event of ["request", "checkContinue"]) proxy.on(event, (request: IncomingMessage) => serve(request));
  proxy.on("connect", takeOver).on("upgrade", takeOver);
  Object.assign(listener, { allowHalfOpen: true, noDelay: true });
  listener.on("connection", (client) => proxy.emit("connection", client.on("error", () => {}).unref()));
}
