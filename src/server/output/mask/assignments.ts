import { NUL } from "../clean";
import { couldBeSecret, isDistinctive, isSecretName, SECRET_WORD } from "./names";
import type { Span } from "./span";

/** In a command a value ends where bash ends it: a mask must never hide what else the line runs. */
export type Reading = "command" | "output";

const NAME_END = new RegExp(`(?:${SECRET_WORD.source})\\w{0,48}=(?![=>~])`, "gi");
const MAX_LEAD = 256;
const MAX_QUOTED = 8192;
/** The further lines of a quoted value, up to a quote that ends a word. */
const CLOSING = { '"': /^[^"]*(?="(?:[\s;]|$))/, "'": /^[^']*(?='(?:[\s;]|$))/ };
const NAME_CHARACTER = /[\w.]/;
const BARE_VALUE = {
  command: /[^\s;&|<>()"'`]*(?:(?<=\$)\()?/y,
  output: new RegExp(`[^\\s${NUL}]*`, "y"),
  '"': /[^\s"]*/y,
  "'": /[^\s']*/y,
};
const MORE_WORDS = /(?: [a-z\d]{1,32}){1,24}(?= {0,32}(?:#|$))/imy;
/** What may stand before an env file's line: grep's file and line, a diff's sign, `cat -n`, a comment, `export`. */
const LINE_LEAD =
  /^(?:[^\s=]*[:-]|[^=]*[:-]\d+[:-]|\s*\d+[\t|:])?[-+<>#\s]*(?:(?:export|ENV|ARG|(?:declare|typeset) -\w+) +)?$/;
const DECLARATION = /(?:const|let|var|final|static|[${?&])\s*$/;
const EXPANSION = /\$[({]|`|^\$(?:[A-Za-z_]\w*(?![\w!#%^*])|[\d@*]$)/;
const PLACEHOLDER = /^(?:<.*>|\{.*\}|%\(?\w*\)?[s%]|\*+|\.{3}|…|\[masked:.*)$/;
/** A call or a subscript, a list or a group, a member of a well-known object, an argument that is followed by more. */
const CODE = [
  /^[a-z_][A-Za-z_.]*(?:\d\d[a-z_]*)?[([](?:$|["']|[\w.,=]*[)\]]*[,;]?$(?<=[)\],;]))/,
  /^[([{](?:$|["')\]}])/,
  /^(?:process\.env|os|self|this|settings|config|env|args)\./,
  /^[A-Za-z_][A-Za-z_.]*[,)]$/,
];

/** The values in `SECRET_NAME=value`, labelled by name. `open` says that the text may go on. */
export function findAssignments(text: string, reading: Reading, open = false): Span[] {
  const spans: Span[] = [];
  if (!text.includes("=")) return spans;
  const names = new RegExp(NAME_END);
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const equals = names.lastIndex - 1;
    let nameStart = match.index;
    while (equals - nameStart <= 128 && NAME_CHARACTER.test(text[nameStart - 1] ?? "")) nameStart--;
    const name = text.slice(nameStart, equals);
    if (!isSecretName(name)) continue;

    const lead = leadOf(text, nameStart);
    const ownLine = lead.length < MAX_LEAD && LINE_LEAD.test(lead) && !/(^|\s)--$/.test(lead);
    const { start, end, quote } = valueAt(text, equals + 1, reading, ownLine && /PASS/.test(name), lead.at(-1));
    names.lastIndex = Math.max(names.lastIndex, end);
    const value = text.slice(start, end);
    if (!couldBeSecret(value) || !isLiteral(value, quote)) continue;

    const shouted = name === name.toUpperCase();
    // In source code a lower-case name is mostly a keyword argument, and its value another name.
    const random = /\d/.test(value) && isDistinctive(value) && !/\s/.test(value);
    let secret: boolean;
    if (open && end === text.length) secret = true;
    else if (reading === "command") secret = (shouted || random) && !/^[\s;&|]/.test(value);
    else if (ownLine) secret = shouted || (random && text[quote ? end + 1 : end - 1] !== ",");
    else secret = shouted && isDistinctive(value) && !/^\s/.test(value) && !DECLARATION.test(lead.slice(-16));
    if (secret) spans.push({ start, end, label: name });
  }
  return spans;
}

function leadOf(text: string, nameStart: number): string {
  const before = text.slice(Math.max(0, nameStart - MAX_LEAD), nameStart);
  return before.slice(Math.max(before.lastIndexOf("\n"), before.lastIndexOf(NUL)) + 1);
}

function valueAt(
  text: string,
  at: number,
  reading: Reading,
  mayHaveSpaces: boolean,
  opener: string | undefined,
): { start: number; end: number; quote: string } {
  const quote = text[at];
  if ((quote === '"' || quote === "'") && quote !== opener) {
    let end = at + 1;
    while (end < text.length && text[end] !== quote && text[end] !== "\n") {
      end += quote === '"' && text[end] === "\\" && text[end + 1] !== "\n" ? 2 : 1;
    }
    if (text[end] === "\n") end += text.slice(end, end + MAX_QUOTED).match(CLOSING[quote])?.[0].length ?? 0;
    const unclosed = reading === "command" && text[end] !== quote;
    return { start: at + 1, end: unclosed ? at + 1 : Math.min(end, text.length), quote };
  }
  // The whole assignment may be quoted, as in `"Env": ["DB_PASSWORD=…"]`.
  const inQuotes = reading === "output" && (opener === '"' || opener === "'");
  let end = endOf(BARE_VALUE[inQuotes ? opener : reading], text, at);
  if (reading === "output" && mayHaveSpaces && end > at) end = endOf(MORE_WORDS, text, end);
  return { start: at, end, quote: "" };
}

function endOf(sticky: RegExp, text: string, at: number): number {
  sticky.lastIndex = at;
  return sticky.test(text) ? sticky.lastIndex : at;
}

function isLiteral(value: string, quote: string): boolean {
  if (PLACEHOLDER.test(value)) return false;
  return (
    quote === "'" || !(EXPANSION.test(value) || (quote === "" && CODE.some((code) => code.test(value.slice(0, 256)))))
  );
}
