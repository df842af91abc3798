// Turns the table of paths into bubblewrap's mounts.
import { dirname, join, relative } from "node:path";
import { entriesOf, entryAt, existingRealPath } from "../files/disk";
import { otherNamesOf, type SystemMount } from "../files/mount-info";
import { isWithin, parentsOf, stepsTo } from "../files/path-names";
import { accessOf, type PathRow, type PathTable } from "../policy";
import { makeEntry } from "./home/entries";
import { nameFiles } from "./network/name-files";
import { fileWith } from "./text-files";

type Mount =
  | { kind: "writable" | "readOnly" | "hidden"; path: string }
  /** A file or folder of the sandbox's own that lies over `path`. Only a private one is writable. */
  | { kind: "private" | "standIn"; path: string; source: string }
  | { kind: "link"; path: string; target: string };

/** The server's folder for the sandbox, and the private /tmp. */
type OwnFolders = Record<"root" | "tmp", string>;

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
    return kind === "hidden" || kind === "private" || kind === "standIn";
  }

  /** Adds a mount that must stay in place. A mount point cannot be renamed, so its writable parents become ones too. */
  addFixed(mount: Mount, parents = parentsOf(mount.path)): void {
    for (const path of parents) {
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

/** `/run` is hidden for its sockets, but fnm and NixOS keep programs there, mostly behind links. */
function mountsForPrograms(searchPath: string): Mount[] {
  const links = entriesOf("/run").flatMap((entry) => (entry.isSymbolicLink() ? join("/run", entry.name) : []));
  const folders = searchPath.split(":").filter((folder) => isWithin(folder, "/run") && folder !== "/run");
  return [...links, ...folders].filter(isReachable).flatMap((path): Mount[] => {
    const link = stepsTo(path).find((step) => entryAt(step)?.isSymbolicLink());
    const target = existingRealPath(link ?? path);
    if (target === undefined) return [];
    const shown: Mount[] =
      isWithin(target, "/run") && folders.includes(path) ? [{ kind: "readOnly", path: target }] : [];
    return link === undefined ? shown : [{ kind: "link", path: link, target }, ...shown];
  });
}

/**
 * The folders that must not be renamed around a locked path. Each costs something: a rename from one mount to another
 * fails. The guard notices a repository that is moved, and moving what Undo cannot cover loses nothing.
 */
function parentsToFix({ path, reason }: PathRow): string[] {
  if (reason !== "protected" && reason !== "git") return [];
  const isInGitFolder = /\/\.git(\/|$)/;
  return isInGitFolder.test(path) ? parentsOf(path).filter((one) => isInGitFolder.test(one)) : parentsOf(path);
}

function addRow(table: MountTable, row: PathRow, folders: OwnFolders): void {
  const { path, replacement, content, linkTo } = row;
  const [access, entry, outer] = [accessOf(row), entryAt(path), table.at(path)?.kind];
  const isOutOfSight = table.isOutOfSight(path);
  if (!entry || !isReachable(path)) return;
  if (linkTo !== undefined) {
    if (isOutOfSight) table.add({ kind: "link", path, target: linkTo });
  } else if (content !== undefined) {
    if (isOutOfSight || !entry.isSymbolicLink())
      table.add({ kind: "standIn", path, source: fileWith(content, folders.root) });
  } else if (entry.isSymbolicLink()) {
    // A link takes no mount. The guard keeps one that is protected.
  } else if (access === "private" && replacement) table.add({ kind: "private", path, source: replacement });
  else if (access === "writable" && outer !== "writable") table.add({ kind: "writable", path });
  else if (access === "shown" && isOutOfSight) table.add({ kind: "readOnly", path });
  else if (access === "locked" && outer !== "readOnly") table.addFixed({ kind: "readOnly", path }, parentsToFix(row));
  else if (access === "absent" && outer === "private") table.add({ kind: "hidden", path });
  else if (access === "hidden" && !isOutOfSight)
    table.addFixed(replacement ? { kind: "standIn", path, source: replacement } : { kind: "hidden", path });
}

export function planMounts(
  paths: PathTable,
  folders: OwnFolders,
  searchPath: string,
  systemMounts: SystemMount[],
): MountTable {
  const table = new MountTable();
  table.add({ kind: "private", path: "/tmp", source: folders.tmp });
  if (entryAt("/run")?.isDirectory()) table.add({ kind: "hidden", path: "/run" });
  for (const mount of mountsForPrograms(searchPath)) table.add(mount);
  for (const row of paths.effective) addRow(table, row, folders);
  for (const [name, text] of nameFiles()) {
    const path = existingRealPath(name);
    if (path && isReachable(path)) table.add({ kind: "standIn", path, source: fileWith(text, folders.root) });
  }

  // What is out of sight under one name must be so under all.
  const outOfSight = table.list().flatMap(({ path, kind }) => (kind === "hidden" || kind === "private" ? path : []));
  const otherNames = new Set(
    [...outOfSight, ...paths.pathsWith("hidden")].flatMap((path) => otherNamesOf(path, systemMounts)),
  );
  // The workspace and what is shown stay wherever they are mounted from, and the sandbox has a /dev of its own.
  const stays = new Set([...paths.pathsWith("writable"), ...paths.pathsWith("shown")]);
  for (const path of [...otherNames].sort())
    if (!stays.has(path) && !isWithin(path, "/dev")) addRow(table, { path, reason: "system" }, folders);
  return table;
}

/** A mount that lies in a private folder needs a mount point there. Returns false for a link, which is made instead. */
function prepareMountPoint(table: MountTable, mount: Mount): boolean {
  const outer = table.at(dirname(mount.path));
  if (outer?.kind !== "private") return true;
  const isFolder = entryAt("source" in mount ? mount.source : mount.path)?.isDirectory();
  const entry = mount.kind === "link" ? mount : ({ kind: isFolder ? "folder" : "file" } as const);
  makeEntry(outer.source, relative(outer.path, mount.path), entry);
  return mount.kind !== "link";
}

/** Makes the mount points, and returns bubblewrap's arguments. `unreadable`, which no one may read, lies over hidden files. */
export function prepareMounts(table: MountTable, unreadable: string): string[] {
  const args: string[] = [];
  // A hidden folder becomes read-only last, once the mount points in it have been made.
  const last: string[] = [];
  for (const mount of table.list()) {
    const { path } = mount;
    const needsMount = prepareMountPoint(table, mount);
    if (!needsMount) continue;
    if (mount.kind === "link") args.push("--symlink", mount.target, path);
    else if ("source" in mount) args.push(mount.kind === "private" ? "--bind" : "--ro-bind", mount.source, path);
    // The user may remove it while the shell starts.
    else if (mount.kind !== "hidden") args.push(mount.kind === "writable" ? "--bind-try" : "--ro-bind-try", path, path);
    else if (entryAt(path)?.isDirectory()) {
      args.push("--tmpfs", path);
      last.push("--remount-ro", path);
    } else if (entryAt(path)) args.push("--ro-bind", unreadable, path);
  }
  return [...args, ...last];
}
