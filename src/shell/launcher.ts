// The one place that starts shells: for sessions, one-shot commands, jobs, `setup` and hosted scripts.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { resolve } from "node:path";
import type { IPty } from "@lydell/node-pty";
import { codeOf, messageOf } from "../files/errors";
import { rewriteForOldBash } from "../policy/syntax/old-bash";
import type { Exit, Place, ProgramCall, WrappedCall } from "./execution";
import { FifoPool } from "./fifo-pool";
import { endProcessesOf, isOutOfDescriptors, lineOfDescent, ProcessTree, sendSignal } from "./processes";
import type { ProcessTest } from "./processes";
import { Reaper } from "./reaper";
import { TempFolder, tempFolderParent } from "./temp-folder";

/** node-pty does not declare the descriptor that it has on Unix. */
export type Pty = IPty & { fd: number };

const VERSION_TIMEOUT_MS = 10_000;
const MAX_ENDING_ROUNDS = 10;
const HAS_SUBSTITUTION = /[$<>]\(/;

/** A program, and the environment whose PATH finds it. */
export interface ShellProgram {
  program: string;
  env: NodeJS.ProcessEnv;
}

type LaunchPlace = Pick<Place, "confinement" | "secrets" | "ownShell" | "onStarted">;

export interface LaunchRequest extends ShellProgram {
  args: string[];
  cwd: string;
  /** `endAllOf(owner)` ends the process and what it leaves behind. Without an owner they end with the server. */
  owner?: object;
  /** Inside or outside the sandbox. Absent when the sandbox is off. */
  place?: LaunchPlace;
}

/**
 * The files and FIFOs through which the server talks to its shells. Shells inside the sandbox have a set of their own,
 * so that they cannot reach what a shell outside reads or writes.
 */
export interface ShellFiles {
  folder: TempFolder;
  fifos: FifoPool;
  /** What the shell calls a file in `folder`. */
  pathInShell: (path: string) => string;
}

/** A program and all that it starts. It is their leader, unless the sandbox's programs start it. */
export interface LaunchedProcess {
  leader: number;
  /** Signals the program alone. */
  signal(name: NodeJS.Signals): void;
  /** Resolves when the process itself has ended. Its children may still run. */
  exited: Promise<Exit>;
  /** Ends the process and all that it started, but for those that `spare` picks. Resolves when they are gone. */
  end(spare?: ProcessTest): Promise<void>;
  /** The other processes that it has started and that still run, but for those that `spare` picks. Undefined if there are none. */
  others(spare?: ProcessTest): ProcessTree | undefined;
  /** For a program with a shell of its own in the sandbox: kills it and all that it started, daemons too. */
  endWithDaemons(): Promise<void>;
}

export type PipedProcess = LaunchedProcess & { child: ChildProcess };

/** For each of a new process's descriptors: a new pipe, nothing, or one of the server's descriptors. */
type Descriptors = ("pipe" | "ignore" | number)[];

function hintFor(cause: unknown): string {
  if (isOutOfDescriptors(cause)) return " (too many open files: try again when fewer commands are running)";
  return codeOf(cause) === "ENOENT" ? " (is it installed? BASH_MCP_SHELL or bashMcp.shell names the shell)" : "";
}

export class LaunchError extends Error {
  constructor(shell: string, cause: unknown) {
    super(`failed to launch shell "${shell}": ${messageOf(cause)}${hintFor(cause)}`);
  }
}

function exitOf(code: number | null, signal: string | null): Exit {
  return code === null ? { status: "killed", signal: signal ?? "unknown" } : { status: "exited", exitCode: code };
}

function signalName(signal: number | undefined): string {
  return Object.entries(constants.signals).find(([, number]) => number === signal)?.[0] ?? "SIGTERM";
}

/** `forks` processes of the sandbox's, of which `leader` is the first, lie above the program. */
function controlsOf(
  leader: number,
  forks: number,
  exited: Promise<Exit>,
): Omit<LaunchedProcess, "exited" | "endWithDaemons"> {
  let running = true;
  void exited.then(() => (running = false));
  let found: number[] | undefined;
  /** The sandbox's processes, then the program. */
  const own = (): number[] => {
    if (running) found ??= lineOfDescent(leader, forks);
    return (running && found) || [leader];
  };
  const sparing = (spare?: ProcessTest): ProcessTest | undefined => {
    const neverSpared = spare ? own() : [];
    return spare && ((one) => !neverSpared.includes(one.pid) && spare(one));
  };
  return {
    leader,
    signal: (name) => void (running && sendSignal(own().at(-1) ?? leader, name)),
    end: (spare) => endProcessesOf(leader, sparing(spare)),
    others(spare) {
      const members = ProcessTree.ledBy(leader, sparing(spare)).refresh() ?? new Set();
      for (const pid of own()) members.delete(pid);
      return members.size > 0 ? new ProcessTree(members) : undefined;
    },
  };
}

/** Starts nothing until it is used. Also owns the files and FIFOs through which the server talks to its shells. */
export class Launcher {
  readonly tempFolder: TempFolder;
  readonly fifos: FifoPool;
  #sandboxFiles?: Pick<ShellFiles, "folder" | "fifos">;
  readonly #reaper: Reaper;
  readonly #terminals = new Set<Pty>();
  readonly #daemonFindersByOwner = new WeakMap<object, (() => number[])[]>();
  readonly #isOldByShell = new Map<string, boolean>();

  constructor() {
    const folder = resolve(tempFolderParent(), `bash-mcp-${Math.random().toString(36).slice(2)}`);
    this.#reaper = new Reaper(folder);
    this.tempFolder = new TempFolder(folder, this.#reaper);
    this.fifos = new FifoPool(this.tempFolder);
  }

  filesFor(place: LaunchPlace | undefined): ShellFiles {
    const confinement = place?.confinement;
    if (!confinement) return { folder: this.tempFolder, fifos: this.fifos, pathInShell: (path) => path };
    if (!this.#sandboxFiles) {
      const folder = new TempFolder(confinement.shellFiles, this.#reaper);
      this.#sandboxFiles = { folder, fifos: new FifoPool(folder) };
    }
    return { ...this.#sandboxFiles, pathInShell: (path) => confinement.pathInside(path) };
  }

  /** Starts a process with no terminal. Rejects with a `LaunchError` if it cannot. */
  spawn(request: LaunchRequest, descriptors: Descriptors): Promise<PipedProcess> {
    return this.#launch(request, descriptors, async ({ program, args, cwd, env }) => {
      const child = this.#withoutTerminals(descriptors, (stdio) =>
        spawn(program, args, { cwd, env, stdio, detached: true }),
      );
      const exited = new Promise<Exit>((done) => child.on("exit", (code, signal) => done(exitOf(code, signal))));
      await once(child, "spawn");
      child.on("error", () => {});
      return { pid: child.pid as number, exited, child };
    });
  }

  /** Starts a process on a new pseudo-terminal. Rejects with a `LaunchError` if it cannot. */
  async spawnOnTerminal(
    request: LaunchRequest,
    terminal: { name: string; cols: number; rows: number },
  ): Promise<LaunchedProcess & { pty: Pty }> {
    const nodePty = await import("@lydell/node-pty");
    return this.#launch(request, "terminal", ({ program, args, cwd, env }) => {
      const pty = nodePty.spawn(program, args, { ...terminal, cwd, env }) as Pty;
      this.#terminals.add(pty);
      pty.onExit(() => this.#terminals.delete(pty));
      const exited = new Promise<Exit>((done) =>
        pty.onExit(({ signal }) => done({ status: "killed", signal: signalName(signal) })),
      );
      return Promise.resolve({ pid: pty.pid, exited, pty });
    });
  }

  /** Whether a shell is bash 3 or older. Each shell is asked once. */
  async isOldBash({ program, env: { PATH } }: ShellProgram): Promise<boolean> {
    const key = JSON.stringify([program, PATH]);
    const known = this.#isOldByShell.get(key);
    if (known !== undefined) return known;
    const args = ["-c", "case $BASH_VERSION in [123].*) exit 3 ;; esac"];
    const asked = await this.spawn({ program, args, cwd: "/", env: { PATH } }, ["ignore", "ignore", "ignore"]);
    const timer = setTimeout(() => void asked.end(), VERSION_TIMEOUT_MS);
    const exit = await asked.exited.finally(() => clearTimeout(timer));
    if (exit.status !== "exited") throw new LaunchError(program, "it did not tell its version");
    this.#isOldByShell.set(key, exit.exitCode === 3);
    return exit.exitCode === 3;
  }

  /** `command` as `shell` must be given it, so that also on macOS's bash 3.2 what runs is what the policy judged. */
  async commandFor(shell: ShellProgram, command: string): Promise<string> {
    return HAS_SUBSTITUTION.test(command) && (await this.isOldBash(shell)) ? rewriteForOldBash(command) : command;
  }

  /** Ends every process that was started for `owner`, and what those left behind. In the sandbox that includes daemons. */
  async endAllOf(owner: object): Promise<void> {
    await this.#reaper.endAllOf(owner);
    const finders = this.#daemonFindersByOwner.get(owner)?.splice(0) ?? [];
    const daemons = finders.flatMap((find) => find());
    if (daemons.length > 0) await new ProcessTree(daemons).end();
  }

  /** Ends every process that was started, and removes the temporary folder. */
  close(): Promise<void> {
    this.fifos.close();
    this.tempFolder.close();
    this.#sandboxFiles?.fifos.close();
    this.#sandboxFiles?.folder.close();
    return this.#reaper.close();
  }

  /** Every process passes through here, with or without a terminal. */
  async #launch<Started extends { pid: number; exited: Promise<Exit> }>(
    { owner, place, ...request }: LaunchRequest,
    connection: Descriptors | "terminal",
    start: (call: ProgramCall) => Promise<Started>,
  ): Promise<Started & LaunchedProcess> {
    const confinement = place?.confinement;
    let call: WrappedCall = request;
    let started: Started;
    try {
      this.#reaper.ensureRunning();
      const onTerminal = connection === "terminal";
      const lastDescriptor = onTerminal ? 2 : connection.length - 1;
      const env = Object.entries(request.env).filter(([name]) => !place?.secrets?.withheld.includes(name));
      if (confinement)
        call = confinement.wrap({ ...request, env: Object.fromEntries(env), lastDescriptor }, onTerminal);
      started = await start(call);
    } catch (error) {
      call.cleanUp?.();
      throw new LaunchError(request.program, error);
    }
    const { pid, exited } = started;
    this.#reaper.add(pid, owner);
    place?.onStarted?.(pid);
    void exited.then(() => {
      this.#reaper.leaderEnded(pid);
      call.cleanUp?.();
    });
    const { findDaemons = () => [] } = call;
    if (owner && call.findDaemons && !place?.ownShell)
      this.#daemonFindersByOwner.set(owner, [...(this.#daemonFindersByOwner.get(owner) ?? []), findDaemons]);
    const controls = controlsOf(pid, confinement?.forks ?? 0, exited);
    const endWithDaemons = async (): Promise<void> => {
      if (call.findDaemons ? findDaemons().length > 0 : controls.others()) place?.ownShell?.onEndedOthers();
      controls.signal("SIGKILL");
      await exited;
      if (!call.findDaemons) return controls.end();
      // A process can start another as it ends.
      for (let round = 0; round < MAX_ENDING_ROUNDS; round++) {
        const left = findDaemons();
        if (left.length === 0) break;
        await new ProcessTree(left).end();
      }
    };
    return { ...started, ...controls, endWithDaemons };
  }

  /**
   * node-pty leaves its terminals open across exec, so a new process could type into another job. Node cannot close a
   * descriptor in a child, but it can put /dev/null there.
   */
  #withoutTerminals(descriptors: Descriptors, start: (stdio: Descriptors) => ChildProcess): ChildProcess {
    if (this.#terminals.size === 0) return start(descriptors);
    const taken = [...this.#terminals].map(({ fd }) => fd);
    const nothing = openSync("/dev/null", "r");
    try {
      const length = Math.max(descriptors.length, Math.max(...taken) + 1);
      return start(Array.from({ length }, (_, fd) => descriptors[fd] ?? (taken.includes(fd) ? nothing : "ignore")));
    } finally {
      closeSync(nothing);
    }
  }
}
