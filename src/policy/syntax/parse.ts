// Turns unbash's syntax tree into the policy's. unbash parses lazily, so the whole tree is read here, under limits.
import type * as bash from "unbash";
import { parse } from "unbash";
import { TooComplex } from "./tree";
import type { EnclosingScript, LinePart, Redirection, Span, SyntaxNode, Word } from "./tree";
import { quotedText, readArithmetic, readHereDocument, readWord, runsOf } from "./words";

/** Each level of nesting reads its text again, so these limits are what keeps time in step with length. */
const MAX_SUBSTITUTIONS = 16;
const MAX_REREAD = 1 << 17;
const MAX_BLOCKS = 64;
const MAX_COMMANDS = 20_000;
const MAX_WORDS = 50_000;
/** A here-document, a comment or a `case`, where bash 3.2 counts parentheses and quotes that later ones do not. */
const OLD_BASH_MAY_MISREAD = /(?<!<)<<(?!<)|[\s(;&|]#|\bcase\b/;
const NOTHING: SyntaxNode = { kind: "sequence", items: [] };
const ANY_WORDS: Word = { source: '"$@"', pieces: [{ kind: "unknown", shape: "words", runs: [] }] };

/** `within` is the command that holds this text, when it is not the line itself. */
export function parseLine(source: string, within?: LinePart): SyntaxNode {
  checkUnclosed(source);
  return new TreeBuilder(source, within, 0, within !== undefined).script(parse(source));
}

/** The parser searches all the rest of the line for each expansion that is never closed. Quotes count for nothing here. */
function checkUnclosed(source: string): void {
  let open = 0;
  for (const [token] of source.matchAll(/\$[({[]|[<>]\(|[)}\]]/g)) {
    open = token.length > 1 ? open + 1 : Math.max(0, open - 1);
    if (open > MAX_BLOCKS) throw new TooComplex("is nested too deeply");
  }
}

/** The substitutions that bash would run if it took `text` as a subscript or as arithmetic. */
export function substitutionsIn(text: string, within: LinePart): SyntaxNode[] {
  return new TreeBuilder(text, within, 0).substitutionsInText(text, within);
}

/** What bash does to evaluate `text` as arithmetic. */
export function parseArithmetic(text: string, within: LinePart): SyntaxNode {
  return { kind: "sequence", items: readArithmetic(text, within, new TreeBuilder(text, within, 0)) };
}

/** The text with each `$'…'` replaced by what it stands for. */
function decodeAnsiC(text: string): string {
  return text.replace(/\$'(?:\\[^]|[^'\\])*'/g, (quoted) => {
    const command = parse(quoted).commands[0]?.command;
    return command?.type === "Command" ? (command.name?.value ?? quoted) : quoted;
  });
}

class TreeBuilder implements EnclosingScript {
  private blocks = 0;
  private commands = 0;
  private wordCount = 0;

  constructor(
    private readonly source: string,
    private readonly within: LinePart | undefined,
    private readonly depth: number,
    /** The text is a script that the line hands to a shell or to `eval`. */
    private readonly isHandedOn = false,
  ) {
    if (depth > MAX_SUBSTITUTIONS) throw new TooComplex("is nested too deeply");
  }

  part({ pos, end }: Span): LinePart {
    return { text: this.source.slice(pos, end), range: this.within ? this.within.range : [pos, end] };
  }

  inside({ pos, end }: Span): EnclosingScript {
    if (this.depth > 1 && this.depth * (end - pos) > MAX_REREAD) throw new TooComplex("is nested too deeply");
    return new TreeBuilder(this.source, this.within, this.depth + 1, this.isHandedOn);
  }

  script(script: bash.ParsedScript): SyntaxNode {
    const error = script.errors?.[0];
    if (error && /nesting|depth/i.test(error.message)) throw new TooComplex("is nested too deeply");
    const body = this.list(script);
    if (!error) return body;
    const span = error.pos < script.end ? { pos: error.pos, end: script.end } : script;
    return { kind: "sequence", items: [this.syntax(span, error.message), body] };
  }

