// The system's mounts on Linux, as /proc/self/mountinfo lists them, and the other names that they give to a path.
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin } from "./path-names";

export interface SystemMount {
  id: string;
  parent: string;
  /** The same for all mounts of one file system. */
  device: string;
  /** The folder or file of that file system that is mounted. */
  root: string;
  /** Where it is mounted. */
  point: string;
  /** The file system's type, source and options. */
  description: string;
}

export const readMountInfo = (): string => readFileSync("/proc/self/mountinfo", "utf8");

const unescape = (path: string): string =>
  path.replace(/\\([0-7]{3})/g, (_, code: string) => String.fromCharCode(parseInt(code, 8)));

export function parseMountInfo(text: string): SystemMount[] {
  return Array.from(
    text.matchAll(/^(\d+) (\d+) (\S+) ([^ ]+) ([^ ]+) [^\n]*? - ([^\n]*)/gm),
    ([, id = "", parent = "", device = "", root = "", point = "", description = ""]) => {
      return { id, parent, device, root: unescape(root), point: unescape(point), description };
    },
  );
}

/** The mount in which a real path ends. The list's order does not tell, since a mount can lie over deeper ones. */
function mountAt(path: string, mounts: SystemMount[]): SystemMount | undefined {
  const onTheWay = mounts.filter(({ point }) => isWithin(path, point)).sort((a, b) => a.point.length - b.point.length);
  const descend = (outer: SystemMount): SystemMount => {
    const inner = onTheWay.find(({ id, parent }) => parent === outer.id && id !== outer.id);
    return inner ? descend(inner) : outer;
  };
  const top = onTheWay.find(({ id, parent }) => parent === id || !mounts.some((other) => other.id === parent));
  return top && descend(top);
}

/** The other places at which a real path, or a part of it, is mounted. */
export function otherNamesOf(path: string, mounts: SystemMount[]): string[] {
  const own = mountAt(path, mounts);
  if (!own) return [];
  const inFileSystem = join(own.root, relative(own.point, path));
  return mounts.flatMap((mount) => {
    const { device, root, point } = mount;
    if (mount === own || device !== own.device) return [];
    if (!isWithin(inFileSystem, root) && !isWithin(root, inFileSystem)) return [];
    const name = isWithin(inFileSystem, root) ? join(point, relative(root, inFileSystem)) : point;
    return !isWithin(name, path) && mountAt(name, mounts) === mount ? [name] : [];
  });
}
