// Follows what is typed into one job, and finds the answers that are secrets in that job's output.
import { couldBeSecret } from "./names-and-values";
import { isPrompt, secretAskedFor } from "./prompts";
import { textAfter, type Span } from "./text";

/** How many of a terminal's last lines may belong to its prompt. */
export const PROMPT_LINES = 5;
const MAX_SECRETS = 256;
const MAX_VERSIONS = 32;
const MAX_LENGTH = 8192;
/** A shorter answer is a choice, such as "y" or "2". */
const MIN_LENGTH = 4;
/** From this length on, text that is the start of a secret is no coincidence. */
const CERTAIN_LENGTH = 12;

/** One key: a control sequence, which may also be the terminal's reply to a query, a control character, or plain text. */
const KEY = /\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]P][^\x07\x1b]*(?:\x07|\x1b\\)|O.|[^\x1b])?|[\0-\x1f\x7f]|[^\0-\x1f\x7f]+/g;
const CONTROL = /^[\0-\x1f\x7f]/;
/** Enter, and Ctrl+C and Ctrl+D. */
const ENDS_ANSWER = /^[\r\n\x03\x04]$/;
/** How a terminal shows a key that the program does not act on, as `^C` or `^[[D`, with what is typed after it. */
const ECHOED_CONTROL = /^\^[A-Z[]\S*/;
/** One word with a long run of letters and digits. No person makes that up, so it is a secret after any prompt. */
const GENERATED = /^(?!\S*:\/\/)\S*?(?=[a-z]*\d)(?=\d*[a-z])(?=(?:[a-z]*\d+[a-z]){3})[a-z\d]{20}\S*$/i;
/** A commit's id or a file's checksum, or as much of one as has been typed. Only its prompt can make it a secret. */
const HASH = /^[\da-f]{1,64}$/;
const WORD_CHARACTER = /[\p{L}\p{N}]/u;

/** A line that is being typed, as the text before and after its cursor. */
type Line = [before: string, after: string];

const EDITS: [key: RegExp, edit: (line: Line) => Line][] = [
  [/^[\b\x7f]/, ([before, after]) => [before.replace(/.$/u, ""), after]],
  [/^(?:\x17|\x1b\x7f)/, ([before, after]) => [before.slice(0, before.trimEnd().lastIndexOf(" ") + 1), after]],
  [/^\x15/, ([, after]) => ["", after]],
  [/^\x0b/, ([before]) => [before, ""]],
  [/^\x1b\[3~/, ([before, after]) => [before, after.slice(1)]],
  [/^(?:\x02|\x1b[[O]D)/, ([before, after]) => [before.slice(0, -1), before.slice(-1) + after]],
  [/^(?:\x06|\x1b[[O]C)/, ([before, after]) => [before + after.slice(0, 1), after.slice(1)]],
  [/^(?:\x01|\x1b[[O]H)/, ([before, after]) => ["", before + after]],
  [/^(?:\x05|\x1b[[O]F)/, ([before, after]) => [before + after, ""]],
];

interface Answer {
  /** The terminal's last line when the answer was begun. */
  prompt: string;
  /** What to call it, if it is a secret. */
  label?: string;
  line: Line;
  /** What it was before each correction, and last what it is now. The screen may still show any of them. */
  versions: string[];
}

/**
 * In the job's own output even a short secret, an ordinary word and the start of one are found. Other commands get only
 * whole values, through `onSecret`: they could otherwise guess a secret a character at a time.
 */
export class TypedAnswers {
  readonly #secrets: Answer[] = [];
  #current?: Answer;
  #previous?: Answer;

  constructor(private readonly onSecret: (label: string, value: string) => void) {}

  /** `lines` are the last that the terminal shows before it gets `keys`. */
  add(keys: string, lines: string[]): void {
    const last = lines.at(-1) ?? "";
    // A program that reads a single key goes on to its next prompt with no Enter.
    const nextPrompt = this.#current && promptAfter(this.#current, last);
    if (nextPrompt) this.#endAnswer();
    for (const key of keys.match(KEY) ?? []) {
      if (ENDS_ANSWER.test(key)) this.#endAnswer();
      else if (this.#current || !CONTROL.test(key)) {
        this.#current ??= {
          prompt: last,
          label: this.#labelAt(nextPrompt ? [nextPrompt] : lines),
          line: ["", ""],
          versions: [],
        };
        this.#type(this.#current, key);
      }
    }
  }

  findIn(text: string): Span[] {
    return this.#secrets.flatMap((answer) =>
      answer.versions.flatMap((version) => spansOf(version.trim(), text, answer.label ?? "", answer === this.#current)),
    );
  }

  /** With nothing printed since a secret's line but its echo, what is typed is that secret's next line. */
  #labelAt(lines: string[]): string | undefined {
    const previous = this.#previous;
    const typed = previous?.line.join("");
    const goesOn = typed && lines.findLast((line) => line.trim())?.endsWith(typed);
    return goesOn ? previous?.label : secretAskedFor(unanswered(lines, previous));
  }

  #type(answer: Answer, key: string): void {
    const { line, versions } = answer;
    if (!CONTROL.test(key)) answer.line = [(line[0] + key).slice(0, MAX_LENGTH), line[1]];
    else answer.line = EDITS.find(([keys]) => keys.test(key))?.[1](line) ?? line;
    const [text, earlier = ""] = [answer.line.join(""), versions.at(-1)];
    if (text.startsWith(earlier)) versions.pop();
    if (!earlier.startsWith(text) || text === earlier) versions.push(text);
    if (versions.length > MAX_VERSIONS) versions.splice(1, 1);

    if (GENERATED.test(text.slice(0, 256)) && !HASH.test(text)) answer.label ??= "typed secret";
    if (answer.label && this.#secrets.at(-1) !== answer) this.#secrets.push(answer);
    if (this.#secrets.length > MAX_SECRETS) this.#secrets.shift();
  }

  #endAnswer(): void {
    const answer = this.#current;
    this.#previous = answer ?? this.#previous;
    this.#current = undefined;
    if (!answer?.label) return;
    const value = answer.line.join("").trim();
    answer.versions = [...new Set([...answer.versions, value])].filter(
      (version) => version.length >= MIN_LENGTH && couldBeSecret(version.trim()),
    );
    if (answer.versions.length === 0) this.#secrets.pop();
    // Plain words may have answered a prompt that only sounded like one for a secret, and other output may well have them.
    if (!/^[\p{L} ]+ \p{L}+$/u.test(value)) this.onSecret(answer.label, value);
  }
}

function commonLength(typed: string, text: string, start: number): number {
  let length = 0;
  while (length < typed.length && typed[length] === text[start + length]) length++;
  return length;
}

/** `lines` after the one that shows the `previous` answer, unless a prompt with words follows: "Again:" refers to it. */
function unanswered(lines: string[], previous: Answer | undefined): string[] {
  const typed = previous?.line.join("");
  if (!previous || !typed || !/\p{L}/u.test(previous.prompt)) return lines;
  const rest = lines.slice(lines.findLastIndex((line) => line === previous.prompt + typed) + 1);
  return /\p{L}/u.test(rest.at(-1) ?? "") ? lines : rest;
}

/** The prompt that `line` shows in place of the one that `answer` was begun at, if it shows one. */
function promptAfter({ prompt, versions }: Answer, line: string): string | undefined {
  const isSameLine = prompt !== "" && line.startsWith(prompt);
  const rest = (isSameLine ? line.slice(prompt.length) : line).trimStart();
  // The program has drawn the same prompt in another way.
  if (!isSameLine && versions.some((version) => version.length > 1 && line.includes(version))) return undefined;
  const echoed = isSameLine || !prompt ? Math.max(...versions.map((version) => commonLength(version, rest, 0))) : 0;
  const added = rest.slice(echoed);
  return isPrompt(added) || secretAskedFor([added]) ? added : undefined;
}

/** Where `text` has `secret`, or as much of it as has been echoed. */
function spansOf(secret: string, text: string, label: string, isBeingTyped: boolean): Span[] {
  const spans: Span[] = [];
  const add = (start: number, length: number): number => spans.push({ start, end: start + length, label });
  const startsWord = (start: number): boolean => !WORD_CHARACTER.test(text[start - 1] ?? "");
  const head = secret.slice(0, MIN_LENGTH);
  for (let start = head.length < MIN_LENGTH ? -1 : text.indexOf(head); start >= 0;) {
    const length = commonLength(secret, text, start);
    const after = textAfter(text, start + length);
    const control = ECHOED_CONTROL.exec(after)?.[0] ?? "";
    const isWhole = length === secret.length;
    const endsThere = !!control || !WORD_CHARACTER.test(isWhole ? after.charAt(0) : after);
    const isSecret = length >= CERTAIN_LENGTH || (startsWord(start) && endsThere);
    if (isSecret) add(start, length + control.length);
    start = text.indexOf(head, start + (isSecret ? length : 1));
  }
  for (let length = 1; isBeingTyped && length < MIN_LENGTH && length <= secret.length; length++) {
    if (text.endsWith(secret.slice(0, length)) && startsWord(text.length - length)) add(text.length - length, length);
  }
  return spans;
}