  substitution(script: bash.ParsedScript | undefined, span: Span): SyntaxNode {
    if (!script) throw new TooComplex("is nested too deeply");
    const within = script.source === undefined ? this.within : this.part(span);
    const body = new TreeBuilder(script.source ?? this.source, within, this.depth, this.isHandedOn).script(script);
    const subshell: SyntaxNode = { kind: "subshell", body, background: false };
    const part = this.part(span);
    // Only the line itself is rewritten for bash 3.2 (see old-bash.ts), and not what it hands to `eval` or `sh -c`.
    if (!this.isHandedOn || !OLD_BASH_MAY_MISREAD.test(part.text)) return subshell;
    const why = "has a substitution that macOS's bash may end at another place";
    return { kind: "sequence", items: [{ kind: "evaluation", part, why }, subshell] };
  }

  substitutionsInText(text: string, part: LinePart): SyntaxNode[] {
    return [...new Set([text, decodeAnsiC(text)])].flatMap((reading) => this.substitutionsAsWritten(reading, part));
  }

  private substitutionsAsWritten(text: string, part: LinePart): SyntaxNode[] {
    if (!/\$\(|`/.test(text)) return [];
    const source = `<<END_OF_TEXT\n${text}\nEND_OF_TEXT`;
    // A large step, since a quoted operand is read twice at every level.
    const node = new TreeBuilder(source, part, this.depth + 4).script(parse(source));
    const [document] = node.kind === "command" ? node.redirections : [];
    return document?.kind === "text" ? runsOf(document.word) : [node];
  }

  private syntax(span: Span, message: string): SyntaxNode {
    return { kind: "syntax", part: this.part(span), why: `has a syntax error: ${message}` };
  }

  private word(word: bash.Word): Word {
    this.wordCount++;
    if (this.wordCount > MAX_WORDS) throw new TooComplex("has too many words");
    return readWord(word, this);
  }

  private list({ commands }: { commands: readonly bash.Statement[] }): SyntaxNode {
    this.blocks++;
    if (this.blocks > MAX_BLOCKS) throw new TooComplex("is nested too deeply");
    const items = commands.map(({ command, background }): SyntaxNode => {
      const body = this.node(command);
      return background ? { kind: "subshell", body, background } : body;
    });
    this.blocks--;
    return items.length === 1 && items[0] ? items[0] : { kind: "sequence", items };
  }

  private node(node: bash.PipelineNode | bash.AndOr | bash.CompoundList): SyntaxNode {
    switch (node.type) {
      case "Command":
        return this.command(node);
      case "CompoundList":
        return this.list(node);
      case "BraceGroup":
        return this.list(node.body);
      case "Subshell":
        return { kind: "subshell", body: this.list(node.body), background: false };
      case "Coproc": {
        const named: SyntaxNode = { kind: "unknown", part: this.part(node), why: "starts a coprocess" };
        const name: SyntaxNode[] = node.name ? runsOf(this.word(node.name)) : [];
        const body: SyntaxNode = { kind: "subshell", body: this.node(node.body), background: true };
        return { kind: "sequence", items: [named, ...name, body] };
      }
      case "AndOr": {
        const [first = NOTHING, ...others] = node.commands.map((command) => this.node(command));
        const after = (i: number): "ok" | "failed" => (node.operators[i] === "&&" ? "ok" : "failed");
        return { kind: "chain", first, rest: others.map((other, i) => ({ after: after(i), node: other })) };
      }
      case "Pipeline": {
        const stages = node.commands.map((command) => this.node(command));
        const body: SyntaxNode = stages.length > 1 ? { kind: "pipeline", stages } : (stages[0] ?? NOTHING);
        return node.prefixes.filter(({ type }) => type === "Negation").length % 2 ? { kind: "not", body } : body;
      }
      case "Redirected": {
        const redirections = node.redirects.map((redirect) => this.redirection(redirect));
        return { kind: "redirected", body: this.node(node.command), redirections };
      }
      case "If": {
        const branches = [node, ...node.elif].map((arm) => ({
          test: this.list(arm.clause),
          body: this.list(arm.then),
        }));
        return { kind: "if", branches, otherwise: node.else ? this.list(node.else) : NOTHING };
      }
      case "Case": {
        const words = [node.word, ...node.items.flatMap((item) => item.pattern)].map((word) => this.word(word));
        return { kind: "case", words, bodies: node.items.map((item) => this.list(item.body)) };
      }
      case "For":
      case "Select": {
        const words = node.wordlist?.map((word) => this.word(word)) ?? [ANY_WORDS];
        if (node.type === "Select") words.push(ANY_WORDS);
        const part = this.part({ pos: node.pos, end: (node.wordlist?.at(-1) ?? node.name).end });
        return { kind: "for", part, name: node.name.value, words, body: this.list(node.body) };
      }
      case "ArithmeticFor": {
        const first = node.initialize ? this.arithmetic(node.initialize, true) : [];
        const items = [node.test, node.update].flatMap((head) => (head ? this.arithmetic(head, false) : []));
        const loop: SyntaxNode = { kind: "while", test: { kind: "sequence", items }, body: this.list(node.body) };
        return { kind: "sequence", items: [...first, loop] };
      }
      case "While": {
        const clause = this.list(node.clause);
        const test: SyntaxNode = node.kind === "until" ? { kind: "not", body: clause } : clause;
        return { kind: "while", test, body: this.list(node.body) };
      }
      case "Function":
        return { kind: "function", part: this.part(node), name: node.name.value, body: this.node(node.body) };
      case "ArithmeticCommand":
        return { kind: "sequence", items: [...this.arithmetic(node, true), this.words(node, [], [])] };
      case "TestCommand":
        return { kind: "sequence", items: this.test(node.expression) };
    }
  }

  private arithmetic(span: Span, surelyRuns: boolean): SyntaxNode[] {
    const part = this.part(span);
    return readArithmetic(part.text, part, this, surelyRuns);
  }

  private words(span: Span, texts: bash.Word[], files: bash.Word[]): SyntaxNode {
    const read = (words: bash.Word[]): Word[] => words.map((word) => ({ ...this.word(word), whole: true }));
    return { kind: "words", part: this.part(span), texts: read(texts), files: read(files) };
  }

  private test(test: bash.TestExpression): SyntaxNode[] {
    const evaluated = (words: bash.Word[]): SyntaxNode[] =>
      words.flatMap((word) => readArithmetic(word.value, this.part(test), this));
    switch (test.type) {
      case "TestLogical":
        return test.operands.flatMap((operand) => this.test(operand));
      case "TestNot":
        return this.test(test.operand);
      case "TestGroup":
        return this.test(test.expression);
      case "TestUnary": {
        const words = [test.operand];
        if (!/^-[nzotvR]$/.test(test.operator)) return [this.words(test, [], words)];
        const subscript = /[vR]/.test(test.operator) && !/^\w+$/.test(test.operand.text);
        return [...(subscript ? evaluated(words) : []), this.words(test, words, [])];
      }
      case "TestBinary": {
        const words = [test.left, test.right];
        if (/^-(nt|ot|ef)$/.test(test.operator)) return [this.words(test, [], words)];
        return [...(test.operator.startsWith("-") ? evaluated(words) : []), this.words(test, words, [])];
      }
    }
  }

  private command(node: bash.Command): SyntaxNode {
    this.commands++;
    if (this.commands > MAX_COMMANDS) throw new TooComplex("has too many commands");
    const part = this.part(node);
    const [first, ...others] = node.name?.parts ?? [];
    // With extglob off, as it is in a fresh shell, `!(…)` is a negated subshell.
    if (first?.type === "ExtendedGlob" && first.operator === "!" && !others.length && !node.suffix.length) {
      const body = new TreeBuilder(first.pattern, part, this.depth + 1).script(parse(first.pattern));
      const glob: SyntaxNode = { kind: "unknown", part, why: "may be a pattern that names any program" };
      return { kind: "subshell", body: { kind: "sequence", items: [body, glob] }, background: false };
    }
    const assignments = node.prefix.filter((item) => item.type === "Assignment").map((item) => this.assignment(item));
    const words = (node.name ? [node.name, ...node.args] : []).map((item): Word => {
      if (item.type === "Word") return this.word(item);
      const { name, value } = this.assignment(item);
      return { source: item.text, pieces: [quotedText(`${name}=`), ...value.pieces], whole: true };
    });
    const redirections = node.redirects.map((redirect) => this.redirection(redirect));
    const command: SyntaxNode = { kind: "command", part, assignments, words, redirections };
    const error = this.errorThatUnbashAccepts(node);
    return error ? { kind: "sequence", items: [this.syntax(node, error), command] } : command;
  }

  /** unbash drops a `(` after a command's name, and takes the `2` of `> 2>&1` for a file. */
  private errorThatUnbashAccepts({ name, redirects }: bash.Command): string | undefined {
    const isFollowedBy = (sticky: RegExp, { end }: Span): boolean => {
      sticky.lastIndex = end;
      return sticky.test(this.source);
    };
    if (name && isFollowedBy(/[ \t]*\(/y, name)) return "unexpected token '('";
    const lacksFile = redirects.some(
      (one) =>
        one.type === "Redirect" &&
        !one.operator.endsWith("&") &&
        /^\d+$/.test(one.target?.text ?? "") &&
        isFollowedBy(/[<>]/y, one),
    );
    return lacksFile ? "a redirection names no file" : undefined;
  }

  private assignment(node: bash.Assignment): { name: string; value: Word } {
    const { name, value, index, append } = node;
    if (value.type === "Word" && !index && !append) return { name, value: { ...this.word(value), whole: true } };
    const elements = value.type === "Word" ? [value] : value.elements;
    const keys = value.type === "Word" ? [] : elements.map(({ text }) => /^\[([^]*)\]\+?=/.exec(text)?.[1]);
    const runs = [
      ...[index?.text, ...keys].flatMap((key) => readArithmetic(key ?? "", this.part(node), this)),
      ...elements.flatMap((element) => runsOf(this.word(element))),
    ];
    return { name, value: { source: node.text, pieces: [{ kind: "unknown", shape: "word", runs }], whole: true } };
  }

  private redirection(node: bash.Redirection): Redirection {
    const part = this.part(node);
    const given = node.descriptor?.type === "FileDescriptor" ? node.descriptor.value : undefined;
    const descriptor = node.descriptor ? given : node.operator.startsWith("<") ? 0 : 1;
    const word = node.type === "HereDoc" ? readHereDocument(node, this) : node.target && this.word(node.target);
    const target = word ?? ANY_WORDS;
    const addUnknown = (...runs: SyntaxNode[]): number => target.pieces.push({ kind: "unknown", shape: "word", runs });
    if (word && node.descriptor?.type === "FileDescriptorVariable") {
      const why = "sets a variable to a descriptor";
      addUnknown({ kind: "unknown", part, why }, ...this.substitutionsInText(node.descriptor.name, part));
    }
    if (node.type === "HereDoc" && !node.closing) addUnknown(this.syntax(node, "the here-document is never closed"));
    if (node.type !== "Redirect") return { kind: "text", part, word: { ...target, whole: true }, descriptor };
    if (node.operator.endsWith("&")) return { kind: "copy", part, word: target, descriptor };
    if (/^&?>\|?$/.test(node.operator)) return { kind: "overwrite", part, word: target, descriptor };
    // A file that is open as output, even just for reading, can be written through /dev/stdout.
    const writes = node.operator !== "<" || descriptor === 1 || descriptor === 2;
    return { kind: writes ? "write" : "read", part, word: target, descriptor };
  }
}
