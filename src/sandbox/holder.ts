// The process that keeps the sandbox's user, network, process and IPC namespaces. Every shell inside joins them.
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, constants, openSync, readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { findProgram, systemEnvironment } from "../files/programs";
import { SandboxError, startFailure } from "./problems";

export const START_TIMEOUT_MS = 15_000;
const MOUNT_TIMEOUT_MS = 5000;

const Info = z.object({ "child-pid": z.int().positive() });

export class Holder {
  private constructor(
    private readonly child: ChildProcess,
    /** The id, outside, of the process that is number 1 inside. */
    readonly pid: number,
    private readonly nsenter: string,
  ) {}

  /**
   * Process 1 is `cat`, reading from the server. Nothing inside can kill it, and when it ends the kernel ends all else
   * inside. It inherits orphans, and ignores CHLD so that they do not stay as zombies.
   */
  static async start(programs: Record<"bwrap" | "nsenter" | "env", string>, searchPath: string): Promise<Holder> {
    // The user is root there, so that `mount` keeps its rights when the server starts it. No command is.
    const namespaces = [
      "--unshare-user",
      "--uid",
      "0",
      "--gid",
      "0",
      "--unshare-net",
      "--unshare-pid",
      "--unshare-ipc",
    ];
    const options = ["--die-with-parent", "--dev-bind", "/", "/", "--proc", "/proc", "--as-pid-1", "--info-fd", "3"];
    const child = spawn(programs.bwrap, [...namespaces, ...options, programs.env, "--ignore-signal=CHLD", "cat"], {
      cwd: "/",
      env: { PATH: searchPath, LC_ALL: "C" },
      detached: true,
      stdio: ["pipe", "pipe", "pipe", "pipe"],
    });
    const [stdin, stdout, stderr, info] = child.stdio as unknown as [Socket, Socket, Socket, Socket];
    const timer = setTimeout(() => child.kill("SIGKILL"), START_TIMEOUT_MS);
    try {
      await once(child, "spawn");
      const [said, described] = [text(stderr).catch(() => ""), text(info).catch(() => "")];
      stdin.on("error", () => {}).write("\n");
      const echoed = await Promise.race([once(stdout, "data").then(() => true), said.then(() => false)]);
      if (!echoed) throw startFailure(await said);
      const pid = Info.parse(JSON.parse(await described))["child-pid"];
      const shared = ["user", "net", "pid", "ipc"].find(
        (name) => readlinkSync(`/proc/${pid}/ns/${name}`) === readlinkSync(`/proc/self/ns/${name}`),
      );
      if (shared) throw new SandboxError(`${programs.bwrap} made no ${shared} namespace.`);
      for (const handle of [child, stdin, stdout, stderr]) handle.unref();
      return new Holder(child, pid, programs.nsenter);
    } catch (error) {
      child.kill("SIGKILL");
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }

  get alive(): boolean {
    return !this.child.killed && this.child.exitCode === null && this.child.signalCode === null;
  }

  /** The sandbox's own `/proc`, which lists its processes by the ids that they have there. */
  get proc(): string {
    return `/proc/${this.pid}/root/proc`;
  }

  /**
   * Runs the system's `mount` among the holder's files, which no command can choose. It gets `descriptors` from number 3 on.
   * Resolves to whether it succeeded.
   */
  async mount(args: string[], descriptors: number[] = []): Promise<boolean> {
    const mount = findProgram("mount", systemEnvironment().PATH ?? "");
    if (mount === undefined) return false;
    const enter = ["-t", `${this.pid}`, "-U", "-m", "-p", "--preserve-credentials"];
    const child = spawn(this.nsenter, [...enter, mount, "-i", "-n", "-c", ...args], {
      ...{ cwd: "/", env: {}, timeout: MOUNT_TIMEOUT_MS },
      stdio: ["ignore", "ignore", "ignore", ...descriptors],
    });
    return (await once(child, "exit").catch(() => []))[0] === 0;
  }

  /** Mounts one folder on another. A command could swap either for a link, so each is named by a descriptor. */
  async bindFolder(source: string, target: string): Promise<boolean> {
    const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;
    const held: number[] = [];
    try {
      for (const path of [source, target])
        held.push(openSync(`/proc/${this.pid}/root${path}`, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
      return await this.mount(["--bind", "/proc/self/fd/3/.", "/proc/self/fd/4/."], held);
    } finally {
      for (const descriptor of held) closeSync(descriptor);
    }
  }

  onExit(listener: () => void): void {
    this.child.on("exit", listener);
  }

  close(): void {
    this.child.stdin?.destroy();
    this.child.kill("SIGKILL");
  }
}
