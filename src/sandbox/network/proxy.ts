// The HTTP proxy through which most programs in the sandbox reach other hosts.
import { stripHopByHop } from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import { createServer, STATUS_CODES, type IncomingMessage } from "node:http";
import type { Server, Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { messageOf } from "../../files/errors";
import { RefusedError, type Gateway } from "./gateway";
import { forward, passOn } from "./sockets";

type Open = Gateway["open"];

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
  return forward(client, () => Promise.resolve(socket));
}

async function* inChunks(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const data of body)
    yield Buffer.concat([Buffer.from(`${data.length.toString(16)}\r\n`), data, Buffer.from("\r\n")]);
  yield Buffer.from("0\r\n\r\n");
}

/**
 * The request is written anew, so that nothing but it reaches the user's proxy. The response is passed on as it comes,
 * since parsing it would take longer than the download. So a connection carries one request.
 */
async function serveRequest(request: IncomingMessage, open: Open): Promise<void> {
  const { url = "", method, httpVersion, rawHeaders, socket: client } = request;
  const [, path] = /^https?:\/\/[^/?#\\]+([^#]*)/i.exec(url) ?? [];
  if (path === undefined || !URL.canParse(url))
    return endWith(client, 400, "This proxy takes a whole address that starts with http:// or https://.");
  const { protocol, hostname, host, port } = new URL(url);
  // axios sends the proxy an https:// address, where others would ask for a tunnel.
  const [use, usualPort] = protocol === "https:" ? (["https", 443] as const) : (["http", 80] as const);
  const { socket, proxyHeaders } = await open(hostname, Number(port || usualPort), client, use);

  const kept = stripHopByHop(request.headers);
  const headers = rawHeaders.flatMap((name, i) =>
    i % 2 === 0 && name.toLowerCase() in kept && !/^(host|content-length)$/i.test(name)
      ? `${name}: ${rawHeaders[i + 1]}`
      : [],
  );
  const { "transfer-encoding": encoding, "content-length": length } = request.headers;
  const head = [
    `${method} ${proxyHeaders ? `http://${host}` : ""}${path.replace(/^\/?/, "/")} HTTP/${httpVersion}`,
    ...[`Host: ${host}`, ...headers, ...(proxyHeaders ?? []), "Connection: close"],
    ...(encoding ? ["Transfer-Encoding: chunked"] : length ? [`Content-Length: ${length}`] : []),
  ];
  socket.write(`${head.join("\r\n")}\r\n\r\n`, "latin1");
  passOn(socket, client);
  if (client.on("close", () => socket.destroy()).destroyed) socket.destroy();
  await pipeline(encoding ? inChunks(request) : request, socket, { end: false }).catch(() => {});
}

/** Serves the connections that `listener` accepts. `mayUse` is for where other programs than the sandbox's can reach it. */
export function serveProxy(
  listener: Server,
  open: Open,
  mayUse?: (request: IncomingMessage) => Promise<boolean>,
): void {
  const used = new WeakSet<Socket>();
  async function answer(request: IncomingMessage): Promise<void> {
    if (mayUse && !(await mayUse(request)))
      return endWith(
        request.socket,
        407,
        "This proxy is a sandbox's own.",
        'Proxy-Authenticate: Basic realm="sandbox"',
      );
    return request.method === "CONNECT" ? serveTunnel(request, open) : serveRequest(request, open);
  }
  function serve(request: IncomingMessage): void {
    const { socket: client } = request;
    if (used.has(client)) return void client.destroySoon();
    used.add(client);
    answer(request).catch((error: unknown) =>
      endWith(client, error instanceof RefusedError ? 403 : 502, messageOf(error)),
    );
  }
  // A request waits for as long as the user takes to answer. Only its host may say "100 Continue".
  const proxy = createServer({ requestTimeout: 0, requireHostHeader: false }, serve)
    .on("checkContinue", serve)
    .on("connect", (request: IncomingMessage, client: Socket, early: Buffer) => {
      if (early.length > 0) client.unshift(early);
      serve(request);
    });
  Object.assign(listener, { allowHalfOpen: true, noDelay: true });
  listener.on("connection", (client) => proxy.emit("connection", client.on("error", () => {}).unref()));
}
