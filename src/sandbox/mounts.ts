// Turns the table of paths into bubblewrap's mounts.
import { randomUUID } from "node:crypto";
import { mkdirSync, readlinkSync, renameSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { entriesOf, entryAt, existingRealPath } from "../files/disk";
import { otherNamesOf, type SystemMount } from "../files/mount-info";
import { isWithin, parentsOf } from "../files/path-names";
import type { PathTable } from "../policy";

type Mount =
  | { kind: "writable" | "readOnly" | "hidden"; path: string }
  /** A writable folder of the sandbox's own that lies over `path`. */
  | { kind: "private"; path: string; source: string }
  | { kind: "link"; path: string; target: string };

/** A list of mounts over a read-only root. */
export class MountTable {
  readonly #byPath = new Map<string, Mount>();

  add(mount: Mount): void {
    this.#byPath.set(mount.path, mount);
  }

  /** The innermost mount that holds `path`. */
  at(path: string): Mount | undefined {
    for (let end = path.length; end > 0; end = path.lastIndexOf("/", end - 1)) {
      const mount = this.#byPath.get(path.slice(0, end));
      if (mount) return mount;
    }
    return undefined;
  }

  /** Whether a process inside finds something else than the user's file at `path`. */
  isOutOfSight(path: string): boolean {
    const kind = this.at(path)?.kind;
    return kind === "hidden" || kind === "private";
  }

  /** Adds a mount that must stay in place. A mount point cannot be renamed, so its writable parents become ones too. */
  addFixed(mount: Mount): void {
    for (const path of parentsOf(mount.path)) {
      if (this.at(path)?.kind === "writable") this.add({ kind: "writable", path });
    }
    this.add(mount);
  }

  /** Outer mounts come before those in them. */
  list(): Mount[] {
    return [...this.#byPath.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }
}

/** Root has no rights over other users' files inside, and bubblewrap fails on a path that it cannot reach. */
export function isReachable(path: string): boolean {
  if (process.getuid?.() !== 0) return true;
  return parentsOf(path).every((folder) => {
    const { uid = 0, gid = 0, mode = 0 } = entryAt(folder) ?? {};
    return uid === 0 || (mode & (process.getgroups?.().includes(gid) ? 0o010 : 0o001)) !== 0;
  });
}

/** The folder directly in `/tmp` that holds `path`. */
export function topFolderInTmp(path: string): string | undefined {
  return /^\/tmp\/[^/]+/.exec(path)?.[0];
}

/** `/run` is hidden for its sockets, but fnm and NixOS keep programs there, mostly behind links. */
function mountsForPrograms(searchPath: string): Mount[] {
  const links = entriesOf("/run").flatMap((entry) => (entry.isSymbolicLink() ? join("/run", entry.name) : []));
  const folders = searchPath.split(":").filter((folder) => isWithin(folder, "/run") && folder !== "/run");
  return [...links, ...folders].filter(isReachable).flatMap((path): Mount[] => {
    const link = [...parentsOf(path), path].find((step) => entryAt(step)?.isSymbolicLink());
    const target = existingRealPath(link ?? path);
    if (target === undefined) return [];
    const shown: Mount[] =
      isWithin(target, "/run") && folders.includes(path) ? [{ kind: "readOnly", path: target }] : [];
    return link === undefined ? shown : [{ kind: "link", path: link, target }, ...shown];
  });
}

export function planMounts(
  paths: PathTable,
  privateTmp: string,
  searchPath: string,
  systemMounts: SystemMount[],
): MountTable {
  const table = new MountTable();
  table.add({ kind: "private", path: "/tmp", source: privateTmp });
  if (entryAt("/run")?.isDirectory()) table.add({ kind: "hidden", path: "/run" });
  for (const mount of mountsForPrograms(searchPath)) table.add(mount);
  const [writable, { hidden }] = [paths.pathsOf("workspace"), paths];
  for (const { path, replacement } of paths.rows)
    if (replacement) table.add({ kind: "private", path, source: replacement });
  for (const path of writable) table.add({ kind: "writable", path });
  for (const path of paths.pathsOf("needed"))
    if (table.at(path)?.kind !== "writable") table.add({ kind: "readOnly", path });
  const hide = (some: string[]): void => {
    for (const path of some.toSorted()) {
      if (!table.isOutOfSight(path) && isReachable(path) && entryAt(path)) table.addFixed({ kind: "hidden", path });
    }
  };
  hide(hidden);
  // What is out of sight under one name must be so under all.
  const outOfSight = table.list().flatMap(({ path }) => (table.isOutOfSight(path) ? path : []));
  const otherNames = [...new Set([...outOfSight, ...hidden])].flatMap((path) => otherNamesOf(path, systemMounts));
  // The workspace stays wherever it is mounted from, and the sandbox has a /dev of its own.
  hide(otherNames.filter((path) => !writable.includes(path) && !isWithin(path, "/dev")));
  for (const path of paths.pathsOf("protected").sort()) {
    if (table.at(path)?.kind === "writable") table.addFixed({ kind: "readOnly", path });
  }
  return table;
}

/**
 * A mount that lies in a private folder needs a mount point there. A sandboxed command can have left anything in its
 * place, and bubblewrap would follow a link. Returns false for a link of the user's, which is copied and needs no mount.
 */
function prepareMountPoint(table: MountTable, path: string): boolean {
  const outer = table.at(dirname(path));
  if (outer?.kind !== "private") return true;
  const point = join(outer.source, relative(outer.path, path));
  const real = entryAt(path);
  for (const step of [...parentsOf(point), point].filter((one) => one.length > outer.source.length)) {
    const wantsFolder = step !== point || real?.isDirectory();
    const found = entryAt(step);
    if (wantsFolder ? found?.isDirectory() : found?.isFile() && real?.isFile()) continue;
    // A folder is moved aside. Removing it would follow a link that a sandboxed process swaps in meanwhile.
    if (found?.isDirectory()) renameSync(step, `${step}.${randomUUID()}`);
    else if (found) unlinkSync(step);
    if (wantsFolder) mkdirSync(step);
    else if (real?.isSymbolicLink()) symlinkSync(readlinkSync(path), step);
    else writeFileSync(step, "", { flag: "wx" });
  }
  return !real?.isSymbolicLink();
}

/** Makes the mount points, and returns bubblewrap's arguments. `unreadable`, which no one may read, lies over hidden files. */
export function prepareMounts(table: MountTable, unreadable: string): string[] {
  const args: string[] = [];
  // A hidden folder becomes read-only last, once the mount points in it have been made.
  const last: string[] = [];
  for (const mount of table.list()) {
    const { path } = mount;
    const needsMount = prepareMountPoint(table, path);
    if (!needsMount) continue;
    if (mount.kind === "link") args.push("--symlink", mount.target, path);
    else if (mount.kind === "private") args.push("--bind", mount.source, path);
    else if (mount.kind !== "hidden") args.push(mount.kind === "writable" ? "--bind" : "--ro-bind", path, path);
    else if (entryAt(path)?.isDirectory()) {
      args.push("--tmpfs", path);
      last.push("--remount-ro", path);
    } else if (entryAt(path)) args.push("--ro-bind", unreadable, path);
  }
  return [...args, ...last];
}
