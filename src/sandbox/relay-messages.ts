// What the server and the relay say to each other. A reply that has no `error` comes with a socket.

export interface RelayRequest {
  id: number;
  action: "listen" | "connect";
  host: string;
  port: number;
}

export interface RelayReply {
  id: number;
  error?: string;
}
