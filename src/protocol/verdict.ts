// The policy's vocabulary: what it is given and what it answers.
import * as z from "zod";

export const Verdict = z.enum(["allow", "ask", "deny"]);
export type Verdict = z.infer<typeof Verdict>;

export const Rule = z.object({
  pattern: z.string(),
  verdict: Verdict,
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
  unlisted: Verdict,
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
  /** Why the rules cannot be trusted to be whole. While it is set, nothing is allowed unasked. */
  doubt: z.string().optional(),
});
export type Policy = z.infer<typeof Policy>;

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
}
