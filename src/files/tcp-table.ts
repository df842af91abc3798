// What Linux tells about the TCP sockets of a process's network namespace. Reading a table to its end takes several
// milliseconds, however few rows it has.
import { closeSync, openSync, readFileSync, readSync } from "node:fs";
import { disk, entriesOf } from "./disk";
import { attempt } from "./errors";
import { readProcessStat, type ProcessStat } from "./process-stat";

const LISTEN = "0A";
const ROW = /^ *\d+: (\w+):(\w+) (\w+):(\w+) (\w+)(?: +\S+){5} +(\d+)/;
/** Linux works out only as much of a table as is read, so it is read about a row at a time. */
const READ_BYTES = 150;
/** How the names of the files for IPv6 and for IPv4 end. */
const IP_VERSIONS = ["6", ""];

/** The addresses, as the table spells them, that a connection to the loopback reaches. */
const LOOPBACK_FOR: Record<string, string> = {
  "00000000": "127.0.0.1",
  "0100007F": "127.0.0.1",
  "0000000000000000FFFF00000100007F": "127.0.0.1",
  "00000000000000000000000000000000": "::1",
  "00000000000000000000000001000000": "::1",
};

interface TcpSocket {
  address: string;
  port: number;
  remoteAddress: string;
  remotePort: number;
  state: string;
  inode: string;
}

/** Undefined for a process that has ended, and for a file of IPv6 on a system without it. */
function readProcFile(path: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${path}`, "latin1"));
}

function socketsInUse(pid: number | "self", version: string): number {
  return Number(/^TCP6?: inuse (\d+)/m.exec(readProcFile(`${pid}/net/sockstat${version}`) ?? "")?.[1] ?? 0);
}

/** The listening sockets come first. */
function* tcpSockets(pid: number | "self", version: string): Generator<TcpSocket> {
  if (socketsInUse(pid, version) === 0) return;
  const buffer = Buffer.alloc(READ_BYTES);
  let file: number | undefined;
  try {
    file = openSync(`/proc/${pid}/net/tcp${version}`, "r");
    let unfinishedRow = "";
    for (let length = readSync(file, buffer); length > 0; length = readSync(file, buffer)) {
      const rows = (unfinishedRow + buffer.toString("latin1", 0, length)).split("\n");
      unfinishedRow = rows.pop() ?? "";
      for (const row of rows) {
        const [, address, port = "", remoteAddress = "", remotePort = "", state = "", inode = ""] = ROW.exec(row) ?? [];
        if (address)
          yield {
            address,
            port: parseInt(port, 16),
            remoteAddress,
            remotePort: parseInt(remotePort, 16),
            state,
            inode,
          };
      }
    }
  } catch {
    // The process has ended, or we are out of descriptors. The next scan tries again.
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

const allSockets = (pid: number): TcpSocket[] => IP_VERSIONS.flatMap((version) => [...tcpSockets(pid, version)]);

/** Each port that listens on the loopback, with the address at which to reach it. */
export function listeningPorts(pid: number | "self"): Map<number, string> {
  const ports = new Map<number, string>();
  for (const version of IP_VERSIONS) {
    for (const { address, port, state } of tcpSockets(pid, version)) {
      if (state !== LISTEN) break;
      const host = LOOPBACK_FOR[address];
      if (host) ports.set(port, host);
    }
  }
  return ports;
}

/** The number of sockets in use, which is quick to read. While it stays, the tables have most likely not changed. */
export function socketCount(pid: number | "self"): string {
  return IP_VERSIONS.map((version) => socketsInUse(pid, version)).join();
}

/** The connections in `pid`'s network that a process still has open, each as "PORT REMOTE_PORT". */
export function openConnections(pid: number): Set<string> {
  const sockets = allSockets(pid);
  return new Set(sockets.flatMap(({ port, remotePort, inode }) => (inode === "0" ? [] : `${port} ${remotePort}`)));
}

/** The ports of an IPv4 address in `pid`'s network that have a connection, or had one in the last minute. */
export function portsInUseAt(pid: number, address: string): number[] {
  const spelled = Buffer.from(address.split(".").map(Number).reverse()).toString("hex").toUpperCase();
  const sockets = allSockets(pid).filter(({ state }) => state !== LISTEN);
  const ports = sockets.flatMap((one) =>
    one.address.endsWith(spelled) ? one.port : one.remoteAddress.endsWith(spelled) ? one.remotePort : [],
  );
  return [...new Set(ports)];
}

/** The process in `pid`'s network which has connected from one port to another, and then its ancestors. */
export function processConnecting(pid: number, from: number, to: number): ProcessStat[] {
  const sockets = allSockets(pid);
  const socket = sockets.find(({ port, remotePort }) => port === from && remotePort === to);
  if (!socket) return [];
  const network = disk.readLink(`/proc/${pid}/ns/net`);
  const holdsSocket = (name: string): boolean =>
    disk.readLink(`/proc/${name}/ns/net`) === network &&
    entriesOf(`/proc/${name}/fd`).some(
      (fd) => disk.readLink(`/proc/${name}/fd/${fd.name}`) === `socket:[${socket.inode}]`,
    );
  const owner = entriesOf("/proc").findLast(({ name }) => /^\d/.test(name) && holdsSocket(name));
  const withAncestors = (id: number): ProcessStat[] => {
    const stat = id > 1 ? attempt(() => readProcessStat(id)) : undefined;
    return stat ? [stat, ...withAncestors(stat.parent)] : [];
  };
  return withAncestors(Number(owner?.name));
}
