// The text that stands in for a secret: putting it in, and finding it in what a model wrote.
import { textBefore } from "./line";
import type { Span } from "./span";

const PLACEHOLDER = /\[masked: ([^\][\n]{1,128})\]/g;
/** The start of a line, or what comes between a name and its value. */
const BEFORE_A_VALUE = /(?:^[-+]?|[=:>]|\\n)\s*\\?["']?$/;

export function placeholder(label: string): string {
  return `[masked: ${label}]`;
}

/** `text` from `from` to `to`, with a placeholder on each line of each span that reaches into it. */
export function replaceSpans(text: string, spans: Span[], from: number, to: number): string {
  let result = "";
  let at = from;
  for (const { start, end, label } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= at || start >= to || at >= to) continue;
    const secret = text.slice(Math.max(at, start), Math.min(end, to));
    const overlapping = start < at && at > from && text[at - 1] !== "\n";
    result += text.slice(at, Math.max(at, start));
    result += secret.replace(/[^\n]+/g, (_, index: number) => (overlapping && index === 0 ? "" : placeholder(label)));
    at = Math.min(end, to);
  }
  return result + text.slice(at, to);
}

/** The placeholders in `text`. `isValue` says that one stands where a value would, and not in a sentence. */
export function findPlaceholders(text: string): { label: string; isValue: boolean }[] {
  return [...text.matchAll(PLACEHOLDER)].map(({ 1: label = "", index }) => ({
    label,
    isValue: BEFORE_A_VALUE.test(textBefore(text, index)),
  }));
}
