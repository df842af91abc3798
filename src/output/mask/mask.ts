// Puts a placeholder in the place of each secret, and finds placeholders in what a model wrote.
import { statOf } from "../../files/disk";
import { findSecrets } from "./find";
import { KnownValues } from "./known-values";
import { namedIn } from "./named-files";
import { isSecretName } from "./names-and-values";
import { readSmallFile, SecretFiles, type SecretSources } from "./secret-files";
import { findPrivateKeys, unfinishedShape } from "./shapes";
import { textBefore, type Span } from "./text";
import type { TypedAnswers } from "./typed-answers";

const MAX_LEARNED_AT_ONCE = 128;
const MAX_LABELS = 4096;
const MAX_FILES_COMPARED = 16;

const PLACEHOLDER = /\[masked: ([^\][\n]{1,128})\]/g;
/** The start of a line, or what comes between a name and its value. */
const BEFORE_A_VALUE = /(?:^[-+]?|[=:>]|\\n)\s*\\?["']?$/;

/** Whether a variable has the name of a secret, or a value that would be masked under any name. */
export function looksSecret(name: string, value: string): boolean {
  return isSecretName(name) || findSecrets(value, "output").length > 0 || findPrivateKeys(value).length > 0;
}

/** Hides secrets, which it recognises by value, by a name beside them, or by format. It never changes a line count. */
export class Mask {
  enabled = true;
  // Each source of values has a limit of its own, so that a file or a log full of them cannot push out the shell's.
  readonly #fromVariables = new KnownValues(1024);
  readonly #fromFiles = new KnownValues(512);
  readonly #fromOutput = new KnownValues(256);
  readonly #fromTyping = new KnownValues(256);
  readonly #files = new SecretFiles();
  /** The labels of the placeholders that have stood for a secret. */
  readonly #usedLabels = new Set<string>();

  /** Learns the values of the variables that have a secret's name. */
  learn(variables: Iterable<readonly [name: string, value: string]>): void {
    for (const [name, value] of variables) if (isSecretName(name)) this.#fromVariables.add(name, value);
  }

  /** Learns a secret that was typed into a job. */
  learnTyped(label: string, value: string): void {
    this.#fromTyping.add(label, value);
  }

  /** Learns the secrets that a command holds or may load from a file. Files that have not changed are not read again. */
  learnForCommand(line: string, sources: SecretSources): void {
    for (const { label, start, end } of findSecrets(line, "command").slice(0, MAX_LEARNED_AT_ONCE)) {
      this.#fromVariables.add(label, line.slice(start, end));
    }
    if (!this.enabled) return;
    // The likeliest come first, and are added last so that they are the last to be forgotten.
    for (const [label, value] of this.#files.secretsFor(line, sources).reverse()) {
      this.#fromFiles.addEvenIfOrdinary(label, value);
    }
  }

  /**
   * The refusal for a model whose command, stdin or job input would put a placeholder in the place of a real secret:
   * the placeholder stands as a value and has hidden a secret before, or it would hide one in a file that `text` names.
   */
  whyNotWrite(text: string, sources: SecretSources): string | undefined {
    const placeholders = this.enabled ? [...text.matchAll(PLACEHOLDER)] : [];
    if (placeholders.length === 0) return undefined;
    const inFiles = this.#labelsInNamedFiles(text, sources);
    const found = placeholders.find(({ 1: label = "", index }) => {
      const standsAsValue = BEFORE_A_VALUE.test(textBefore(text, index));
      return inFiles.has(label) || (standsAsValue && this.#usedLabels.has(label));
    });
    if (!found) return undefined;
    return (
      `Refused, and nothing ran: ${found[0]} is not the real text. It stands for a secret that is hidden ` +
      "from you, and writing it would destroy that secret. Change only the text around the secret (with sed, for " +
      "example), copy the file instead of retyping it, or refer to the secret by its variable."
    );
  }

  /** Masks a command or a message. */
  apply(text: string): string {
    if (!this.enabled) return text;
    return this.#replace(text, this.#withKnown(text, findSecrets(text, "command")), 0, text.length);
  }

  /**
   * Masks a stretch of output, given the text around it, since a secret may reach over either end.
   * While more may come (`mayGoOn`), an ending that could be the start of a secret is left out.
   * `typed` is what was typed into the command that printed it.
   */
  applyBetween(before: string, text: string, after: string, mayGoOn: boolean, typed?: TypedAnswers): string {
    if (!this.enabled) return text;
    const whole = before + text + after;
    const found = findSecrets(whole, "output", mayGoOn);
    // A value that reaches the end of what was read may be only the start of a secret.
    const complete = found.filter(({ end }) => end < whole.length || (!mayGoOn && after === ""));
    for (const { label, start, end } of complete.slice(0, MAX_LEARNED_AT_ONCE)) {
      this.#fromOutput.add(label, whole.slice(start, end));
    }

    const spans = this.#withKnown(whole, typed ? typed.findIn(whole).concat(found) : found);
    let end = before.length + text.length;
    if (mayGoOn) {
      const doubtfulFrom = whole.length - this.#unfinishedLength(whole);
      const isMasked = spans.some((span) => span.start <= doubtfulFrom && span.end === whole.length);
      if (!isMasked) end = Math.max(before.length, Math.min(end, doubtfulFrom));
    }
    return this.#replace(whole, spans, before.length, end);
  }

  /** Where two spans cover the same text, the first in this list gives the label. */
  #withKnown(text: string, found: Span[]): Span[] {
    const known = [this.#fromVariables, this.#fromFiles, this.#fromTyping, this.#fromOutput];
    return found.concat(...known.map((values) => values.findIn(text)), findPrivateKeys(text));
  }

  /**
   * Values from output, which may come from a file that the sandbox hides, and typed ones are left out. Holding back
   * their starts would let a command in the sandbox guess one a character at a time.
   */
  #unfinishedLength(text: string): number {
    const known = [this.#fromVariables, this.#fromFiles].map((values) => values.unfinishedLength(text));
    return Math.max(unfinishedShape(text), ...known);
  }

  #replace(text: string, spans: Span[], from: number, to: number): string {
    for (const { label } of spans) {
      // Copied, since a slice would keep the whole text alive.
      if (this.#usedLabels.size < MAX_LABELS && !this.#usedLabels.has(label))
        this.#usedLabels.add(structuredClone(label));
    }
    return replaceSpans(text, spans, from, to);
  }

  #labelsInNamedFiles(line: string, sources: SecretSources): Set<string> {
    const paths = new Set(namedIn(line, sources.cwd, sources.variables).files.map(({ path }) => path));
    const files = [...paths].filter((path) => statOf(path)?.isFile()).slice(0, MAX_FILES_COMPARED);
    const texts = files.map((path) => readSmallFile(path, sources) ?? "");
    return new Set(
      texts.flatMap((text) => this.#withKnown(text, findSecrets(text, "output"))).map(({ label }) => label),
    );
  }
}

/** `text` from `from` to `to`, with a placeholder on each line of each span that reaches into it. */
function replaceSpans(text: string, spans: Span[], from: number, to: number): string {
  let result = "";
  let at = from;
  for (const { start, end, label } of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    if (end <= at || start >= to || at >= to) continue;
    const secret = text.slice(Math.max(at, start), Math.min(end, to));
    const overlapping = start < at && at > from && text[at - 1] !== "\n";
    result += text.slice(at, Math.max(at, start));
    const placeholder = `[masked: ${label}]`;
    result += secret.replace(/[^\n]+/g, (_, index: number) => (overlapping && index === 0 ? "" : placeholder));
    at = Math.min(end, to);
  }
  return result + text.slice(at, to);
}
