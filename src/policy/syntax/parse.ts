// The adapter: bash's grammar in, the policy's tree out. unbash parses lazily, so all of it is read here, under a limit.
import type * as bash from "unbash";
import { parse } from "unbash";
import { type Assignment, type Node, type Part, type Redirection, TooComplex, type Word } from "./tree";
import { quotedText, readArithmetic, readHereDocument, readWord, runsOf, type Surroundings } from "./words";

/** Each level of nesting reads its text again, so these limits are what keeps time in step with length. */
const MAX_SUBSTITUTIONS = 16;
const MAX_REREAD = 1 << 17;
const MAX_BLOCKS = 64;
const MAX_COMMANDS = 20_000;
const MAX_WORDS = 50_000;
const NOTHING: Node = { kind: "sequence", items: [] };
const ANY_WORDS: Word = { source: '"$@"', pieces: [{ kind: "unknown", shape: "words", runs: [] }] };

type Span = { pos: number; end: number };

/** `within` is the command that holds this text, when it is not the line itself. */
export function parseLine(source: string, within?: Part): Node {
  checkUnclosed(source);
  return new Reader(source, within, 0).script(parse(source));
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
export function substitutionsIn(text: string, within: Part): Node[] {
  return new Reader(text, within, 0).hiddenIn(text, within);
}

class Reader implements Surroundings {
  private blocks = 0;
  private commands = 0;
  private wordCount = 0;

  constructor(
    private readonly source: string,
    private readonly within: Part | undefined,
    private readonly depth: number,
  ) {
    if (depth > MAX_SUBSTITUTIONS) throw new TooComplex("is nested too deeply");
  }

  part({ pos, end }: Span): Part {
    return { text: this.source.slice(pos, end), range: this.within ? this.within.range : [pos, end] };
  }

  inside({ pos, end }: Span): Surroundings {
    if (this.depth > 1 && this.depth * (end - pos) > MAX_REREAD) throw new TooComplex("is nested too deeply");
    return new Reader(this.source, this.within, this.depth + 1);
  }

  script(script: bash.ParsedScript): Node {
    const error = script.errors?.[0];
    if (error && /nesting|depth/i.test(error.message)) throw new TooComplex("is nested too deeply");
    const body = this.list(script);
    if (!error) return body;
    const span = error.pos < script.end ? { pos: error.pos, end: script.end } : script;
    return { kind: "sequence", items: [this.syntax(span, error.message), body] };
  }

  substitution(script: bash.ParsedScript | undefined, span: Span): Node {
    if (!script) throw new TooComplex("is nested too deeply");
    const within = script.source === undefined ? this.within : this.part(span);
    const body = new Reader(script.source ?? this.source, within, this.depth).script(script);
    return { kind: "subshell", body, background: false };
  }

  hiddenIn(text: string, part: Part): Node[] {
    if (!/\$\(|`/.test(text)) return [];
    const source = `<<END_OF_TEXT\n${text}\nEND_OF_TEXT`;
    // A large step, since a quoted operand is read twice at every level.
    const node = new Reader(source, part, this.depth + 4).script(parse(source));
    const [document] = node.kind === "command" ? node.redirections : [];
    return document?.kind === "text" ? runsOf(document.text) : [node];
  }

  private syntax(span: Span, message: string): Node {
    return { kind: "syntax", part: this.part(span), why: `has a syntax error: ${message}` };
  }

  private word(word: bash.Word): Word {
    if (++this.wordCount > MAX_WORDS) throw new TooComplex("has too many words");
    return readWord(word, this);
  }

  private list({ commands }: { commands: readonly bash.Statement[] }): Node {
    if (++this.blocks > MAX_BLOCKS) throw new TooComplex("is nested too deeply");
    const items = commands.map(({ command, background }): Node => {
      const body = this.node(command);
      return background ? { kind: "subshell", body, background } : body;
    });
    this.blocks--;
    return items.length === 1 && items[0] ? items[0] : { kind: "sequence", items };
  }

  private node(node: bash.PipelineNode | bash.AndOr | bash.CompoundList): Node {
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
        const named: Node = { kind: "unknown", part: this.part(node), why: "starts a coprocess" };
        const name: Node[] = node.name ? runsOf(this.word(node.name)) : [];
        const body: Node = { kind: "subshell", body: this.node(node.body), background: true };
        return { kind: "sequence", items: [named, ...name, body] };
      }
      case "AndOr": {
        const [first = NOTHING, ...others] = node.commands.map((command) => this.node(command));
        const after = (i: number): "ok" | "failed" => (node.operators[i] === "&&" ? "ok" : "failed");
        return { kind: "chain", first, rest: others.map((other, i) => ({ after: after(i), node: other })) };
      }
      case "Pipeline": {
        const stages = node.commands.map((command) => this.node(command));
        const body: Node = stages.length > 1 ? { kind: "pipeline", stages } : (stages[0] ?? NOTHING);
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
        const heads = [node.initialize, node.test, node.update].filter((head) => head !== undefined);
        const items = heads.flatMap((head) => this.arithmetic(head));
        return { kind: "while", test: { kind: "sequence", items }, body: this.list(node.body) };
      }
      case "While": {
        const test = this.list(node.clause);
        return {
          kind: "while",
          test: node.kind === "until" ? { kind: "not", body: test } : test,
          body: this.list(node.body),
        };
      }
      case "Function":
        return { kind: "function", part: this.part(node), name: node.name.value, body: this.node(node.body) };
      case "ArithmeticCommand":
        return { kind: "sequence", items: [...this.arithmetic(node), this.words(node, [], [])] };
      case "TestCommand":
        return { kind: "sequence", items: this.test(node.expression) };
    }
  }

  private arithmetic(span: Span): Node[] {
    const part = this.part(span);
    return readArithmetic(part.text, part, this);
  }

  private words(span: Span, texts: bash.Word[], files: bash.Word[]): Node {
    const read = (words: bash.Word[]): Word[] => words.map((word) => ({ ...this.word(word), whole: true }));
    return { kind: "words", part: this.part(span), texts: read(texts), files: read(files) };
  }

  private test(test: bash.TestExpression): Node[] {
    const evaluated = (words: bash.Word[]): Node[] =>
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

  private command(node: bash.Command): Node {
    if (++this.commands > MAX_COMMANDS) throw new TooComplex("has too many commands");
    const part = this.part(node);
    const [first, ...others] = node.name?.parts ?? [];
    // With extglob off, as it is in a fresh shell, `!(…)` is a negated subshell.
    if (first?.type === "ExtendedGlob" && first.operator === "!" && !others.length && !node.suffix.length) {
      const body = new Reader(first.pattern, part, this.depth + 1).script(parse(first.pattern));
      const glob: Node = { kind: "unknown", part, why: "may be a pattern that names any program" };
      return { kind: "subshell", body: { kind: "sequence", items: [body, glob] }, background: false };
    }
    const assignments = node.prefix.filter((item) => item.type === "Assignment").map((item) => this.assignment(item));
    const words = (node.name ? [node.name, ...node.args] : []).map((item): Word => {
      if (item.type === "Word") return this.word(item);
      const { name, value } = this.assignment(item);
      return { source: item.text, pieces: [quotedText(`${name}=`), ...value.pieces], whole: true };
    });
    const redirections = node.redirects.map((redirect) => this.redirection(redirect));
    return { kind: "command", part, assignments, words, redirections };
  }

  private assignment(node: bash.Assignment): Assignment {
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
    const also = (...runs: Node[]): number => target.pieces.push({ kind: "unknown", shape: "word", runs });
    if (word && node.descriptor?.type === "FileDescriptorVariable") {
      also(
        { kind: "unknown", part, why: "sets a variable to a descriptor" },
        ...this.hiddenIn(node.descriptor.name, part),
      );
    }
    if (node.type === "HereDoc" && !node.closing) also(this.syntax(node, "the here-document is never closed"));
    if (node.type !== "Redirect") return { kind: "text", text: { ...target, whole: true }, descriptor };
    if (node.operator.endsWith("&")) return { kind: "copy", part, target, descriptor };
    // A file that is open as output, even just for reading, can be written through /dev/stdout.
    const writes = node.operator !== "<" || descriptor === 1 || descriptor === 2;
    return { kind: "file", part, target, writes, descriptor };
  }
}
