import { clean } from "../clean";
import { isDistinctive, isExample, looksLikePassword } from "./names-and-values";
import { textBefore, type Span } from "./text";

/** A longer value is searched for in pieces, each of which fits in the context that is read around a cut. */
const MAX_PIECE_LENGTH = 2048;
const MAX_VALUE_LENGTH = 16 * MAX_PIECE_LENGTH;
const MAX_FORMS_OF_ONE = 128;
const MIN_WORD_LENGTH = 3;
/** What stands between a name and its value, at the end of a text. */
const SEPARATOR = /["']?\s*[:=>]\s*["']?$/;

interface KnownValue {
  key: string;
  label: string;
  /** The ways in which the value may be printed. */
  forms: string[];
  /** The value is an ordinary word, which is a secret only where it follows its label. */
  onlyAfterLabel?: boolean;
}

/** Secrets that are recognised by their value. Past its limit, it forgets those that were added longest ago. */
export class KnownValues {
  /** Oldest first. */
  readonly #byKey = new Map<string, KnownValue>();
  #formCount = 0;

  constructor(private readonly maxForms: number) {}

  /** Adds a value to be found wherever it stands, unless it is too ordinary for that. */
  add(label: string, whole: string): void {
    // Through a Buffer, since half of a surrogate pair could not be URL-encoded.
    const key = Buffer.from(whole.slice(0, MAX_VALUE_LENGTH)).toString();
    // The label is copied, since a slice would keep alive all of the text that it was cut from.
    this.#keep(this.#byKey.get(key) ?? { key, label: structuredClone(label), forms: formsOf(key) });
  }

  /** Like `add`, but a value that is an ordinary word is still found after its label, as in `password: swordfish`. */
  addEvenIfOrdinary(label: string, value: string): void {
    if (isDistinctive(value)) return this.add(label, value);
    if (value.length < MIN_WORD_LENGTH || isExample(value)) return;
    this.#keep({ key: `${label}\0${value}`, label, forms: [value], onlyAfterLabel: true });
  }

  findIn(text: string): Span[] {
    const spans: Span[] = [];
    for (const { label, forms, onlyAfterLabel } of this.#byKey.values()) {
      if (onlyAfterLabel && !text.includes(label)) continue;
      for (const form of forms) {
        for (let start = text.indexOf(form); start >= 0; start = text.indexOf(form, start + form.length)) {
          const span = { start, end: start + form.length, label };
          if (!onlyAfterLabel || isValueOfLabel(text, span)) spans.push(span);
        }
      }
    }
    return spans;
  }

  /** How many characters at the end of `text` may be the start of a secret. One or two count only at a word's start. */
  unfinishedLength(text: string): number {
    let longest = 0;
    const foundAnywhere = [...this.#byKey.values()].filter(({ onlyAfterLabel }) => !onlyAfterLabel);
    for (const form of foundAnywhere.flatMap(({ forms }) => forms)) {
      const first = form.charAt(0);
      let start = text.indexOf(first, Math.max(0, text.length - form.length + 1));
      for (; start >= 0 && text.length - start > longest; start = text.indexOf(first, start + 1)) {
        const counts = text.length - start > 2 || (/\w/.test(first) && !/\w/.test(text[start - 1] ?? ""));
        if (counts && form.startsWith(text.slice(start))) longest = text.length - start;
      }
    }
    return longest;
  }

  #keep(value: KnownValue): void {
    if (value.forms.length === 0) return;
    if (!this.#byKey.has(value.key)) this.#formCount += value.forms.length;
    this.#byKey.delete(value.key);
    this.#byKey.set(value.key, value);
    for (const oldest of this.#byKey.values()) {
      if (this.#formCount <= this.maxForms) break;
      this.#byKey.delete(oldest.key);
      this.#formCount -= oldest.forms.length;
    }
  }
}

function isValueOfLabel(text: string, { start, end, label }: Span): boolean {
  const before = textBefore(text, start);
  const separator = SEPARATOR.exec(before.slice(-40))?.[0];
  return !!separator && before.endsWith(label + separator) && !/[\w.([]/.test(text[end] ?? "");
}

/** A value as it may be printed: whole, in parts, and quoted by JSON, by `declare -p`, by `set -x` or in a URL. */
function formsOf(raw: string): string[] {
  const value = clean(raw).trim();
  if (!isDistinctive(value)) return [];
  const lines = value
    .split("\n")
    .map((line) => line.trim())
    .filter((line) => isDistinctive(line) && !line.startsWith("-----"));
  // `cut -d= -f2` ends a value at its first `=`, and dotenv at a `#`.
  const starts = ["=", "#"].flatMap((end) => value.split(end, 1)).filter(looksLikePassword);
  const quoted = [
    JSON.stringify(value).slice(1, -1),
    value.replace(/["$\\`]/g, "\\$&"),
    value.replaceAll("'", "'\\''"),
    encodeURIComponent(value),
  ];
  return [...new Set([value, ...lines, ...starts, ...quoted].flatMap(piecesOf))].slice(0, MAX_FORMS_OF_ONE);
}

function piecesOf(value: string): string[] {
  const count = Math.ceil(value.length / MAX_PIECE_LENGTH);
  const startOf = (index: number): number => Math.floor((index * value.length) / count);
  return Array.from({ length: count }, (_, index) => value.slice(startOf(index), startOf(index + 1)));
}
