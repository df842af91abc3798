// The policy's vocabulary: what it is given and what it answers.
import * as z from "zod";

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

export const Policy = z.object({
  rules: z.array(Rule),
  unlisted: Unlisted,
  defaultBans: z.boolean(),
  /** More banned programs, from the command line or the library. */
  bans: z.array(z.string()),
  /** BASH_MCP_ALLOW: the only programs that may run. */
  onlyPrograms: z.array(z.string()).optional(),
  /** Absolute paths of all that counts as the workspace. Relative `> PATH` patterns start at the first. */
  workspace: z.array(z.string()),
  /** The window's folders in order, which `Rule.folder` names. Empty away from the editor. */
  windowFolders: z.array(z.string()),
  /** Our own folders, which no command may write to. */
  ownFolders: z.array(z.string()),
  /** What a sandboxed command may connect to unasked: `example.com`, `*.example.com`, `localhost:5432`. */
  hosts: z.array(z.string()).optional(),
  /** Absolute paths that a sandboxed command cannot read, besides the well-known stores of credentials. */
  hidden: z.array(z.string()).optional(),
  /** Absolute paths of the settings files in use and of the hosted scripts. They are read-only in the sandbox. */
  protectedFiles: z.array(z.string()).optional(),
  /** Why the rules cannot be trusted to be whole. While it is set, nothing is allowed unasked. */
  doubt: z.string().optional(),
});
export type Policy = z.infer<typeof Policy>;

/** The policy with an `allow` rule for each pattern. The rules are in no settings file, so their origin is `chat`. */
export function withAllowRules(policy: Policy, patterns: readonly string[]): Policy {
  const added = patterns.map((pattern): Rule => ({ pattern, verdict: "allow", origin: "chat" }));
  return { ...policy, rules: [...policy.rules, ...added] };
}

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
  /** `guard` is all else: what no rule covers, what is unknown, a syntax error, BASH_MCP_ALLOW. */
  by: z.enum(["rule", "ban", "read", "unlisted", "guard"]),
  rule: Rule.optional(),
  /** On a ban that a rule can lift, the pattern that lifts it. */
  lift: z.string().optional(),
  ban: BanKind.optional(),
  /** On a question about a path outside the workspace, the folder that could be added to `folders` to settle it. */
  folderToAdd: z.string().optional(),
  /** In a window of several folders, the one whose rules judged this, if that can be known. A new rule belongs there. */
  folder: z.string().optional(),
});
export type Reason = z.infer<typeof Reason>;

export interface Judgement {
  verdict: Verdict;
  /** Strictest first. Never empty. */
  reasons: Reason[];
  /** The patterns that "Always allow" would save. Empty unless they would allow the line. */
  suggest: string[];
  /** Known to change no file, whatever the verdict. Such a line needs no snapshot. */
  readOnly: boolean;
  /** False only if it is known to leave the shell as it was: no `cd`, variable, function, option, trap or `&`. */
  changesShell: boolean;
  /** What the line is seen to leave for later commands, in words for the model: `the cd`, `the variable A`. */
  sessionChanges?: readonly string[];
  /** The line runs inside the sandbox, whether it is allowed at once or after a question. */
  sandbox?: boolean;
  /** Set if the sandbox is in use and the line runs outside it. A clause that says why: `git commit writes to the repository`. */
  leavesSandbox?: string;
  /** The variables changed in the sandbox whose values the question shows. Approving the line approves those values. */
  shownVariables?: string[];
  /** The `.git` of each repository that the line is asked about because the sandbox has not protected it. */
  untrustedRepositories?: string[];
  /** The sandbox is off and the line is asked about, but with the sandbox on it would run unasked. */
  sandboxWouldAllow?: boolean;
  /**
   * The absolute paths that the line names for removal or overwriting, and that exist. A folder stands for all in it.
   * What a build or an install makes again, such as `node_modules`, is left out.
   */
  removedOrOverwritten?: string[];
  /** The line runs `git push`, which Undo cannot take back. */
  pushes?: boolean;
  /** The paths under `/tmp` that the line names, but for the workspace's own. They need not exist or be regular files. */
  tmpPaths?: string[];
  /** Our parser rejects the line itself. Only bash can say whether it does too. */
  syntaxError?: boolean;
}
