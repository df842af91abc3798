// Turns unbash's words into the policy's: pieces of text, variables, arithmetic, and expansions whose result is unknown.
import type * as bash from "unbash";
import type { EnclosingScript, LinePart, SyntaxNode, Word, WordPiece } from "./tree";

/** A `$'…'` that decodes to blanks, control characters or plain text. */
const PLAIN_ANSI_C = /(?<![$\\])\$'(?:\\[abefnrtv]|\\033|\\x1[bB]|[\w ,.:;-])+'/g;

export function readWord(word: bash.Word, enclosing: EnclosingScript): Word {
  const pieces = word.parts ? word.parts.flatMap((part) => readPart(part, false, enclosing)) : unquoted(word.text);
  return { source: word.text, pieces };
}

export function readHereDocument({ body, delimiter, operator }: bash.HereDoc, enclosing: EnclosingScript): Word {
  const plain = (): string =>
    delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\\n])/g, (_, char: string) => char.trim());
  const pieces = body.parts?.flatMap((part) => readPart(part, true, enclosing)) ?? [quotedText(plain())];
  const untabbed = (piece: WordPiece): WordPiece =>
    piece.kind === "text" && operator === "<<-" ? quotedText(piece.text.replace(/\n\t+/g, "\n")) : piece;
  return { source: body.text, pieces: pieces.map(untabbed) };
}

export function runsOf(word: Word): SyntaxNode[] {
  return word.pieces.flatMap((piece) => ("runs" in piece ? piece.runs : []));
}

export function quotedText(text: string): WordPiece {
  return { kind: "text", text, quoted: true };
}

function unquoted(text: string): WordPiece[] {
  if (!text.includes("\\")) return [{ kind: "text", text, quoted: false }];
  const pieces: WordPiece[] = [];
  for (const [stretch, escaped] of text.matchAll(/\\([^])|[^\\]+|\\/g)) {
    const last = pieces.at(-1);
    if (escaped === "\n") continue;
    if (escaped !== undefined) pieces.push(quotedText(escaped));
    else if (last?.kind === "text" && !last.quoted) last.text += stretch;
    else pieces.push({ kind: "text", text: stretch, quoted: false });
  }
  return pieces;
}

function readPart(part: bash.WordPart, quoted: boolean, enclosing: EnclosingScript): WordPiece[] {
  const inner = (parts: readonly bash.WordPart[] | undefined, within = quoted): WordPiece[] =>
    parts?.flatMap((child) => readPart(child, within, within ? enclosing : enclosing.inside(part))) ?? [];
  switch (part.type) {
    case "Literal":
      return quoted ? [quotedText(part.value)] : unquoted(part.text);
    case "SingleQuoted":
      return [quotedText(part.value)];
    case "AnsiCQuoted":
      return [quotedText(part.value.split("\0", 1).join(""))];
    case "DoubleQuoted":
    case "LocaleString":
      return [quotedText(""), ...inner(part.parts, true)];
    case "Glob":
      return part.parts ? [...unquoted("["), ...inner(part.parts), ...unquoted("]")] : unquoted(part.text);
    case "BraceExpansion":
      return part.parts ? [...unquoted("{"), ...inner(part.parts), ...unquoted("}")] : unquoted(part.text);
    case "ExtendedGlob":
      return [{ kind: "unknown", shape: "words", runs: runsOf({ source: part.text, pieces: inner(part.parts) }) }];
    case "SimpleExpansion":
      return [parameter(part.text.replaceAll("\\\n", "").slice(1), quoted, true)];
    case "ParameterExpansion":
      return [readParameter(part, quoted, enclosing.inside(part))];
    case "CommandExpansion": {
      const runs = [enclosing.inside(part).substitution(part.script, part)];
      if (part.text.startsWith("${") && !part.text.endsWith("}"))
        runs.push({ kind: "syntax", part: enclosing.part(part), why: "has a syntax error: a ${ is never closed" });
      else if (part.text.startsWith("${"))
        runs.push({ kind: "unknown", part: enclosing.part(part), why: "changes the shell" });
      return [{ kind: "unknown", shape: quoted ? "word" : "words", runs }];
    }
    case "ArithmeticExpansion": {
      const text = part.text.startsWith("$[") ? part.text.slice(2, -1) : part.text.slice(1);
      return [{ kind: "unknown", shape: "number", runs: readArithmetic(text, enclosing.part(part), enclosing) }];
    }
    case "ProcessSubstitution":
      return [{ kind: "pipe", runs: [enclosing.inside(part).substitution(part.script, part)] }];
  }
}

