// What the policy is told of a repository, to decide whether git may run in it outside the sandbox unasked.
import { constants } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { entriesOf, entryAt, mayAccess, realPath } from "../../files/disk";
import { isWithinAny } from "../../files/path-names";
import { isHarmlessGitSetting, type RepositoryView } from "../../policy";
import { pathOfSetting, readRegularFile, sharedConfigurationFiles, type GitFiles, type GitSetting } from "./git-files";
import type { Guard } from "./guard";
import { harmfulKeys } from "./harmless";
import type { Repository } from "./repositories";

/** These name a file that git only reads, or one that is protected. */
const NAMES_NO_PROGRAM = /^(alias|include(if)?|safe|submodule)\.|file$|^core\.(hookspath|worktree)$|template$/;

const ownFilesOf = ({ commonDir, gitDir }: Repository): string[] => [
  join(commonDir, "config"),
  join(gitDir, "config.worktree"),
];

const HUSKYS_HOOK = /^#!\/usr\/bin\/env sh\n\. "(\$\(dirname "\$0"\)|\$\{0%\/\*\})\/h"\n?$/;

/** husky installs every hook there is. Each runs the script of its name in the folder above, if there is one. */
function scriptBehind(hook: string): string[] {
  const isHuskys = basename(dirname(hook)) === "_" && HUSKYS_HOOK.test(readRegularFile(hook, 100)?.toString() ?? "");
  return isHuskys ? [join(hook, "../..", basename(hook))].filter(entryAt) : [hook];
}

function hooksOf({ commonDir, hookFolders }: Repository): string[] {
  // An include may have a condition, so every folder that some setting names counts.
  return [...hookFolders, join(commonDir, "hooks")].flatMap((folder) =>
    entriesOf(folder)
      .filter(({ name }) => /^[a-z]+(-[a-z]+)+$/.test(name))
      .map(({ name }) => join(folder, name))
      .filter((hook) => mayAccess(hook, constants.X_OK))
      .flatMap(scriptBehind),
  );
}

/** `hostPath` is the sandbox's. */
export function viewOfRepository(
  dotGit: string,
  { repositories, list }: Guard,
  git: GitFiles,
  hostPath: (path: string) => string,
): RepositoryView {
  const top = hostPath(basename(dotGit) === ".git" ? dirname(dotGit) : dotGit);
  let found: Repository[] | undefined;
  const all = (): Repository[] => (found ??= repositories.find([top]));
  const settingsOf = (repository: Repository, onlyThatMatter: boolean): GitSetting[] =>
    git.read([...sharedConfigurationFiles(), ...ownFilesOf(repository)], undefined, onlyThatMatter).settings;
  const namesWritablePath = ({ top }: Repository, [key, value]: GitSetting): boolean => {
    if (NAMES_NO_PROGRAM.test(key) || isHarmlessGitSetting(key, [value], () => true)) return false;
    const words = [value, ...value.split(/[\s"'!;]+/)].map((word) => word.replace(/^file:\/\//, ""));
    const paths = words.flatMap((word) => (word ? realPath(pathOfSetting(top, word)) : []));
    const isAddress = /url$/.test(key);
    const isThere = (path: string): boolean =>
      isAddress ? !!(entryAt(path) ?? entryAt(`${path}.git`)) : !!entryAt(path)?.isFile();
    return paths.some((path) => isWithinAny(path, list.writable) && isThere(path));
  };
  return {
    signs(kind) {
      const [repository] = all();
      const value = repository && settingsOf(repository, true).findLast(([key]) => key === `${kind}.gpgsign`)?.[1];
      return /^(true|yes|on|1)$/i.test(value ?? "");
    },
    hooks: () => all().flatMap(hooksOf),
    settingWithWritablePath: () =>
      all().flatMap((one) => settingsOf(one, false).filter((setting) => namesWritablePath(one, setting)))[0]?.[0],
    unprotectedCode() {
      const unprotected = all().filter(({ top }) => !list.repositories.some((one) => one.top === top));
      return unprotected.flatMap((repository) => {
        const { settings } = git.read(ownFilesOf(repository), undefined, false);
        const keys = harmfulKeys(resolve(repository.commonDir, "config"), [], settings, { ...list, isNew: true });
        return [...hooksOf(repository).map((hook) => `the hook ${hook}`), ...keys.map((key) => `git's setting ${key}`)];
      })[0];
    },
  };
}
