import { clean } from "../clean";
import { findAssignments, type Reading } from "./assignments";
import { isDistinctive, isSecretName } from "./names";
import { findPrivateKeys } from "./private-keys";
import { findShapes, unfinishedShape } from "./shapes";
import type { Span } from "./span";

const MAX_VALUES = 1024;
/** A longer value is remembered in pieces, each of which fits in the context that is read around a cut. */
const MAX_LENGTH = 2048;
const MAX_VALUE_LENGTH = 16 * MAX_LENGTH;
const MAX_PIECES = 128;

export type Variables = Iterable<readonly [name: string, value: string]>;

/** Knows secrets by value, by name and by shape, and hides them. A masked text has as many lines as it had. */
export class Mask {
  enabled = true;
  /** Each text to hide, oldest first, with its variable's name. */
  readonly #secrets = new Map<string, string>();
  /** The last value of each name, which spares the work when a shell's state comes again unchanged. */
  readonly #learned = new Map<string, string>();

  /** Each is asked for variables before anything is masked. */
  readonly sources = new Set<() => Variables>();

  learn(variables: Variables): void {
    for (const [name, whole] of variables) {
      const text = whole.slice(0, MAX_VALUE_LENGTH);
      if (text.length < 6 || this.#learned.get(name) === text || !isSecretName(name)) continue;
      // A copy, since a slice would keep alive all of the state or the command that it was cut from.
      const value = Buffer.from(text).toString();
      this.#learned.set(name, value);
      for (const form of formsOf(value)) this.#remember(form, name);
      if (this.#learned.size > MAX_VALUES) this.#learned.clear();
    }
  }

  /** Learns each literal `SECRET_NAME=value` of a command before it runs. */
  learnFromCommand(command: string): void {
    const assignments = findAssignments(command, "command").slice(0, MAX_PIECES);
    this.learn(assignments.map(({ label, start, end }) => [label, command.slice(start, end)] as const));
  }

  /** Masks a command or a message. */
  apply(text: string): string {
    return this.enabled ? hide(text, this.#find(text, "command", false), 0, text.length) : text;
  }

  /**
   * Masks a stretch of output, given the text around it, since a secret may reach over either end.
   * While more may come (`open`), an ending that could be the start of a secret is left out.
   */
  applyBetween(before: string, text: string, after: string, open: boolean): string {
    if (!this.enabled) return text;
    const whole = before + text + after;
    const spans = this.#find(whole, "output", open);
    let end = before.length + text.length;
    if (open) {
      const doubt = whole.length - this.#unfinished(whole);
      const hidden = spans.some((span) => span.start <= doubt && span.end === whole.length);
      if (!hidden) end = Math.max(before.length, Math.min(end, doubt));
    }
    return hide(whole, spans, before.length, end);
  }

  #remember(secret: string, name: string): void {
    this.#secrets.delete(secret);
    this.#secrets.set(secret, name);
    for (const [oldest, oldestName] of this.#secrets) {
      if (this.#secrets.size <= MAX_VALUES) break;
      this.#secrets.delete(oldest);
      // If the variable is still set, the next state teaches it again.
      this.#learned.delete(oldestName);
    }
  }

  #find(text: string, reading: Reading, open: boolean): Span[] {
    for (const source of this.sources) this.learn(source());
    const known: Span[] = [];
    for (const [secret, label] of this.#secrets) {
      for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length)) {
        known.push({ start, end: start + secret.length, label });
      }
    }
    return known.concat(findAssignments(text, reading, open), findShapes(text), findPrivateKeys(text));
  }

  /** How many characters at the end of `text` may be the start of a secret. One or two count only as a word's start. */
  #unfinished(text: string): number {
    let longest = unfinishedShape(text);
    for (const secret of this.#secrets.keys()) {
      const first = secret.charAt(0);
      let start = text.indexOf(first, Math.max(0, text.length - secret.length + 1));
      for (; start >= 0 && text.length - start > longest; start = text.indexOf(first, start + 1)) {
        const telling = text.length - start > 2 || (/\w/.test(first) && !/\w/.test(text[start - 1] ?? ""));
        if (telling && secret.startsWith(text.slice(start))) longest = text.length - start;
      }
    }
    return longest;
  }
}

/** A value as it may be printed: whole, line by line, and quoted by JSON, by `declare -p`, by `set -x` or in a URL. */
function formsOf(raw: string): Set<string> {
  const value = clean(raw).trim();
  if (!isDistinctive(value)) return new Set();
  const lines = value.includes("\n") ? value.split("\n").map((line) => line.trim()) : [];
  const quoted = [
    JSON.stringify(value).slice(1, -1),
    value.replace(/["$\\`]/g, "\\$&"),
    value.replaceAll("'", "'\\''"),
    encodeURIComponent(value),
  ];
  const forms = [value, ...lines.filter((line) => isDistinctive(line) && !line.startsWith("-----")), ...quoted];
  return new Set(forms.flatMap(piecesOf).slice(0, MAX_PIECES));
}

function piecesOf(value: string): string[] {
  const count = Math.ceil(value.length / MAX_LENGTH);
  const startOf = (index: number): number => Math.floor((index * value.length) / count);
  return Array.from({ length: count }, (_, index) => value.slice(startOf(index), startOf(index + 1)));
}

/** `text` from `from` to `to`, with a label on each line of each span that reaches into it. */
function hide(text: string, spans: Span[], from: number, to: number): string {
  let result = "";
  let at = from;
  for (const { start, end, label } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= at || start >= to || at >= to) continue;
    const secret = text.slice(Math.max(at, start), Math.min(end, to));
    const overlapping = start < at && at > from && text[at - 1] !== "\n";
    result += text.slice(at, Math.max(at, start));
    result += secret.replace(/[^\n]+/g, (_, index: number) => (overlapping && index === 0 ? "" : `[masked: ${label}]`));
    at = Math.min(end, to);
  }
  return result + text.slice(at, to);
}
