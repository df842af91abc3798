// Secrets in the form `NAME=value`: env files, shell commands, flags and connection strings.
import { NUL } from "../clean";
import {
  couldBeSecret,
  isDistinctive,
  isExpansion,
  isExpression,
  isIdentifier,
  isMemberName,
  isPasswordName,
  isSecretName,
  isUpperCase,
  looksLikePassword,
  SECRET_WORD,
} from "./names-and-values";
import { closingQuote, endOfMatch, startOfName, startsOwnLine, textAfter, textBefore } from "./text";
import type { Span, TextKind } from "./text";

const NAME_END = new RegExp(`(?:${SECRET_WORD.source})\\w{0,48}=`, "gi");
const MAX_QUOTED = 8192;
/** The further lines of a quoted value, up to a quote that ends a word. */
const FURTHER_LINES = { '"': /^[^"]*(?="(?:[\s;]|$))/, "'": /^[^']*(?='(?:[\s;]|$))/ };
/** How far a value with no quotes of its own reaches. */
const UNQUOTED = {
  inCommand: /[^\s;&|<>()"'`]*(?:(?<=\$)\()?/y,
  inOutput: new RegExp(`[^\\s${NUL}]*`, "y"),
  inConnectionString: new RegExp(`(?:[^\\s;${NUL}]|;(?![\\w ]{1,32}=|\\s|$)){0,8192}`, "y"),
};
/** The same where the whole assignment is quoted, as in `"Env": ["DB_PASSWORD=…"]`. */
const UP_TO_QUOTE: Partial<Record<string, RegExp>> = { '"': /[^\s"]*/y, "'": /[^\s']*/y, "`": /[^\s`]*/y };
const MORE_WORDS_OF_PASSPHRASE = /(?: [a-z\d]{1,32}){1,24}(?= {0,32}(?:#|$))/imy;
/** In an env file, which has no expressions: a value that is taken from another variable or from a command. */
const REFERENCE = /^\$(?:[({]|[A-Z_]+\d?(?:_[A-Z\d_]+)?\b)/;
const DECLARATION_OR_QUERY = /(?:const|let|var|final|static|[${?&])\s*$/;

interface AssignedName {
  name: string;
  /** The line's text before the name. */
  before: string;
  ownLine: boolean;
}

interface ValueRange {
  start: number;
  end: number;
  quote: string;
}

/** The values in `SECRET_NAME=value`, labelled by name. `mayGoOn` says that more text may follow. */
export function findAssignments(text: string, kind: TextKind, mayGoOn: boolean): Span[] {
  const spans: Span[] = [];
  if (!text.includes("=")) return spans;
  const names = new RegExp(NAME_END);
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const nameStart = startOfName(text, match.index, /[\w.]/);
    const name = text.slice(nameStart, names.lastIndex - 1);
    const isOperator = kind !== "env file" && /[=>~]/.test(text[names.lastIndex] ?? "");
    if (isOperator || !isSecretName(name)) continue;

    const before = textBefore(text, nameStart);
    const assignment = { name, before, ownLine: startsOwnLine(before) };
    const value = valueAt(text, names.lastIndex, kind, assignment);
    names.lastIndex = Math.max(names.lastIndex, value.end);
    const unfinished = mayGoOn && value.end === text.length;
    if (isLiteral(text, value, kind) && (unfinished || isSecret(text, value, kind, assignment))) {
      spans.push({ start: value.start, end: value.end, label: name });
    }
  }
  return spans;
}

function valueAt(text: string, at: number, kind: TextKind, { name, before, ownLine }: AssignedName): ValueRange {
  // Bash's $'…' is a quote too.
  if (text.startsWith("$'", at)) at++;
  const quote = text[at];
  const outerQuote = before.at(-1) ?? "";
  if ((quote === '"' || quote === "'") && quote !== outerQuote) {
    let end = closingQuote(text, at);
    if (text[end] === "\n") end += text.slice(end, end + MAX_QUOTED).match(FURTHER_LINES[quote])?.[0].length ?? 0;
    const unclosed = kind === "command" && text[end] !== quote;
    return { start: at + 1, end: unclosed ? at + 1 : end, quote };
  }
  if (kind === "command") return { start: at, end: endOfMatch(UNQUOTED.inCommand, text, at), quote: "" };
  const reach = UP_TO_QUOTE[outerQuote] ?? (isUpperCase(name) ? UNQUOTED.inOutput : UNQUOTED.inConnectionString);
  let end = endOfMatch(reach, text, at);
  if (ownLine && name.includes("PASS") && end > at) end = endOfMatch(MORE_WORDS_OF_PASSPHRASE, text, end);
  return { start: at, end, quote: "" };
}

function isLiteral(text: string, { start, end, quote }: ValueRange, kind: TextKind): boolean {
  const value = text.slice(start, end);
  if (!couldBeSecret(value)) return false;
  if (quote === "'") return true;
  if (kind === "env file") return !REFERENCE.test(value);
  return quote ? !isExpansion(value) : !isExpansion(value, textAfter(text, end)) && !isExpression(value);
}

/** In source code a lower-case name is mostly a keyword argument, so its value must look like a password. */
function isSecret(text: string, { start, end, quote }: ValueRange, kind: TextKind, assignment: AssignedName): boolean {
  const { name, before, ownLine } = assignment;
  const value = text.slice(start, end);
  if (kind === "command") {
    const runsSomething = /^[\s;&|]/.test(value) || (quote === '"' && /\$[({]|`/.test(value));
    return !runsSomething && (isUpperCase(name) || looksLikePassword(value));
  }
  if (ownLine) {
    const isArgument = text[quote ? end + 1 : end - 1] === "," || (!quote && isIdentifier(value));
    if (kind === "env file" || (kind === "config file" && isPasswordName(name))) return true;
    return isUpperCase(name) || (looksLikePassword(value) && !isArgument && !isMemberName(name));
  }
  if (DECLARATION_OR_QUERY.test(before.slice(-16))) return false;
  if (isUpperCase(name)) return isDistinctive(value) && !/^\s/.test(value);
  return (
    !quote && !name.includes(".") && !/[,(){}[\]"']/.test(value) && looksLikePassword(value) && !isIdentifier(value)
  );
}
