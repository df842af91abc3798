// What the Linux and the macOS sandbox have in common: what they are told to enforce, and what they give back.
import type { Socket } from "node:net";
import type { PathTable } from "../policy";
import type { SandboxNote } from "../protocol/sandbox-note";
import type { Destination } from "../settings/hosts";
import type { Confinement } from "../shell/execution";
import type { Tmp } from "./tmp/tmp";

/** The server's folders for one sandbox. */
export interface SandboxFolders {
  /** For the server alone. */
  root: string;
  /** See `Confinement.shellFiles`. */
  shellFiles: string;
}

/** What the network asks of the server, and tells it. */
export interface NetworkRules {
  /** Resolves to whether a connection from inside may go on. Never rejects: one that cannot be decided is refused. */
  decide(destination: Destination, client: Socket): Promise<boolean>;
  /** The entries of `hosts` that hold for any chat. */
  allowedHosts(): Promise<string[]>;
  onLookup(name: string): void;
  /** A connection that was allowed has failed. */
  onUnreachable(destination: Destination, client: Socket, why: string): void;
  /** Whether the connection's program has closed it, or has ended. */
  isClosed(client: Socket): boolean;
  /** Tells of a limit that was met, in the next reply. */
  note(text: string): void;
}

export interface BackendOptions {
  folders: SandboxFolders;
  /** Where to look for our helper programs. */
  searchPath: string;
  tmp: Pick<Tmp, "privateFolder" | "tmpdir" | "isShared" | "mounts">;
  network: NetworkRules;
  /** The environment that holds the user's own proxy settings. */
  userEnv(): NodeJS.ProcessEnv;
  /** Whether a command is running inside. */
  hasRunningCommand(): boolean;
}

/** What one command is held to. The same object is given for as long as nothing in it, or on the disk, has changed. */
export interface Limits {
  paths: PathTable;
  /** The environment that sessions start with. */
  env: NodeJS.ProcessEnv;
  /** Variables that it gets beside the backend's own. */
  variables: Record<string, string>;
  /** The protected paths that are writable for it. Undefined unless it has a shell of its own. */
  unlocked?: readonly string[];
}

/** One system's way to confine commands. */
export interface Backend {
  /** False once a process that the sandbox needs has died. */
  readonly alive: boolean;
  /** Whether it can find and end all that a command has started. */
  readonly canEndDaemons: boolean;
  confine(limits: Limits): Confinement;
  /** What a process inside calls a file in `SandboxFolders.shellFiles`. */
  pathInside(path: string): string;
  /** Makes paths read-only for what runs already, as they have been made or replaced. Resolves to whether it could. */
  lockInRunning(paths: string[]): Promise<boolean>;
  /**
   * The ids, inside, of the processes there that are no shell of ours. Undefined if they cannot be listed. On macOS a daemon
   * cannot be seen.
   */
  commandProcesses(): string[] | undefined;
  /** Mounts a real folder on one in the private /tmp, also for what runs already. Resolves to whether it could. */
  mountInTmp(source: string, target: string): Promise<boolean>;
  /** Before a command: brings the forwarded ports up to date, which takes several milliseconds. */
  refreshPorts(): Promise<void>;
  /** Before a reply about a job: publishes the ports that it has opened. */
  publishPorts(): Promise<void>;
  /** The process that made the connection, if that can be found out. `leaders` are its own and its ancestors'. */
  processBehind(client: Socket): { program: string; leaders: number[] } | undefined;
  /** Notes on what a command has met that looked these names up. `errors` is its output, unless it succeeded. */
  notesOnNames(names: string[], errors: string): SandboxNote[];
  /** Those of the connections from inside that their program has closed. Nothing is read from them to find that out. */
  closedAmong(clients: Socket[]): Socket[];
  close(): void;
}
