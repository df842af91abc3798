// Does an action need to run outside the sandbox, and why? It does for a path that it names, or for its program.
import { folderOf, type Action, type CommandAction } from "../action";
import { isFlag, names } from "../arg";
import { folderAtFault, namedPaths, type NamedPath } from "../named-paths";
import { under, type PathResolver } from "../path-resolver";
import { changesFiles, table } from "../programs/program";
import type { Areas } from "./areas";

export interface OutsideNeed {
  kind: "program" | "write" | "protected" | "hidden";
  /** A clause with its own subject: `git commit writes to the repository`. */
  why: string;
  /** The path that it is about. */
  path?: NamedPath;
}

export function outsideNeeds(action: Action, areas: Areas, resolver: PathResolver): OutsideNeed[] {
  const needs = namedPaths(action, resolver).flatMap((path) => needOfPath(path, areas, resolver) ?? []);
  const why = action.kind === "command" && !isGitInTmp(action, resolver) && whyProgramNeedsOutside(action);
  return why ? [{ kind: "program", why }, ...needs] : needs;
}

function needOfPath(path: NamedPath, areas: Areas, resolver: PathResolver): OutsideNeed | undefined {
  const { use, real } = path;
  const need = (
    kind: OutsideNeed["kind"],
    clause: string,
    applies: (one: string) => boolean,
  ): OutsideNeed | undefined => {
    if (!applies(real)) return undefined;
    return { kind, why: `${resolver.describe(folderAtFault(path, applies, resolver) ?? real)} ${clause}`, path };
  };
  const hidden = need("hidden", "is hidden in the sandbox", (one) => areas.isHidden(one));
  // A guess is no named write: the sandbox stops it if it turns out to be one.
  if (hidden || !changesFiles(use) || use.access === "guess") return hidden;
  const takesAll = (use.access === "deleteTree" || use.access === "move") && !use.onlyNames && !use.arg.unknown;
  return (
    need("write", "is outside the workspace", (one) => !areas.inWritableArea(one)) ??
    need("protected", "is read-only in the sandbox", (one) => areas.isProtected(one)) ??
    need("protected", "holds files that are read-only in the sandbox", (one) => takesAll && areas.holdsProtected(one))
  );
}

/** A repository under the sandbox's own `/tmp` is writable there, and does not exist outside. */
function isGitInTmp(command: CommandAction, resolver: PathResolver): boolean {
  const { subcommand } = command.usage;
  const folder = folderOf(command);
  if (command.name !== "git" || !subcommand || subcommand.name === "push" || folder === undefined) return false;
  const made = subcommand.name === "init" ? subcommand.args.findLast(({ text }) => !isFlag(text)) : undefined;
  return resolver.isTemporary(resolver.resolve(under(folder, made?.text ?? ".")));
}

/** git's subcommands that write to the repository. Some have reading forms too, such as `git stash list`. */
const GIT_WRITES =
  names(`add am bisect branch checkout cherry-pick commit config fetch filter-branch filter-repo gc init
  lfs maintenance merge mv notes pack-refs prune pull read-tree rebase reflog remote repack replace reset restore revert rm
  sparse-checkout stage stash submodule subtree switch symbolic-ref tag update-index update-ref worktree`);

/** Programs that need the outside whatever they are asked to do. */
const PROGRAMS = table({
  "docker docker-compose podman nerdctl kind minikube systemctl service launchctl crontab":
    "works through a service of this machine",
  "ssh scp sftp ssh-add ssh-copy-id gpg gh glab kubectl helm aws gcloud gsutil az doctl flyctl":
    "needs the user's keys or credentials",
  "open xdg-open code cursor subl osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send":
    "needs the user's desktop",
  "sudo su doas pkexec": "acts as another user",
});

/** Installs for the whole machine or user. Each pattern is tested on the command's arguments, joined by blanks. */
const INSTALLS = table({
  "apt apt-get aptitude dnf yum zypper apk snap brew port flatpak":
    /(^| )((re|un)?install|add|del|(auto)?remove|purge|update|(dist-|full-)?upgrade|tap|link|services)( |$)/,
  dpkg: /(^| )(-[irP]|--(install|remove|purge))( |$)/,
  pacman: /(^| )-[SRU]/,
  "npm pnpm bun":
    /^(?=(.* )?(i|install|add|rm|remove|uninstall|update|up) )(.* )?(-g|--global|--location=global)( |$)|^link$/,
  yarn: /^global (add|remove|upgrade)/,
  "pip pip3": /^(un)?install (.* )?--(user|break-system-packages)( |$)/,
  "pipx cargo go gem": /^(\+\S+ )?(un)?install( |$)/,
  uv: /^(tool|python) (un)?install /,
  rustup: /^(install|update|default |(toolchain|component|target) (install|add|remove|uninstall))/,
});

/** Why the command cannot work inside the sandbox, as a clause that names it. */
function whyProgramNeedsOutside({ name, args, usage }: CommandAction): string | undefined {
  const words = args.slice(1).map(({ text }) => text);
  if (!usage.whyNotRead || (words.length === 1 && /^(--help|--version|help)$/.test(words[0] ?? ""))) return undefined;
  if (name === "git") return whyGitNeedsOutside(usage.subcommand?.name ?? "", words);
  if (name === "rsync" && words.some(isRemote)) return "rsync needs the user's keys to reach another machine";
  if (INSTALLS.get(name)?.test(words.join(" "))) return `${name} installs for the whole machine or user`;
  const why = PROGRAMS.get(name);
  return why && `${name} ${why}`;
}

function whyGitNeedsOutside(subcommand: string, words: string[]): string | undefined {
  if (subcommand === "push") return "git push needs the user's credentials";
  if (/^(clone|ls-remote)$/.test(subcommand) && words.some(isRemote))
    return `git ${subcommand} needs the user's SSH keys`;
  const appliesToIndex = subcommand === "apply" && words.some((word) => /^(--index|--cached|--3way|-3)$/.test(word));
  return GIT_WRITES.has(subcommand) || appliesToIndex ? `git ${subcommand} writes to the repository` : undefined;
}

/** Whether a word names a path on another machine, as SSH writes it. */
function isRemote(word: string): boolean {
  return !isFlag(word) && /^(ssh:\/\/|([\w.-]+@)?[\w.-]+:(?!\/\/))/.test(word);
}
