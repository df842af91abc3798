// The relay: a program that runs in the sandbox's network, makes sockets there and hands them to the server. It is
// outside the sandbox's process namespace, so nothing inside can see or signal it. No data passes through it.
import { createSocket } from "node:dgram";
import { connect, createServer } from "node:net";
import type { RelayReply, RelayRequest } from "./relay";

process.on("message", ({ id, action, host, port }: RelayRequest) => {
  const fail = (error: Error): void => void process.send?.({ id, error: error.message } satisfies RelayReply);
  if (action === "listen") {
    // A connection that arrives before the server has taken over is refused, as it would have been a moment earlier.
    const server = createServer((early) => early.destroy()).on("error", fail);
    server.listen({ host, port, ipv6Only: true }, () => process.send?.({ id }, server, () => server.close()));
  } else if (action === "listenForUdp") {
    const socket = createSocket("udp4").on("error", fail);
    socket.bind(port, host, () => process.send?.({ id }, socket, () => socket.close()));
  } else {
    // Paused, since what the relay read from the socket would be lost.
    const socket = connect({ host, port }).pause().on("error", fail);
    socket.on("connect", () => process.send?.({ id }, socket));
  }
});
process.on("disconnect", () => process.exit());
