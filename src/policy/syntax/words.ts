// unbash's words, as pieces.
import type * as bash from "unbash";
import type { Node, Part, Piece, Word } from "./tree";

/** What reading a word needs of the script around it. */
export interface Surroundings {
  part(span: { pos: number; end: number }): Part;
  /** The surroundings one level of nesting down. */
  inside(span: { pos: number; end: number }): Surroundings;
  substitution(script: bash.ParsedScript | undefined, span: { pos: number; end: number }): Node;
  /** The substitutions that bash would run if it expanded `text` once more. */
  hiddenIn(text: string, part: Part): Node[];
}

export function readWord(word: bash.Word, around: Surroundings): Word {
  const pieces = word.parts ? word.parts.flatMap((part) => readPart(part, false, around)) : unquoted(word.text);
  return { source: word.text, pieces };
}

export function readHereDocument({ body, delimiter, operator }: bash.HereDoc, around: Surroundings): Word {
  const plain = (): string =>
    delimiter?.quoted ? body.text : body.text.replace(/\\([$`\\\n])/g, (_, char: string) => char.trim());
  const pieces = body.parts?.flatMap((part) => readPart(part, true, around)) ?? [quotedText(plain())];
  const untabbed = (piece: Piece): Piece =>
    piece.kind === "text" && operator === "<<-" ? quotedText(piece.text.replace(/\n\t+/g, "\n")) : piece;
  return { source: body.text, pieces: pieces.map(untabbed) };
}

/** Bash evaluates the value of a name in arithmetic, and a subscript in that value can hold a substitution. */
export function readArithmetic(text: string, part: Part, around: Surroundings): Node[] {
  const withoutNumbers = text.replace(/\b\d[\w#]*|\$[?#$]|\$\{#\w+\}/g, "");
  if (/^[\s+\-*/%()<>=!&|^~?:,;]*$/.test(withoutNumbers)) return [];
  const why = "does arithmetic on a name, whose value can run commands";
  return [{ kind: "unknown", part, why }, ...around.hiddenIn(text, part)];
}

export function runsOf(word: Word): Node[] {
  return word.pieces.flatMap((piece) => ("runs" in piece ? piece.runs : []));
}

export function quotedText(text: string): Piece {
  return { kind: "text", text, quoted: true };
}

function unquoted(text: string): Piece[] {
  if (!text.includes("\\")) return [{ kind: "text", text, quoted: false }];
  const pieces: Piece[] = [];
  for (const [stretch, escaped] of text.matchAll(/\\([^])|[^\\]+|\\/g)) {
    const last = pieces.at(-1);
    if (escaped === "\n") continue;
    if (escaped !== undefined) pieces.push(quotedText(escaped));
    else if (last?.kind === "text" && !last.quoted) last.text += stretch;
    else pieces.push({ kind: "text", text: stretch, quoted: false });
  }
  return pieces;
}

function readPart(part: bash.WordPart, quoted: boolean, around: Surroundings): Piece[] {
  const inner = (parts: readonly bash.WordPart[] | undefined, within = quoted): Piece[] =>
    parts?.flatMap((child) => readPart(child, within, within ? around : around.inside(part))) ?? [];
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
      return [readParameter(part, quoted, around.inside(part))];
    case "CommandExpansion": {
      const runs = [around.inside(part).substitution(part.script, part)];
      if (part.text.startsWith("${")) runs.push({ kind: "unknown", part: around.part(part), why: "changes the shell" });
      return [{ kind: "unknown", shape: quoted ? "word" : "words", runs }];
    }
    case "ArithmeticExpansion": {
      const text = part.text.startsWith("$[") ? part.text.slice(2, -1) : part.text.slice(1);
      return [{ kind: "unknown", shape: "number", runs: readArithmetic(text, around.part(part), around) }];
    }
    case "ProcessSubstitution":
      return [{ kind: "pipe", runs: [around.inside(part).substitution(part.script, part)] }];
  }
}

function parameter(name: string, quoted: boolean, bare: boolean): Piece {
  if (/^[A-Za-z_]/.test(name)) return { kind: "variable", name, quoted, bare };
  const shape = /^[?#$]$/.test(name) ? "number" : quoted && name !== "@" ? "word" : "words";
  return { kind: "unknown", shape, runs: [] };
}

function readParameter(node: bash.ParameterExpansionPart, quoted: boolean, around: Surroundings): Piece {
  const { operation, index, prefix } = node;
  if (!operation && !index && !prefix) return parameter(node.parameter, quoted, false);
  const part = around.part(node);
  const runs: Node[][] = [];
  const risk = (why: string): number => runs.push([{ kind: "unknown", part, why }]);
  const expand = (word: bash.Word | undefined): void => {
    if (!word) return;
    runs.push(runsOf(readWord(word, around)));
    // Within double quotes, bash reads the single quotes of an operand as plain characters.
    if (quoted && word.text.includes("'")) runs.push(around.hiddenIn(word.text, part));
  };

  if (prefix === "!") risk("takes a value as a name, which can run commands");
  if (index && index.text !== "@") runs.push(readArithmetic(index.text, part, around));
  switch (operation?.type) {
    case "Slice":
      runs.push(readArithmetic(`${operation.offset.text}:${operation.length?.text ?? ""}`, part, around));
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
      runs.push(around.hiddenIn(node.text.slice(2), part));
      break;
    case "Names":
    case undefined:
  }
  // `${HOME:?}` is how careful scripts write `$HOME`.
  const insists = operation?.type === "Default" && operation.operator.endsWith("?");
  if (insists && !index && !runs.flat().length) return parameter(node.parameter, quoted, false);
  const shape = prefix === "#" ? "number" : quoted && !node.text.includes("@") ? "word" : "words";
  return { kind: "unknown", shape, runs: runs.flat() };
}
