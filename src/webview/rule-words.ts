// A rule's pattern in words, for someone who has not learnt what `*`, `$` and `>` mean there.

/** A quoted or escaped stretch, in which a star is only a star, or else a star. */
const STAR_OR_QUOTED = /'[^']*'|"(?:\\[^]|[^"\\])*"|\\[^]|\*/g;

export interface RuleWords {
  /** Words that come before `text`. */
  lead: string;
  /** The command or the path, with words in place of each star. */
  text: string;
  /** The rest of the sentence. */
  rest: string;
  /** It allows no more arguments. */
  isClosed: boolean;
}

export function ruleInWords(pattern: string): RuleWords {
  const trimmed = pattern.trim();
  const isWrite = trimmed.startsWith(">");
  const isClosed = !isWrite && /(?<!\\)\s\$$/.test(trimmed);
  const words = (isWrite ? trimmed.replace(/^>+/, "") : isClosed ? trimmed.slice(0, -1) : trimmed).trim();
  const text = words.replace(STAR_OR_QUOTED, (found) => (found === "*" ? "‹any text›" : found));
  const rest = isWrite ? "" : isClosed ? ", and nothing more" : ", also with more arguments";
  return { lead: isWrite ? "writing to " : "", text, rest, isClosed };
}
