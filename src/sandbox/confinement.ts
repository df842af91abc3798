// What the Linux and the macOS sandbox have in common: what they are told to enforce, and what they give back.
import type { Socket } from "node:net";
import type { CacheFolder } from "./caches";
import type { Destination } from "./hosts";

/** What a command may do with files. All paths are real, and exist. What is not listed is read-only. */
export interface FileAccess {
  writable: string[];
  /** Readable even though they lie in a hidden or a private folder. */
  readable: string[];
  /** Read-only even though they lie in a writable folder. */
  protected: string[];
  hidden: string[];
  caches: CacheFolder[];
}

/** The server's folders for one sandbox. */
export interface SandboxFolders {
  /** For the server alone. */
  root: string;
  /** FIFOs and scripts for the shells inside, which can read them and can write to the FIFOs. */
  shellFiles: string;
  /** The private `/tmp`. */
  tmp: string;
}

export interface ProgramCall {
  program: string;
  args: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The highest descriptor that the program is meant to get. It is 2 if absent. */
  lastDescriptor?: number;
}

/** The limits for one command, fixed when it starts. */
export interface Confinement {
  /** Equal for two commands that one shell may run. */
  readonly key: string;
  /** Sockets that are out of reach. A shell may run a command if it was started with all of these, or more. */
  readonly coveredSockets: readonly string[];
  /** The sandbox's own variables, such as the proxy's. They never leave it. */
  readonly variables: Readonly<Record<string, string>>;
  /** How many forks lie between the process that `wrap` starts and the program. */
  readonly forks: number;
  /** A call that runs `call` inside. `cleanUp` is for when that has ended. */
  wrap(call: ProgramCall, onTerminal: boolean): ProgramCall & { cleanUp?: () => void };
  /** What a process inside calls a file in `shellFiles`. */
  pathInside(path: string): string;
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
  confine(access: FileAccess, searchPath: string): Confinement;
  /** Whether it is certain that no process runs inside but shells that wait for a command. */
  hasOnlyShells(): boolean;
  /** Brings the forwarded ports up to date, which takes several milliseconds. */
  refreshPorts(): Promise<void>;
  /** The process session that made the connection, if that can be found out. */
  sessionBehind(client: Socket): number | undefined;
  close(): void;
}
