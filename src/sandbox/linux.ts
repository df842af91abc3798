// The sandbox on Linux. A holder keeps the namespaces. Each shell joins them, and then gets mounts of its own from a
// second bubblewrap, so that mounts can change while earlier shells and jobs live on.
import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import type { Socket } from "node:net";
import { basename, join } from "node:path";
import { entryAt } from "../files/disk";
import { sha256 } from "../files/hashes";
import { parseMountInfo, readMountInfo, type SystemMount } from "../files/mount-info";
import { findProgram } from "../files/programs";
import { openConnections, processConnecting } from "../files/tcp-table";
import type { SandboxNote } from "../protocol/sandbox-note";
import type { Confinement, ProgramCall, WrappedCall } from "../shell/execution";
import { withoutComments } from "../shell/shell-code";
import type { Backend, BackendOptions, Limits } from "./backend";
import ENTER from "./enter-sandbox.sh";
import { Holder, START_TIMEOUT_MS } from "./holder";
import { planMounts, prepareMounts, type MountTable } from "./mounts";
import { PrivateNetwork } from "./network/private-network";
import { Relay } from "./network/relay";
import { missingProgram, SandboxError } from "./problems";
import { RunningShells } from "./running-shells";
import { identify } from "./stamps";
import { socketsToCover } from "./users-sockets";

/** Where the shells inside find their FIFOs and scripts. No command can rename or replace anything in `/dev`. */
const SHELL_FILES = "/dev/bash-mcp";

/** The mounts for a shell, and the system's mounts that they were worked out from. */
interface MountPlan {
  mountInfo: string;
  systemMounts: SystemMount[];
  table: MountTable;
  key: string;
}

type Programs = Record<"bwrap" | "nsenter" | "env" | "bash", string>;

function findPrograms(searchPath: string): Programs {
  const find = (name: string): string => {
    const path = findProgram(name, searchPath);
    if (path === undefined) throw missingProgram(name);
    return path;
  };
  // Ubuntu 25.10's `env` is from uutils, and cannot restore a signal. It installs GNU's under this name.
  const env = findProgram("gnuenv", searchPath) ?? find("env");
  return { bwrap: find("bwrap"), nsenter: find("nsenter"), env, bash: find("bash") };
}

/** Before 0.5.0, bubblewrap cannot lay a file over a socket. One that does not run at all fails later, with its reason. */
function refuseOldBubblewrap(bwrap: string): void {
  const { stdout } = spawnSync(bwrap, ["--version"], { cwd: "/", encoding: "utf8", timeout: START_TIMEOUT_MS });
  const [, version] = /^bubblewrap (0\.[0-4]\.\d+)/.exec(stdout ?? "") ?? [];
  if (version) throw new SandboxError(`The sandbox needs bubblewrap 0.5.0 or later, and ${bwrap} is ${version}.`);
}

function writeList(path: string, items: string[]): void {
  writeFileSync(path, items.map((item) => `${item}\0`).join(""), { mode: 0o600 });
}

export async function startLinux(options: BackendOptions): Promise<Backend> {
  const programs = findPrograms(options.searchPath);
  refuseOldBubblewrap(programs.bwrap);
  const holder = await Holder.start(programs, options.searchPath);
  const relay = new Relay(programs.nsenter, holder.pid, () => holder.close());
  try {
    const shells = new RunningShells(holder);
    const isBusy = (): boolean => options.hasRunningCommand() || !shells.hasOnlyShells();
    const { privateFolder } = options.tmp;
    const [network, passesMountsOn] = await Promise.all([
      PrivateNetwork.start({ ...options, relay, holderPid: holder.pid, isBusy }),
      // What the holder mounts in a shared mount appears in every shell.
      holder.mount(["--bind", "--make-shared", privateFolder, privateFolder]),
    ]);
    return new LinuxBackend(options, programs, holder, shells, network, passesMountsOn);
  } catch (error) {
    relay.close();
    holder.close();
    throw error;
  }
}

class LinuxBackend implements Backend {
  readonly canEndDaemons = true;
  readonly #variables: Record<string, string>;
  readonly #unreadable: string;
  readonly #sharedMemory: string;
  readonly #plans = new WeakMap<Limits, MountPlan>();
  #launches = 0;

