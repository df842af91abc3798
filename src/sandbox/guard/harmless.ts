// Which changes to a protected file are harmless whoever made them: what git writes in its ordinary work.
import { basename, dirname, resolve } from "node:path";
import { entryAt, realPath } from "../../files/disk";
import { isWithinAny } from "../../files/path-names";
import { isHarmlessGitSetting } from "../../policy";
import type { GitFiles, GitSetting } from "./git-files";
import type { ProtectedFile } from "./protected-files";
import { pathInPointer } from "./repositories";
import type { Change, Version } from "./versions";

/** Where the change was made. */
export interface Surroundings {
  git: GitFiles;
  writable: readonly string[];
  /** A command has just made the repository, so it had no remote that a new one could take the place of. */
  isNew: boolean;
  /** It is the workspace's own repository. */
  isOwn: boolean;
}

/** `ext::` and its like start a program. */
const isPlainAddress = (address: string): boolean => !/^(-|[\w+.-]*::)/.test(address);

/** The keys whose change from `before` to `after` could run a program, or send a push somewhere else. */
export function harmfulKeys(
  file: string,
  before: GitSetting[],
  after: GitSetting[],
  { writable, isNew }: Pick<Surroundings, "writable" | "isNew">,
): string[] {
  const valuesIn = (settings: GitSetting[], key: string): string[] =>
    settings.flatMap(([name, value]) => (name === key ? value : []));
  const isRemote = (name: string): boolean => valuesIn(after, `remote.${name}.url`).length > 0;
  return [...new Set([...before, ...after].map(([key]) => key))].filter((key) => {
    const [earlier, values] = [valuesIn(before, key), valuesIn(after, key)];
    if (JSON.stringify(earlier) === JSON.stringify(values) || isHarmlessGitSetting(key, values, isRemote)) return false;
    // Git writes it for a submodule.
    if (key === "core.worktree")
      return !file.includes("/modules/") || !values.every((one) => isWithinAny(resolve(dirname(file), one), writable));
    const mayBeAdded = /^submodule\..+\.url$/s.test(key) || (isNew && /^remote\..+\.(url|mirror)$/s.test(key));
    const isRemovedSubmodule = key.startsWith("submodule.") && values.length === 0;
    return !isRemovedSubmodule && !(mayBeAdded && earlier.length === 0 && values.every(isPlainAddress));
  });
}

/** Undefined if the change is harmless. Otherwise the version that takes its place, and the keys that were at fault. */
export function judgeChange(
  { kind, gitFolder, path: top }: ProtectedFile,
  { path, before, after }: Change,
  where: Surroundings,
): { restore: Version | undefined; keys?: string[] } | undefined {
  const rejected = { restore: before };
  if (after && after.names > (before?.names ?? 1)) return rejected;
  if (!after && kind === "hooks") return undefined;
  if (!after && gitFolder !== undefined) {
    const isGone = basename(top) === ".git" ? !where.isOwn : !entryAt(gitFolder);
    if (isGone || (kind === "config" && basename(top) !== "config")) return undefined;
  }
  if (path !== top || !after?.content) return rejected;

  if (kind === "pointer") {
    const written = pathInPointer(path, after.content);
    const target = realPath(written);
    if (/[\0\uFFFD]/.test(written) || target !== resolve(written)) return rejected;
    if (basename(path) === ".git")
      return isWithinAny(target, where.writable) && !(before && where.isOwn) ? undefined : rejected;
    const folder = dirname(dirname(path));
    return basename(folder) === "worktrees" && target === dirname(folder) ? undefined : rejected;
  }
  const settings = kind === "config" ? where.git.parse(after.content) : undefined;
  if (!settings) return rejected;
  const keys = harmfulKeys(path, (before?.content && where.git.parse(before.content)) ?? [], settings, where);
  if (keys.length === 0) return undefined;
  // A new repository keeps the rest, such as the remote that it was cloned from.
  const rest = settings.filter(([key]) => !keys.includes(key));
  return { restore: before ?? { ...after, content: Buffer.from(rest.map(textOf).join("")) }, keys };
}

function textOf([key, value]: GitSetting): string {
  const quoted = (text: string): string => `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  const [, section, middle, name] = /^([^.]*)\.(?:(.*)\.)?([^.]*)$/s.exec(key) ?? [];
  return `[${section}${middle === undefined ? "" : ` ${quoted(middle)}`}]\n\t${name} = ${quoted(value)}\n`;
}
