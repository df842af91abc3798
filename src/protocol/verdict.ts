// The policy's vocabulary: rules, permissions, and what it answers.
import * as z from "zod";
import { PERMISSION_KINDS, type PermissionKind } from "./permissions";

export const Verdict = z.enum(["allow", "ask", "deny"]);
export type Verdict = z.infer<typeof Verdict>;

/** What a rule says. `outside` allows the command, and with the sandbox on runs it outside. Loosest first. */
export const RuleVerdict = z.enum(["outside", "allow", "ask", "deny"]);
export type RuleVerdict = z.infer<typeof RuleVerdict>;

/** What happens to a command that no rule covers. Loosest first. Where the sandbox cannot work, `sandbox` asks. */
export const Unlisted = z.enum(["allow", "sandbox", "ask", "deny"]);
export type Unlisted = z.infer<typeof Unlisted>;

export const isLooser = (one: Unlisted, other: Unlisted): boolean =>
  Unlisted.options.indexOf(one) < Unlisted.options.indexOf(other);

export const Rule = z.object({
  pattern: z.string(),
  verdict: RuleVerdict,
  /** Where it is written, for the link to it. */
  origin: z.enum(["flag", "user", "workspace", "chat"]),
  /**
   * The folder of the window whose settings hold it. It then binds commands that run in that folder, and those that
   * run in no folder of the window go by the first folder's.
   */
  folder: z.string().optional(),
});
export type Rule = z.infer<typeof Rule>;

/** Where a permission is kept. A server with no window keeps it in memory: for one chat, or else until it ends. */
export const Scope = z.enum(["chat", "workspace", "user"]);
export type Scope = z.infer<typeof Scope>;

/** See permissions.ts. The `value` of a rule is its pattern. */
export const Permission = z.object({
  kind: z.enum(Object.keys(PERMISSION_KINDS) as PermissionKind[]),
  value: z.string(),
});
export type Permission = z.infer<typeof Permission>;

/** Why a program is banned, which decides the advice that the model gets. `custom` is a ban that the user added. */
export const BanKind = z.enum(["network", "editor", "otherUser", "pager", "alias", "removal", "forkBomb", "custom"]);
export type BanKind = z.infer<typeof BanKind>;

export const Reason = z.object({
  /** The text of the command, or of the redirection, that this is about. */
  part: z.string(),
  /** Where that stands in the line, as string offsets. Inside `bash -c '…'` or `eval`, the enclosing command. */
  range: z.tuple([z.number(), z.number()]).optional(),
  verdict: Verdict,
  /** A clause for a person and a model alike, with no full stop: `writes to a.txt`. */
  why: z.string(),
  /** On a question: `why` says only that no rule covers it, or where it would run. A card leaves it out. */
  isGeneral: z.literal(true).optional(),
  /** On a question: `why` names a change that destroys nothing. A card says the other reasons first. */
  isOrdinary: z.literal(true).optional(),
  /** With `settledBy`: a sentence on what is at stake, for a card that has named those permissions already. */
  caution: z.string().optional(),
  /** `guard` is all else: what no rule covers, what is unknown, a syntax error, BASH_MCP_ALLOW. */
  by: z.enum(["rule", "ban", "read", "unlisted", "guard"]),
  rule: Rule.optional(),
  /** On a ban that a rule can lift, the pattern that lifts it. */
  lift: z.string().optional(),
  ban: BanKind.optional(),
  /** On a question, the permissions that would settle it, such as the folder of a path outside the workspace. */
  settledBy: z.array(Permission).optional(),
  /** In a window of several folders, the one whose rules judged this, if that can be known. A new rule belongs there. */
  folder: z.string().optional(),
});
export type Reason = z.infer<typeof Reason>;

/** The files and folders directly in /tmp that a line names, or names something in. They need not exist. */
export interface NamesInTmp {
  names: string[];
  /** The starts of the names whose ends are not known, as in `/tmp/backup-$(date +%s)`. */
  prefixes: string[];
  /** Those of `names` that it names themselves, in a part that does more than read. */
  mayReplace: string[];
  /** Those that it is known to remove or rename. */
  removes: string[];
  /** It lists or searches /tmp itself. */
  listsAll?: boolean;
}

export interface Judgement {
  verdict: Verdict;
  /** Strictest first. Never empty. */
  reasons: Reason[];
  /** The patterns that "Always allow" would save. Empty unless they would allow the line. */
  suggest: string[];
  /** They would be saved as `outside` rules, since `allow` rules would not be enough. */
  suggestsOutside?: boolean;
  /** Known to change no file, whatever the verdict. Such a line needs no snapshot. */
  readOnly: boolean;
  /** False only if it is known to leave the shell as it was: no `cd`, variable, function, option, trap or `&`. */
  changesShell: boolean;
  /** What the line is seen to leave for later commands, in words for the model: `the cd`, `the variable A`. */
  sessionChanges?: readonly string[];
  /** The line runs inside the sandbox, whether it is allowed at once or after a question. */
  sandbox?: boolean;
  /** Set if the sandbox is in use and the line runs outside it. A clause that says why: `git push needs your credentials`. */
  leavesSandbox?: string;
  /** The variables changed in the sandbox whose values the question shows. Approving the line approves those values. */
  shownVariables?: string[];
  /** What a line in the sandbox needs beyond the settings. If it is allowed to run, it gets these for itself. */
  needs?: Permission[];
  /** Likewise, the read-only paths in the workspace that it may write to, such as a protected file. */
  opens?: string[];
  /** The folders that it is given and that must be made first, since only what exists can be made writable. */
  newFolders?: string[];
  /** In it, git changes a local repository. `alone` says that every other part of it only reads, and git has no hook to run. */
  gitLine?: "alone" | "mixed";
  /** In it, git may write to any file of the working tree. `withStash` says that `git stash` does. */
  checksOut?: "withStash" | "withoutStash";
  /** It is known to erase a database, and no rule allows that. */
  erasesDatabase?: boolean;
  /** It looks for processes, as `pgrep` does. */
  findsProcesses?: boolean;
  /** The sandbox is off and the line is asked about, but with the sandbox on it would run unasked. */
  sandboxWouldAllow?: boolean;
  /**
   * The absolute paths that the line names for removal or overwriting, and that exist. A folder stands for all in it.
   * What a build or an install makes again, such as `node_modules`, is left out.
   */
  removedOrOverwritten?: string[];
  /** The line runs `git push`, which Undo cannot take back. */
  pushes?: boolean;
  /** The line names a git command that does more than read. */
  writesGit?: boolean;
  /** Set if the sandbox is in use. */
  inTmp?: NamesInTmp;
  /** Our parser rejects the line itself. Only bash can say whether it does too. */
  syntaxError?: boolean;
}
