// Carries data between two connections.
import { connect, type Socket, type TcpNetConnectOpts } from "node:net";
import { TLSSocket } from "node:tls";

/** A read of at most this much is copied, so that it does not hold a large buffer while it waits to be sent. */
const SMALL_BYTES = 32 * 1024;
const LARGE_BYTES = 2 ** 20;

/** After a failure, the time that each side gets to read what came before it. */
const LAST_READ_MS = 100;
/** A connection that one side has ended is closed when nothing has come back for this long. */
const HALF_CLOSED_MS = 10 * 60_000;

/**
 * Opens a connection whose data will be written to `client`, and to nothing else. Node reads 64 KiB at a time, each into new
 * memory, and that doubles the time of a download. So once much arrives, this reads into a few large buffers, and uses
 * each again when its data has been sent.
 */
export function connectFor(client: Socket, options: TcpNetConnectOpts): Socket {
  const [free, inUse]: [Uint8Array[], Uint8Array[]] = [[Buffer.allocUnsafeSlow(SMALL_BYTES)], []];
  const reclaim = (): void => {
    if (socket.readableLength + client.writableLength === 0) free.push(...inUse.splice(0));
  };
  const socket: Socket = connect({
    ...options,
    onread: {
      buffer: () => free.pop() ?? Buffer.allocUnsafeSlow(LARGE_BYTES),
      callback(length, buffer) {
        reclaim();
        const [data, isCopied] = [buffer.subarray(0, length), length <= SMALL_BYTES];
        const isOutgrown = length === buffer.length && buffer.length === SMALL_BYTES;
        if (!isOutgrown) (isCopied ? free : inUse).push(buffer);
        const wantsMore = socket.push(isCopied ? Buffer.from(data) : data);
        reclaim();
        return wantsMore;
      },
    },
  });
  // A host may refuse an upload and close. Node would stop reading at the failed write, and lose the reply that says why.
  const write = socket._write.bind(socket);
  socket._writev = undefined;
  socket._write = (data, encoding, done) =>
    write(data, encoding, (error) => (error ? setTimeout(done, LAST_READ_MS, error) : done()));
  return socket;
}

/** Closes a connection so that its other side sees an error, and takes nothing for complete. TLS shows that by itself. */
function reset(socket: Socket): void {
  if (socket instanceof TLSSocket || socket.writableEnded) socket.destroy();
  else if (!socket.destroyed) socket.resetAndDestroy();
}

/** Passes on what `from` sends, and ends `to` after it. */
export function passOn(from: Socket, to: Socket): void {
  from.allowHalfOpen = true;
  from.setNoDelay().unref();
  from
    .on("error", () => {})
    .on("close", (hadError) => (hadError ? setTimeout(reset, LAST_READ_MS, to).unref() : to.destroySoon()));
  // `pipe` would stop reading after each large piece, also one that the system has taken at once.
  from.on("data", (data: Buffer) => {
    to.write(data, () => to.writableLength === 0 && from.resume());
    if (to.writableLength > 0) from.pause();
  });
  const end = (): void => void to.end().setTimeout(HALF_CLOSED_MS, () => to.destroy());
  if (from.readableEnded) end();
  else from.on("end", end).resume();
}

/** Passes data both ways. Each direction ends by itself, as some clients close theirs and then wait for the reply. */
export function join(a: Socket, b: Socket): void {
  passOn(a, b);
  passOn(b, a);
  if (a.destroyed) b.destroy();
}

/** Joins `client` to the connection that `open` gives. If that fails, `client` is reset. */
export async function forward(client: Socket, open: () => Promise<Socket>): Promise<void> {
  client.on("error", () => {}).unref();
  const target = await open().catch(() => undefined);
  if (target) join(client, target);
  else reset(client);
}
