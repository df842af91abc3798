// The links through which a path leads.
import { dirname, join, relative, resolve } from "node:path";
import { disk, entryAt } from "./disk";
import { isWithinAny, stepsTo } from "./path-names";

/** Where Linux gives up. */
const MAX_LINKS = 40;

/** In the order in which they are followed, each by its real path. */
export function linksOnTheWay(path: string, room = MAX_LINKS): string[] {
  const link = stepsTo(resolve(path)).find((step) => entryAt(step)?.isSymbolicLink());
  if (link === undefined || room === 0) return [];
  const target = resolve(dirname(link), disk.readLink(link) ?? "");
  return [link, ...linksOnTheWay(join(target, relative(link, path)), room - 1)];
}

/** Whoever can write to those folders can then make the path lead anywhere. */
export function leadsThroughLinkIn(path: string, folders: readonly string[]): boolean {
  return linksOnTheWay(path).some((link) => isWithinAny(link, folders));
}
