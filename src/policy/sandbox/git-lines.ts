// What a git command means for the sandbox: whether it changes a repository, destroys history, changes a setting that
// matters, or needs the user's keys, and which hooks it runs.
import { folderOf, type Action, type CommandAction } from "../action";
import { isFlag } from "../arg";
import type { RepositoryView, SandboxView } from "../context";
import type { PathResolver } from "../path-resolver";
import { findRepository } from "../programs/git";
import { table } from "../programs/program";
import { isHarmlessGitSetting } from "./git-settings";

/** These leave an existing repository as it is, whatever their flags. */
const NEVER_CHANGES =
  /^(status|(diff|show|ls|rev|check)(-.*)?|(short)?log|blame|grep|cat-file|merge-base|describe|clone)$/;

/** The subcommand of a git command and the words after it, joined by blanks. Empty for any other action. */
function gitWords(action: Action): string {
  const subcommand = action.kind === "command" && action.name === "git" ? action.usage.subcommand : undefined;
  return subcommand ? [subcommand.name, ...subcommand.args.map(({ text }) => text)].join(" ") : "";
}

export function changesRepository(action: Action): boolean {
  if (action.kind !== "command" || action.name !== "git" || action.transparent) return false;
  const { subcommand, whyNotRead, paths } = action.usage;
  const writes = !!whyNotRead || paths.some(({ access }) => access === "write");
  return writes && !!subcommand && !NEVER_CHANGES.test(subcommand.name);
}

export function destroysHistory(action: Action): boolean {
  return /^(gc .*--prune|prune(?!.* (-n|--dry-run))( |$)|reflog (expire|delete|drop)|filter-(branch|repo))/s.test(
    gitWords(action),
  );
}

const CHECKS_OUT =
  /^(switch|checkout(?!.* -- )|merge|rebase|cherry-pick|revert|am|bisect|stash(?! (list|show|drop|clear))|reset .*--(hard|merge|keep))( |$)/s;
const ONLY_NEW_BRANCH = /^(switch|checkout) (-q )?(-q?[cCbB]|--create) \S+$/;

/** Whether it may write to any file of the working tree, whichever folder it runs in. */
export function changesWholeTree(command: CommandAction): boolean {
  return CHECKS_OUT.test(gitWords(command)) && !ONLY_NEW_BRANCH.test(gitWords(command));
}

/** A clause that says which setting of its repository the command changes, unless that is harmless. */
export function settingChangedBy(command: CommandAction): string | undefined {
  const words = gitWords(command);
  if (/^remote (-\S+ )*(add|set-url|rename|remove|rm) /.test(words)) return "changes where git pushes to";
  if (!command.usage.paths.some(({ text, access }) => access === "write" && /^\.git\//.test(text))) return undefined;
  if (!words.startsWith("config ")) return "may put hooks into the repository";
  if (/^config (-f|--file)[ =]\.gitmodules /.test(words)) return undefined;
  const args = command.usage.subcommand?.args.filter(({ text }) => !isFlag(text)) ?? [];
  const [key, ...values] = args.slice(/^(set|unset)$/.test(args[0]?.text ?? "") ? 1 : 0).map(({ text }) => text);
  // The guard looks at the result, and knows the repository's remotes.
  const isHarmless = !!key && isHarmlessGitSetting(key, values.slice(0, 1), (name) => /^\w+$/.test(name));
  return isHarmless ? undefined : `changes git's setting ${key ?? ""}, which could run a program outside the sandbox`;
}

/** The `.git` of the repository that the command works in. */
export function dotGitOf(command: CommandAction, resolver: PathResolver): string | undefined {
  const folder = folderOf(command);
  return folder && findRepository(folder, resolver)?.path;
}

/** The repository that the command works in, or else the workspace's. */
export function repositoryOf(
  command: CommandAction,
  sandbox: SandboxView | undefined,
  resolver: PathResolver,
): RepositoryView | undefined {
  return sandbox?.repository?.(dotGitOf(command, resolver) ?? `${resolver.root}/.git`);
}

const CONNECTS = /^(push|pull|fetch|remote (-v )?(update|prune|show \w)|lfs (push|pull|fetch)|subtree (push|pull))/;
const MAKES_COMMITS = /^(commit|merge|rebase|cherry-pick|revert|am)( |$)(?!.*--(abort|quit|no-gpg-sign|ff-only))/s;
const SIGNS =
  /^(commit|merge|rebase|cherry-pick|revert|am) (.* )?(-[a-z]*S|--gpg-sign)|^tag (.* )?(-[a-z]*[su]|--sign)/s;

/** Why a git command cannot work inside the sandbox, as a clause that names it. */
export function whyGitNeedsOutside(
  command: CommandAction,
  sandbox: SandboxView,
  resolver: PathResolver,
): string | undefined {
  const { name = "", args = [] } = command.usage.subcommand ?? {};
  const words = gitWords(command);
  if (CONNECTS.test(words)) return `git ${name} needs your credentials`;
  if (/^(clone|ls-remote|submodule)$/.test(name) && args.some(({ text }) => isOnOtherMachine(text)))
    return `git ${name} needs your SSH keys`;
  if (/^lfs (un)?install/.test(words)) return "git lfs installs hooks and settings";
  // A message is no flag, whatever it holds.
  const flags = [name, ...args.flatMap(({ text }) => (/^-\S+$/.test(text) ? text : []))].join(" ");
  const isTurnedOff = command.args.some(({ text }) => /^(commit|tag)\.gpgsign=false$/i.test(text));
  const kind = name === "tag" ? "tag" : MAKES_COMMITS.test(flags) ? "commit" : undefined;
  const signs = SIGNS.test(flags) || (kind && !isTurnedOff && repositoryOf(command, sandbox, resolver)?.signs(kind));
  return signs ? `git ${name} signs with your key` : undefined;
}

/** Whether a word names a path on another machine, as SSH writes it. */
export function isOnOtherMachine(word: string): boolean {
  return !isFlag(word) && /^(ssh:\/\/|([\w.-]+@)?[\w.-]+:(?!\/\/))/.test(word);
}

/** The hooks that any command may run, as it refreshes the index or moves a ref. */
const COMMON_HOOKS = /^(post-index-change|reference-transaction)$/;

/** The other hooks of each subcommand. One that is not listed may run any. */
const HOOKS = table({
  "add rm mv tag branch remote config reset stash": /^$/,
  push: /^pre-push$/,
  fetch: /^pre-auto-gc$/,
  commit: /commit|^(post-rewrite|pre-auto-gc)$/,
  "switch checkout restore worktree clone": /^post-checkout$/,
  "pull merge rebase": /^(?!pre-push$|pre-commit$)/,
});

/** Whether a git or gh command may run the hook of that name. */
export function runsHook(command: CommandAction, hook: string): boolean {
  if (COMMON_HOOKS.test(hook)) return true;
  if (command.name === "gh") return command.args.some(({ text }) => /^(checkout|co|create|merge|sync)$/.test(text));
  const hooks = HOOKS.get(command.usage.subcommand?.name ?? "");
  return hooks ? !!command.usage.whyNotRead && hooks.test(hook) : changesRepository(command);
}
