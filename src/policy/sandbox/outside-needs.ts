// Does an action need to run outside the sandbox, and why? It does for a path that it names, or for its program.
import type { Action, CommandAction } from "../action";
import type { SandboxView } from "../context";
import { folderAtFault, namedPaths, takesAll, writesTo, type NamedPath } from "../named-paths";
import type { PathResolver } from "../path-resolver";
import { table } from "../programs/program";
import type { Areas } from "./areas";
import { isOnOtherMachine, whyGitNeedsOutside } from "./git-lines";

export interface OutsideNeed {
  kind: "program" | "write" | "hidden";
  /** A clause with its own subject: `git push needs your credentials`. */
  why: string;
  /** The path that it is about. */
  path?: NamedPath;
}

export function outsideNeeds(
  action: Action,
  sandbox: SandboxView,
  areas: Areas,
  resolver: PathResolver,
): OutsideNeed[] {
  const needs = namedPaths(action, resolver).flatMap((path) => needOfPath(path, areas, resolver) ?? []);
  const why = action.kind === "command" && whyProgramNeedsOutside(action, sandbox, resolver);
  return why ? [{ kind: "program", why }, ...needs] : needs;
}

function needOfPath(path: NamedPath, areas: Areas, resolver: PathResolver): OutsideNeed | undefined {
  const { use, real } = path;
  const need = (kind: OutsideNeed["kind"], clause: string, applies: (one: string) => boolean): OutsideNeed => {
    return { kind, why: `${resolver.describe(folderAtFault(path, applies, resolver) ?? real)} ${clause}`, path };
  };
  if (areas.hiddenBy(real)) return need("hidden", "is hidden in the sandbox", (one) => !!areas.hiddenBy(one));
  if (!writesTo(use)) return undefined;
  const isWritable = areas.inWritableArea(real) || !!areas.usersFileInTmp(real);
  const toAdd = isWritable ? undefined : areas.folderToAdd(real, use);
  // A folder that the sandbox is given stays in its place there.
  if (takesAll(use) && (toAdd === real || resolver.isWorkspaceTop(real)))
    return need("write", "cannot be removed in the sandbox", () => false);
  return isWritable || toAdd
    ? undefined
    : need("write", "is outside the workspace", (one) => !areas.inWritableArea(one));
}

/** Programs that need the outside whatever they are asked to do. */
const PROGRAMS = table({
  "docker docker-compose podman nerdctl kind minikube systemctl service launchctl crontab":
    "works through a service of this machine",
  "ssh scp sftp ssh-add ssh-copy-id gpg gh glab kubectl helm aws gcloud gsutil az doctl flyctl":
    "needs your keys or credentials",
  "open xdg-open code cursor subl osascript pbcopy pbpaste xclip xsel wl-copy wl-paste notify-send":
    "needs your desktop",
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

/** Subcommands that use the user's account at a registry, or change their configuration. */
const ACCOUNTS = table({
  "npm pnpm yarn bun": /^(npm )?(publish(?!.* --dry-run)|login|logout|adduser|whoami|config (set|delete)(?!.*project))/,
  cargo: /^(publish(?!.* --dry-run)|login|yank)/,
  direnv: /^(allow|permit|grant|deny|block|revoke)/,
});

/** Why the command cannot work inside the sandbox, as a clause that names it. */
function whyProgramNeedsOutside(
  command: CommandAction,
  sandbox: SandboxView,
  resolver: PathResolver,
): string | undefined {
  const { name, args, usage } = command;
  const words = args.slice(1).map(({ text }) => text);
  if (!usage.whyNotRead || (words.length === 1 && /^(--help|--version|help)$/.test(words[0] ?? ""))) return undefined;
  if (name === "git") return whyGitNeedsOutside(command, sandbox, resolver);
  if (name === "rsync" && words.some(isOnOtherMachine)) return "rsync needs your keys to reach another machine";
  if (INSTALLS.get(name)?.test(words.join(" "))) return `${name} installs for the whole machine or user`;
  if (ACCOUNTS.get(name)?.test(words.join(" "))) return `${name} ${words[0]} needs your own account or settings`;
  const why = PROGRAMS.get(name);
  return why && `${name} ${why}`;
}
