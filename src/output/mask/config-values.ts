// Secrets beside their names in JSON, YAML, TOML, INI and XML. Source code has most of these forms too, so in output a
// value counts only if it looks like a password. In a file that is known to be configuration, more values count.
import {
  couldBeSecret,
  isDistinctive,
  isExample,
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

/** One way in which a value follows its name. */
interface Form {
  separator: RegExp;
  /** How far a value reaches that has no quotes. Without this, to the next blank. */
  unquoted?: RegExp;
  /** Whether the name and value may share their line with other text. */
  inline?: boolean;
}

/** The first that matches counts. */
const FORMS: Form[] = [
  // "name": "value"
  { separator: /["'][ \t]{0,32}[:=]\s{0,64}(?=["'])/y, inline: true },
  // \"name\":\"value\", in JSON that is itself inside a JSON string
  { separator: /\\": ?\\"/y, unquoted: /[^\s"\\]{0,8192}(?=\\")/y, inline: true },
  // <name>value</name>
  { separator: />/y, unquoted: /[^\s<]{0,8192}(?=<\/)/y, inline: true },
  // ${NAME:-value}, in shell scripts and Compose files
  { separator: /:(?<=\$\{\w{1,128}:)[-=]/y, unquoted: /[^\s}]{0,8192}(?=\})/y, inline: true },
  // `name: NAME` and then `value: value` in Kubernetes, and key="NAME" value="value" in XML
  { separator: /["']?,?\s{1,64}"?value"?(?:: ?|=)/y, inline: true },
  // name: value, also after a YAML anchor, or indented on the next line
  { separator: /["']?[ \t]{0,32}:(?: &\w+| [|>][-+]?)?(?:[ \t]{0,32}\n)?[ \t]{1,64}/y },
  // name = value, also in TOML's triple quotes and with make's := and ?=. A plain name=value is left to `findAssignments`.
  { separator: /["']?(?:[ \t]{1,32}[:?]?=|=(?=[ \t"']))[ \t]{0,32}(?:""(?=")|''(?='))?/y },
];
const SEPARATOR = FORMS.map(({ separator }) => separator.source).join("|");
const NAME_END = new RegExp(`(?:${SECRET_WORD.source})[\\w-]{0,48}(?=${SEPARATOR})`, "gi");
const TO_BLANK = /\S{0,8192}/y;
const TO_END_OF_ITEM = /[^\s,}]{0,8192}/y;
const END_OF_LINE = /^(?:""|'')?\s*(?:\s[#;].*)?$/;
/** What only source code has: the end of a statement or an item, a call, a subscript, a type, or a YAML tag. */
const CODE = /[,;({[]$|^(?:[\w.]|::|->|\?\.|!\.)+[([<].*[)\]>][!?]?$|\w(?:::|->)\w|^(?:!!|\/.*\/[a-z]*$)/;
/** Words that start with a capital, text that is not ASCII, a type in a schema, YAML's own syntax, a version or a URL. */
const NOT_A_SETTING = /^[A-Z][a-z]*(?: \D*|\W*)$|[^ -~]|^(?:str|string|text)$|^[!&*|>[{^~#]|^\w+:\/\//;
const NAME_WITH_OPERATOR = /^[!*&@:=>~-]*([\w.]+?)[!?]?$/;

/** The values beside secrets' names, labelled by name. */
export function findConfigValues(text: string, kind: TextKind): Span[] {
  const spans: Span[] = [];
  const names = new RegExp(NAME_END);
  for (let match = names.exec(text); match; match = names.exec(text)) {
    const [nameStart, nameEnd] = [startOfName(text, match.index, /[\w.-]/), names.lastIndex];
    // What `grep -C` or a flag puts before the name is no part of it.
    const name = text.slice(nameStart, nameEnd).replace(/^(?:.*-\d+-|[.-]+)/, "");
    const form = FORMS.find(({ separator }) => endOfMatch(separator, text, nameEnd) > nameEnd);
    if (!form || !isSecretName(name) || isMemberName(name)) continue;

    const before = textBefore(text, nameStart);
    const inBraces = kind === "config file" && /[{,]\s*$/.test(before);
    const at = endOfMatch(form.separator, text, nameEnd);
    const quoted = text[at] === '"' || text[at] === "'";
    const start = quoted ? at + 1 : at;
    const unquoted = form.unquoted ?? (inBraces ? TO_END_OF_ITEM : TO_BLANK);
    const end = quoted ? closingQuote(text, at) : endOfMatch(unquoted, text, at);
    const value = text.slice(start, end);
    const after = textAfter(text, quoted ? end + 1 : end);
    if (!couldBeSecret(value) || isExpansion(value, quoted ? "" : after)) continue;

    names.lastIndex = end;
    const hasOwnLine = END_OF_LINE.test(after) && startsOwnLine(before);
    const isSecret =
      (kind === "env file" && hasOwnLine && !text.slice(nameEnd, start).includes("\n")) ||
      (quoted ? looksLikePassword(value) : isUnquotedSecret(name, value)) ||
      (kind === "config file" && isSecretSetting(name, value));
    if (isSecret && (form.inline || inBraces || hasOwnLine)) spans.push({ start, end, label: name });
  }
  return spans;
}

function isUnquotedSecret(name: string, value: string): boolean {
  const start = value.slice(0, 256);
  if (CODE.test(start) || isExpression(start) || isIdentifier(NAME_WITH_OPERATOR.exec(start)?.[1] ?? "")) return false;
  return looksLikePassword(value) || isValueOfVariable(name, value);
}

/** In a configuration file, a password or a variable may have any value that is not a message, a type or an example. */
function isSecretSetting(name: string, value: string): boolean {
  if (!isPasswordName(name) && !isUpperCase(name)) return false;
  return !NOT_A_SETTING.test(value) && !isExample(value) && !repeatsName(name, value);
}

/** A constant often has its own name as its value, as in `"RESET_PASSWORD": "reset-password"`. */
function repeatsName(name: string, value: string): boolean {
  const words = value.toUpperCase().split(/[-_ .]/, 16);
  return name
    .toUpperCase()
    .split(/[-_.]/)
    .some((word) => words.includes(word));
}

/** Beside the name of an environment variable, a value needs no digit or symbol, as in `DB_PASSWORD: red-fox-jumps`. */
function isValueOfVariable(name: string, value: string): boolean {
  return isUpperCase(name) && /^[\w+/=-]+$/.test(value) && isDistinctive(value);
}
