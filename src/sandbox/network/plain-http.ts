// Passes on one HTTP request that was sent to the proxy. The request is written anew, so that nothing but it reaches the
// user's own proxy. The response's body is not parsed, which would take longer than the download. So its end is not known,
// and the connection closes after it.
import { stripHopByHop } from "@anthropic-ai/sandbox-runtime/dist/sandbox/parent-proxy.js";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import type { Upstream } from "./gateway";
import { join, passOn } from "./sockets";

export const MAX_HEAD_BYTES = 256 * 1024;

interface Target {
  host: string;
  path: string;
  /** The request asks for another protocol, such as WebSocket. `Upstream` then leads to the host itself. */
  isUpgrade: boolean;
}

function headOf(request: IncomingMessage, { host, path, isUpgrade }: Target, proxyHeaders?: string[]): string {
  const { method, httpVersion, rawHeaders, headers } = request;
  // An offer of HTTP/2 is mostly declined, and the client would then send this host its requests for others.
  const switches = isUpgrade && headers.upgrade !== "h2c";
  const kept = stripHopByHop(headers);
  const isKept = (name: string): boolean =>
    switches ? !/^(host$|proxy-)/i.test(name) : name.toLowerCase() in kept && !/^(host|content-length)$/i.test(name);
  const { "transfer-encoding": encoding, "content-length": length } = headers;
  const framing = encoding ? ["Transfer-Encoding: chunked"] : length ? [`Content-Length: ${length}`] : [];
  const lines = [
    `${method} ${proxyHeaders ? `http://${host}` : ""}${path} HTTP/${httpVersion}`,
    `Host: ${host}`,
    ...rawHeaders.flatMap((name, i) => (i % 2 === 0 && isKept(name) ? `${name}: ${rawHeaders[i + 1]}` : [])),
    ...(switches ? [] : [...(proxyHeaders ?? []), ...framing, "Connection: close"]),
  ];
  return `${lines.join("\r\n")}\r\n\r\n`;
}

async function* inChunks(body: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  for await (const data of body)
    yield Buffer.concat([Buffer.from(`${data.length.toString(16)}\r\n`), data, Buffer.from("\r\n")]);
  yield Buffer.from("0\r\n\r\n");
}

/** Many servers close when they are asked to without saying so, and a client would then send its next request in vain. */
function passResponse(socket: Socket, client: Socket): void {
  let text = "";
  const close = (): void => void client.destroy();
  function readHead(data: Buffer): void {
    text += data.toString("latin1");
    // "100 Continue" and its like come before the response.
    const [early = ""] = /^(?:HTTP\/\S+ 1\d\d[^]*?\n\r?\n)*/.exec(text) ?? [];
    const [whole] = /^HTTP\/\S+ [^1][^]*?\n(?=\r?\n)/.exec(text.slice(early.length)) ?? [];
    client.write(early, "latin1");
    text = text.slice(early.length);
    if (whole === undefined) return void (text.length > MAX_HEAD_BYTES && socket.destroy());
    const kept = whole.replace(/^((proxy-)?connection|keep-alive):.*\r?\n/gim, "");
    client.write(`${kept}Connection: close\r\n${text.slice(whole.length)}`, "latin1");
    socket.off("data", readHead).off("close", close);
    passOn(socket, client);
  }
  socket
    .on("error", () => {})
    .on("close", close)
    .on("data", readHead)
    .resume();
}

export async function passRequest(
  request: IncomingMessage,
  target: Target,
  { socket, proxyHeaders }: Upstream,
): Promise<void> {
  const { socket: client, headers } = request;
  socket
    .setNoDelay()
    .unref()
    .write(headOf(request, target, proxyHeaders), "latin1");
  if (target.isUpgrade) return join(client, socket);
  passResponse(socket, client);
  if (client.on("close", () => socket.destroy()).destroyed) socket.destroy();
  await pipeline(headers["transfer-encoding"] ? inChunks(request) : request, socket, { end: false }).catch(() => {});
}
