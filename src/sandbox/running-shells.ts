// The shells that have been started inside on Linux. Each has a namespace of mounts, which all that it starts shares. That
// tells whose a process is, and lets a path be made read-only for it later.
import { closeSync, fstatSync, openSync, readdirSync, readFileSync } from "node:fs";
import { disk } from "../files/disk";
import { attempt } from "../files/errors";
import { accessOf } from "../policy";
import { listProcesses, startedBeforeNow, type ProcessTest } from "../shell/processes";
import type { Limits } from "./backend";
import type { Holder } from "./holder";

export interface RunningShell {
  limits: Limits;
  /** The file to which bubblewrap writes the id of the namespace. */
  infoFile: string;
  isOlder: ProcessTest;
}

const namespaceOf = (process: string): number => Number(/\d+/.exec(disk.readLink(`${process}/ns/mnt`) ?? "")?.[0]);

export class RunningShells {
  /** The system gives the id of a namespace that has ended to a later one, so such an id is forgotten. */
  readonly #byNamespace = new Map<number, RunningShell>();
  readonly #live = new Set<RunningShell>();
  /** The processes that were inside when those were last only shells. */
  #onlyShells?: string;

  constructor(private readonly holder: Holder) {}

  add(limits: Limits, infoFile: string): RunningShell {
    const shell = { limits, infoFile, isOlder: startedBeforeNow() };
    this.#live.add(shell);
    return shell;
  }

  /** Call it when the shell itself has ended, before its file is removed. */
  ended(shell: RunningShell): void {
    this.#readNamespaces();
    this.#live.delete(shell);
    const inUse = attempt(() => this.#processIds().map((id) => namespaceOf(`${this.holder.proc}/${id}`)));
    for (const [namespace, owner] of this.#byNamespace)
      if (inUse && !this.#live.has(owner) && !inUse.includes(namespace)) this.#byNamespace.delete(namespace);
  }

  hasOnlyShells(): boolean {
    return this.commandProcesses()?.length === 0;
  }

  /** See `Backend.commandProcesses`. */
  commandProcesses(): string[] | undefined {
    const ids = attempt(() => this.#processIds());
    if (!ids || ids.join() === this.#onlyShells) return ids && [];
    const statusOf = (id: string): string =>
      attempt(() => readFileSync(`${this.holder.proc}/${id}/status`, "latin1")) ?? "";
    // A process that has ended meanwhile has no parent, and may have left a child.
    const parents = new Map(ids.map((id) => [id, /^PPid:\s*(\d+)/m.exec(statusOf(id))?.[1] ?? ""]));
    // Each bubblewrap has its parent outside, which shows as 0, and a shell as its only child. 1 is the holder.
    const isOurs = (parent: string): boolean => parent === "0" || (parent !== "1" && parents.get(parent) === "0");
    const others = [...parents].flatMap(([id, parent]) => (isOurs(parent) ? [] : id));
    if (others.length === 0) this.#onlyShells = ids.join();
    return others;
  }

  /** The ids, outside, of the processes that a shell has started and that still run. */
  processesOf(shell: RunningShell): number[] {
    if (this.hasOnlyShells()) return [];
    this.#readNamespaces();
    const all = listProcesses() ?? [];
    const ownerOf = (pid: number): RunningShell | undefined => this.#byNamespace.get(namespaceOf(`/proc/${pid}`));
    const inShell = new Set(all.flatMap((one) => (!shell.isOlder(one) && ownerOf(one.pid) === shell ? one.pid : [])));
    return all.flatMap((one) => {
      const isOrphan = one.parent === this.holder.pid;
      // A process can move to a namespace of its own, and keeps what it could write to.
      const mayBeIts = isOrphan && !!shell.limits.unlocked && !shell.isOlder(one) && !ownerOf(one.pid);
      return inShell.has(one.parent) || (isOrphan && inShell.has(one.pid)) || mayBeIts ? one.pid : [];
    });
  }

  /** See `Backend.lockInRunning`. */
  async lock(paths: string[]): Promise<boolean> {
    this.#readNamespaces();
    const ids = attempt(() => this.#processIds()) ?? [];
    // Each is entered through its oldest process, which is the least likely to end meanwhile.
    const namespaces = new Map(
      ids.sort((a, b) => Number(b) - Number(a)).map((id) => [namespaceOf(`${this.holder.proc}/${id}`), id]),
    );
    // The holder runs no command, and a process that has just ended has no namespace.
    for (const other of [namespaceOf(`/proc/${this.holder.pid}`), NaN]) namespaces.delete(other);
    const mounts = [...namespaces].flatMap(([namespace, id]) => {
      const { unlocked = [], paths: table } = this.#byNamespace.get(namespace)?.limits ?? {};
      // A process has moved to a namespace of its own, where it could take a mount away again.
      if (!table) return Promise.resolve(false);
      const isWritable = (path: string): boolean => /writable|locked/.test(accessOf(table.rowAt(path)) ?? "");
      return paths
        .filter((path) => isWritable(path) && !unlocked.includes(path))
        .map((path) => this.#mount(path, id, namespace));
    });
    return (await Promise.all(mounts)).every(Boolean);
  }

  async #mount(path: string, processId: string, namespace: number): Promise<boolean> {
    const held = attempt(() => openSync(`${this.holder.proc}/${processId}/ns/mnt`, "r"));
    if (held === undefined) return false;
    const mountWith = (flags: string): Promise<boolean> =>
      this.holder.mount(["-N", "/proc/self/fd/3", "--bind", "-o", flags, path, path], [held]);
    try {
      // A mount cannot drop a flag of the one below it.
      return (
        fstatSync(held).ino === namespace &&
        ((await mountWith("ro,nosuid,nodev")) || (await mountWith("ro,nosuid,nodev,noexec")))
      );
    } finally {
      closeSync(held);
    }
  }

  #processIds(): string[] {
    return readdirSync(this.holder.proc).filter((name) => /^\d/.test(name));
  }

  #readNamespaces(): void {
    for (const shell of this.#live) {
      const id = /"mnt-namespace": *(\d+)/.exec(attempt(() => readFileSync(shell.infoFile, "utf8")) ?? "")?.[1];
      if (id !== undefined) this.#byNamespace.set(Number(id), shell);
    }
  }
}
