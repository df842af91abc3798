// Git's ignore rules, as they apply to folders. Files are never ignored, so that `.env` is covered.
import ignore, { type Ignore } from "ignore";

/** One file of rules, over those that it takes precedence over. */
export interface Rules {
  folder: string;
  text: string;
  matcher: Ignore;
  outer: Rules | undefined;
}

/** Keeps rules parsed from one snapshot to the next, along with the answers that their matchers remember. */
export class RuleCache {
  private readonly parsed = new Map<string, Rules>();

  /** `outer` with the rules of `file`, whose patterns are relative to `folder`, on top. */
  add(outer: Rules | undefined, file: string, folder: string, text: string): Rules | undefined {
    if (!text) return outer;
    const known = this.parsed.get(file);
    if (known?.text === text && known.outer === outer) return known;
    const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(text.replace(/^\xef\xbb\xbf/, ""));
    const rules = { folder, text, matcher, outer };
    this.parsed.set(file, rules);
    return rules;
  }
}

function test(rules: Rules, folder: string): { ignored: boolean; unignored: boolean } {
  try {
    return rules.matcher.test(`${folder.slice(rules.folder.length + 1)}/`);
  } catch {
    // A pattern that will not compile must not cost the workspace its undo.
    return { ignored: false, unignored: false };
  }
}

export function ignores(rules: Rules | undefined, folder: string): boolean {
  if (!rules) return false;
  const { ignored, unignored } = test(rules, folder);
  return ignored || (!unignored && ignores(rules.outer, folder));
}

/**
 * The rules for the inside of a folder that is walked. Any that ignore the folder itself are dropped, since they would
 * ignore all that is below it: think of a workspace under a home whose repository ignores `*`.
 */
export function inside(rules: Rules | undefined, folder: string): Rules | undefined {
  if (!rules) return undefined;
  const outer = inside(rules.outer, folder);
  if (test(rules, folder).ignored) return outer;
  return outer === rules.outer ? rules : { ...rules, outer };
}