  constructor(
    private readonly options: BackendOptions,
    private readonly programs: Programs,
    private readonly holder: Holder,
    private readonly shells: RunningShells,
    private readonly network: PrivateNetwork,
    private readonly passesMountsOn: boolean,
  ) {
    const { folders, tmp } = options;
    this.#unreadable = join(folders.root, "unreadable");
    this.#sharedMemory = join(folders.root, "shm");
    if (!entryAt(this.#unreadable)) writeFileSync(this.#unreadable, "", { mode: 0 });
    mkdirSync(this.#sharedMemory, { recursive: true });

    this.#variables = {
      ...network.variables,
      TMPDIR: tmp.tmpdir,
      // Root cannot give files to other users inside, which `tar` would try.
      ...(process.getuid?.() === 0 && { TAR_OPTIONS: "--no-same-owner" }),
    };
    holder.onExit(() => this.close());
  }

  get alive(): boolean {
    // A clean-up of /tmp may have taken these.
    const hasFiles = !!entryAt(this.#unreadable) && !!entryAt(this.options.tmp.privateFolder);
    return this.holder.alive && this.network.alive && hasFiles;
  }

  confine(limits: Limits): Confinement {
    const { table, key, systemMounts } = this.#planFor(limits);
    const variables = { ...limits.variables, ...this.#variables };
    const { tmp } = this.options;
    const sockets = socketsToCover(table, systemMounts, (path) => tmp.isShared(path));
    return {
      // A shell may have been in a mount that has gone, and a new mount has no covers over its sockets.
      key: `${key} ${tmp.mounts.removed}`,
      coveredSockets: sockets.map((path) => `${path} ${identify(path)} ${tmp.isShared(path) && tmp.mounts.made}`),
      variables,
      // The script that enters, nsenter and bubblewrap each stay as a parent.
      forks: 3,
      wrap: (call, onTerminal) =>
        this.#wrap(
          { ...call, env: { ...call.env, ...variables } },
          onTerminal,
          limits,
          prepareMounts(table, this.#unreadable),
          sockets,
        ),
      shellFiles: this.options.folders.shellFiles,
      pathInside: (path) => this.pathInside(path),
    };
  }

  pathInside(path: string): string {
    return join(SHELL_FILES, basename(path));
  }

  lockInRunning(paths: string[]): Promise<boolean> {
    return this.shells.lock(paths);
  }

  commandProcesses(): string[] | undefined {
    return this.shells.commandProcesses();
  }

  async mountInTmp(source: string, target: string): Promise<boolean> {
    return this.passesMountsOn && this.holder.bindFolder(source, target);
  }

  refreshPorts(): Promise<void> {
    return this.network.refresh();
  }

  publishPorts(): Promise<void> {
    return this.network.publishPorts();
  }

  processBehind({ remotePort = 0, localPort = 0 }: Socket): ReturnType<Backend["processBehind"]> {
    const line = processConnecting(this.holder.pid, remotePort, localPort);
    return line[0] && { program: line[0].program, leaders: line.map(({ leader }) => leader) };
  }

  notesOnNames(names: string[], errors: string): SandboxNote[] {
    return this.network.notesOnNames(names, errors);
  }

  /** A program that has only ended its own side, and waits for the reply, still has the connection open. */
  closedAmong(clients: Socket[]): Socket[] {
    const notFound = (some: Socket[]): Socket[] => {
      const open = some.length > 0 ? openConnections(this.holder.pid) : undefined;
      return some.filter(
        ({ destroyed, remotePort, localPort }) => destroyed || !open?.has(`${remotePort} ${localPort}`),
      );
    };
    // Reading the table can miss a row while other sockets come and go.
    return notFound(notFound(clients));
  }

  close(): void {
    this.network.close();
    this.holder.close();
  }

  #planFor(limits: Limits): MountPlan {
    const mountInfo = readMountInfo();
    const known = this.#plans.get(limits);
    if (known?.mountInfo === mountInfo) return known;
    const { folders, tmp } = this.options;
    const systemMounts = parseMountInfo(mountInfo);
    const table = planMounts(limits.paths, { ...folders, tmp: tmp.privateFolder }, limits.env.PATH ?? "", systemMounts);
    const mounts = table.list().map((one) => [one, identify(one.path), "source" in one && identify(one.source)]);
    const plan = {
      mountInfo,
      systemMounts,
      table,
      key: sha256(JSON.stringify([this.holder.pid, mounts, limits.variables])),
    };
    this.#plans.set(limits, plan);
    return plan;
  }

  #wrap(call: ProgramCall, onTerminal: boolean, limits: Limits, mounts: string[], sockets: string[]): WrappedCall {
    if (!this.alive) throw new Error("the sandbox has ended");
    const { bash, nsenter, bwrap, env } = this.programs;
    const { root, shellFiles } = this.options.folders;

    // These options go through a file. The command's variables must not act on the programs that run outside, nor show
    // in their command lines, and `pkill -f` inside must not find bubblewrap by a word in the path of a mount.
    const variables = Object.entries(call.env);
    const options = [
      ...["--dev", "/dev", "--bind", this.#sharedMemory, "/dev/shm"],
      // Root could change the whole machine through some files in /proc, so for root it stays read-only.
      ...(process.getuid?.() === 0 ? [] : ["--proc", "/proc"]),
      ...["--ro-bind", shellFiles, SHELL_FILES],
      ...[...mounts, "--remount-ro", "/dev", "--chdir", call.cwd],
      ...variables.flatMap(([name, value = ""]) => ["--setenv", name, value]),
    ];
    if (options.some((option) => option.includes("\0"))) throw new Error("a path or a variable holds a NUL character");
    const optionsFile = join(root, `options-${this.holder.pid}-${++this.#launches}`);
    writeList(optionsFile, options);
    writeList(`${optionsFile}.sockets`, sockets);
    const shell = this.shells.add(limits, `${optionsFile}.info`);
    const cleanUp = (): void => {
      this.shells.ended(shell);
      for (const suffix of ["", ".sockets", ".covers", ".info"]) rmSync(optionsFile + suffix, { force: true });
    };

    const args = [
      ...["--norc", "-c", withoutComments(ENTER), "bash-mcp-sandbox"],
      ...[optionsFile, `${call.lastDescriptor ?? 2}`, this.#unreadable],
      ...[nsenter, "-t", `${this.holder.pid}`, "-U", "-n", "-p", "-i", "-m", "--preserve-credentials"],
      ...[bwrap, "--unshare-user", "--uid", `${process.getuid?.()}`, "--gid", `${process.getgid?.()}`],
      ...["--cap-drop", "ALL", "--ro-bind", "/", "/", "--args", "9", "--args", "8", "--"],
      ...(onTerminal ? [env, "--default-signal=INT,QUIT"] : []),
      ...[call.program, ...call.args],
    ];
    return { program: bash, args, cwd: "/", env: {}, cleanUp, findDaemons: () => this.shells.processesOf(shell) };
  }
}
