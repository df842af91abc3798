// Makes the list of listening ports quick to read. After the last listener, Linux searches a large hash table for the
// first connection. With none, that takes 5 ms, which is more than a short command does. A few idle ones end it early.
import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

const CONNECTIONS_PER_ADDRESS = 16;

async function connectToSelf(host: string, sockets: Socket[]): Promise<void> {
  const keep = (socket: Socket): void => void sockets.push(socket.on("error", () => {}).unref());
  const server = createServer(keep).listen(0, host);
  try {
    await once(server, "listening");
    for (let i = 0; i < CONNECTIONS_PER_ADDRESS; i++) {
      const client = connect((server.address() as AddressInfo).port, host);
      keep(client);
      await Promise.all([once(client, "connect"), once(server, "connection")]);
    }
  } finally {
    server.close();
  }
}

/** Opens them on the loopback, where the system has one. Resolves to a function that closes them. */
export async function openIdleConnections(): Promise<() => void> {
  const sockets: Socket[] = [];
  await Promise.allSettled(["127.0.0.1", "::1"].map((host) => connectToSelf(host, sockets)));
  return () => sockets.forEach((socket) => socket.destroy());
}
