// What the Linux and the macOS sandbox have in common: what they are told to enforce, and what they give back.
import type { Socket } from "node:net";
import type { PathTable } from "../policy";
import type { Destination } from "../settings/hosts";
import type { Confinement } from "../shell/execution";

/** The server's folders for one sandbox. */
export interface SandboxFolders {
  /** For the server alone. */
  root: string;
  /** See `Confinement.shellFiles`. */
  shellFiles: string;
  /** The private `/tmp`. */
  tmp: string;
}

/** Decides whether a connection from inside may go on. */
export type ConnectionFilter = (destination: Destination, client: Socket) => Promise<boolean>;

export interface BackendOptions {
  folders: SandboxFolders;
  /** Where to look for our helper programs. */
  searchPath: string;
  filter: ConnectionFilter;
  /** The environment that holds the user's own proxy settings. */
  userEnv(): NodeJS.ProcessEnv;
  /** Whether a command is running inside. */
  hasRunningCommand(): boolean;
}

/** One system's way to confine commands. */
export interface Backend {
  /** False once a process that the sandbox needs has died. */
  readonly alive: boolean;
  /** Whether `/tmp` inside is `SandboxFolders.tmp`. */
  readonly hasPrivateTmp: boolean;
  /** Every path in the table exists. */
  confine(paths: PathTable, searchPath: string): Confinement;
  /** Whether it is certain that no process runs inside but shells that wait for a command. */
  hasOnlyShells(): boolean;
  /** Brings the forwarded ports up to date, which takes several milliseconds. */
  refreshPorts(): Promise<void>;
  /** The leader of the process that made the connection, if that can be found out. */
  leaderBehind(client: Socket): number | undefined;
  /** Those of the connections from inside that their program has closed. Nothing is read from them to find that out. */
  closedAmong(clients: Socket[]): Socket[];
  close(): void;
}
