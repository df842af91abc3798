// Carries data between two connections.
import { connect, type Socket, type TcpNetConnectOpts } from "node:net";

const READ_BYTES = 2 ** 20;
/** A smaller piece is copied, so that it does not hold a whole buffer while it waits to be sent. */
const MIN_SHARED_BYTES = 16 * 1024;

/**
 * Opens a connection whose data will be piped to `client`. Node reads 64 KiB at a time, each into new memory, and that
 * doubles the time of a download. So this reads into a few large buffers, and uses each again once its data has been sent.
 */
export function connectFor(client: Socket, options: TcpNetConnectOpts): Socket {
  const [free, inUse]: [Uint8Array[], Uint8Array[]] = [[], []];
  const reclaim = (): void => {
    if (socket.readableLength + client.writableLength === 0) free.push(...inUse.splice(0));
  };
  const socket: Socket = connect({
    ...options,
    onread: {
      buffer: () => free.pop() ?? Buffer.allocUnsafeSlow(READ_BYTES),
      callback(length, buffer) {
        reclaim();
        const [data, isSmall] = [buffer.subarray(0, length), length < MIN_SHARED_BYTES];
        (isSmall ? free : inUse).push(buffer);
        const wantsMore = socket.push(isSmall ? Buffer.from(data) : data);
        reclaim();
        return wantsMore;
      },
    },
  });
  return socket;
}

/** Passes on what `from` sends, and ends `to` after it. */
export function passOn(from: Socket, to: Socket): void {
  from.allowHalfOpen = true;
  from.setNoDelay().unref();
  from.on("error", () => to.destroy()).on("close", () => to.destroySoon());
  from.pipe(to);
}

/** Passes data both ways. Each direction ends by itself, as some clients close theirs and then wait for the reply. */
function join(a: Socket, b: Socket): void {
  passOn(a, b);
  passOn(b, a);
  if (a.destroyed) b.destroy();
}

/** Joins `client` to the connection that `open` gives. If it gives none, `client` is closed. */
export async function forward(client: Socket, open: () => Promise<Socket | undefined>): Promise<void> {
  client.on("error", () => {}).unref();
  const target = await open().catch(() => undefined);
  if (target) join(client, target);
  else client.destroy();
}
