// Reads what `declare -p` prints. That text is held as Latin-1, one character for each byte, so that a value that is not
// UTF-8 can be restored exactly.

export interface Declaration {
  statement: string;
  flags: string;
  name: string;
  /** Absent for an array, a reference, or a variable with no value. */
  text?: string;
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", E: "\x1b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

/** Turns bytes that are held as Latin-1 into text. */
export function decode(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function unquote(value: string): string {
  if (value.startsWith('"')) return decode(value.slice(1, -1).replace(/\\([$`"\\])/g, "$1"));
  const unescape = (_: string, code: string): string =>
    /\d/.test(code) ? String.fromCharCode(parseInt(code, 8)) : (ESCAPES[code] ?? code);
  return decode(value.slice(2, -1).replace(/\\([0-7]{3}|.)/g, unescape));
}

/**
 * Before bash 5.2 a quoted value holds its newlines as they are. One regular expression for a whole statement would
 * overflow the stack on a value of megabytes.
 */
function* statementsIn(text: string): Generator<string> {
  const special = /[\n"'\\]/g;
  let [start, opener] = [0, ""];
  while (special.test(text)) {
    const at = special.lastIndex - 1;
    const character = text.charAt(at);
    if (character === "\\") {
      if (opener !== "'") special.lastIndex++;
    } else if (opener) {
      if (opener.endsWith(character)) opener = "";
    } else if (character !== "\n") {
      opener = character === "'" && text[at - 1] === "$" ? "$'" : character;
    } else {
      yield text.slice(start, at);
      start = at + 1;
    }
  }
}

export function* declarationsIn(printed: string): Generator<Declaration> {
  for (const statement of statementsIn(printed)) {
    const [head, flags = "", name = ""] = /^declare -(\S+) (\w+)/.exec(statement) ?? [];
    if (!head) continue;
    const value = statement.slice(head.length + 1);
    yield { statement, flags, name, text: value && !/[aAn]/.test(flags) ? unquote(value) : undefined };
  }
}