function parameter(name: string, quoted: boolean, bare: boolean): WordPiece {
  if (/^[A-Za-z_]/.test(name)) return { kind: "variable", name, quoted, bare };
  const shape = /^[?#$]$/.test(name) ? "number" : quoted && name !== "@" ? "word" : "words";
  return { kind: "unknown", shape, runs: [] };
}

function readParameter(node: bash.ParameterExpansionPart, quoted: boolean, enclosing: EnclosingScript): WordPiece {
  const { operation, index, prefix } = node;
  if (!operation && !index && !prefix) return parameter(node.parameter, quoted, false);
  const part = enclosing.part(node);
  const runs: SyntaxNode[][] = [];
  const risk = (why: string): number => runs.push([{ kind: "evaluation", part, why }]);
  const expand = (word: bash.Word | undefined): void => {
    if (!word) return;
    runs.push(runsOf(readWord(word, enclosing)));
    // Within double quotes, bash reads the single quotes of an operand as plain characters.
    if (quoted && word.text.includes("'")) runs.push(enclosing.substitutionsInText(word.text, part));
  };

  // Inside `${…}`, bash may decode `$'…'` first and then expand the result, so that `$'\x24(a)'` runs `a`.
  if (node.text.replaceAll("\\\n", "").replace(PLAIN_ANSI_C, "").includes("$'")) {
    risk("has $'…' inside an expansion, where its decoded text can run commands");
    if (!quoted) runs.push(enclosing.substitutionsInText(node.text.slice(2), part));
  }
  if (prefix === "!") risk("takes a value as a name, which can run commands");
  if (index && index.text !== "@") runs.push(readArithmetic(index.text, part, enclosing));
  switch (operation?.type) {
    case "Slice":
      runs.push(readArithmetic(`${operation.offset.text}:${operation.length?.text ?? ""}`, part, enclosing));
      break;
    case "Replace":
      expand(operation.pattern);
      expand(operation.replacement);
      break;
    case "Transform":
      if (!/^[QEAKakUuL]$/.test(operation.operand.text)) risk("expands a value as a prompt, which can run commands");
      break;
    case "Default":
    case "Remove":
    case "CaseModification":
      if (operation.operator.endsWith("=")) risk("sets a variable inside an expansion");
      expand(operation.operand);
      break;
    case "Unknown":
      risk("has an expansion that cannot be understood");
      runs.push(enclosing.substitutionsInText(node.text.slice(2), part));
      break;
    case "Names":
    case undefined:
  }
  // `${HOME:?}` is how careful scripts write `$HOME`.
  const insists = operation?.type === "Default" && operation.operator.endsWith("?");
  if (insists && !index && !runs.flat().length) return parameter(node.parameter, quoted, false);
  const shape = prefix === "#" ? "number" : quoted && !node.text.includes("@") ? "word" : "words";
  return { kind: "unknown", shape, runs: runs.flat(), name: node.parameter };
}

/** A number, or an expansion that always gives one. */
const NUMBER = /\b\d[\w#]*|\$[?#$]|\$\{#\w+(?:\[[@*]\])?\}/g;
const VARIABLE = /\$\{([A-Za-z_]\w*)\}|\$?([A-Za-z_]\w*)/g;
const OPERATORS = /^[\s+\-*/%()<>=!&|^~?:,;]*$/;
/** `a$n` and `${n}a` make a name that the line does not show. */
const JOINS_A_NAME = /[A-Za-z_]\w{0,64}\$|\d{64}\$|(\}|\$[?#$])[\w$#]|\d#\$/;
const TERM = String.raw`(?:0|[1-9]\d*|\$?[A-Za-z_]\w*|\$\{#\w+(?:\[@\])?\})`;
/** An assignment that cannot fail half-way, as `i = n - 1` cannot. */
const PLAIN_ASSIGNMENT = new RegExp(String.raw`^\s*([A-Za-z_]\w*)\s*=(\s*${TERM}(?:\s*[-+]\s*${TERM}){0,8})\s*$`);

export const EVALUATES_A_NAME = "does arithmetic on a variable, whose value can run commands";

/**
 * Finds the variables that an expression uses. Bash evaluates their values, and a subscript in one can run a command.
 * `surelyRuns` is false where bash may skip the expression, as in the right half of `[[ a && b ]]`.
 */
export function readArithmetic(
  text: string,
  part: LinePart,
  enclosing: EnclosingScript,
  surelyRuns = false,
): SyntaxNode[] {
  const [, surelySets, value] = (surelyRuns && PLAIN_ASSIGNMENT.exec(text.replace(/^\(\(([^]*)\)\)$/, "$1"))) || [];
  const expression = (value ?? text).replace(NUMBER, " ");
  if (OPERATORS.test(expression) && !surelySets) return [];
  if (JOINS_A_NAME.test(text) || !OPERATORS.test(expression.replace(VARIABLE, " ")))
    return [{ kind: "evaluation", part, why: EVALUATES_A_NAME }, ...enclosing.substitutionsInText(text, part)];

  const reads = [...new Set([...expression.matchAll(VARIABLE)].map(([, braced, bare]) => braced ?? bare ?? ""))];
  const assigns = /\+\+|--|<<=|>>=|(?<![=!<>])=(?!=)/.test(expression);
  return [{ kind: "arithmetic", part, reads, maySet: assigns ? reads : [], surelySets }];
}
