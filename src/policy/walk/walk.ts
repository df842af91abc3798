// Follows a line as bash would run it, through every branch, and lists what it may do.
import { globFolder, literal, shorten, type Arg } from "../arg";
import type { PathUse } from "../programs/program";
import { TooComplex } from "../syntax/tree";
import type { LinePart, Redirection, SimpleCommand, SyntaxNode, Word } from "../syntax/tree";
import { EVALUATES_A_NAME } from "../syntax/words";
import { setVariable, UNKNOWN_VALUE } from "./builtins";
import { isForkBomb } from "./fork-bomb";
import { runInvocation } from "./invocation";
import {
  ANY_VALUE,
  anyEnd,
  assign,
  forgetVariables,
  isNumber,
  join,
  joinEnds,
  mapEnds,
  okOrFailed,
  SOME_NUMBER,
  valueOf,
  withChange,
  type EndStates,
  type WalkState,
} from "./state";
import { actionAt, likelyText, MAX_STEPS, Walker, withSharedInput } from "./walker";
import type { PartInContext, StandardInput, WalkScope } from "./walker";

/** Once this many steps are taken, a loop is no longer followed once for each of its words. */
const MAX_UNROLLED_STEPS = 10_000;
const MAX_FUNCTIONS = 100;
const MAX_ASSIGNMENTS = 1000;

type NodeOf<Kind> = Extract<SyntaxNode, { kind: Kind }>;

function wordsOf(redirections: Redirection[]): Word[] {
  return redirections.map(({ word }) => word);
}

export class LineWalker extends Walker {
  readonly forkBombs: LinePart[] = [];
  private steps = 0;
  /** What the last command probably printed, for a shell at the other end of a pipe. */
  private printed: string | undefined;

  walk(node: SyntaxNode, state: WalkState, outer: WalkScope): EndStates {
    this.steps++;
    if (this.steps > MAX_STEPS) throw new TooComplex("has too many commands");
    if (node.kind === "command") return this.inEachFolder(state, (cwd, here) => this.command(node, cwd, here, outer));
    const scope = withSharedInput(outer);
    /** Code that cannot be reached is judged all the same, but leaves no state behind. */
    const from = (start: WalkState | undefined, next: SyntaxNode): EndStates => {
      const ends = this.walk(next, start ?? state, scope);
      return start ? ends : {};
    };
    switch (node.kind) {
      case "sequence":
        return node.items.reduce((before, item) => from(anyEnd(before), item), okOrFailed(state));
      case "chain":
        return node.rest.reduce(
          (before, { after, node: next }) => joinEnds({ ...before, [after]: undefined }, from(before[after], next)),
          from(state, node.first),
        );
      case "not": {
        const { ok, failed } = from(state, node.body);
        return { ok: failed, failed: ok };
      }
      case "subshell":
        if (node.background) this.changesShell = true;
        from(state, node.body);
        return okOrFailed(state);
      case "pipeline":
        return this.pipeline(node, state, scope);
      case "redirected":
        return this.inEachFolder(state, (cwd, start) => {
          const here = this.substitute(wordsOf(node.redirections), start, scope);
          const input = this.redirect(node.redirections, cwd, here, scope);
          return joinEnds(this.walk(node.body, here, { ...scope, input }), { failed: here });
        });
      case "if": {
        let [untaken, taken]: [WalkState | undefined, EndStates] = [state, {}];
        for (const { test, body } of node.branches) {
          const tested = from(untaken, test);
          [untaken, taken] = [tested.failed, joinEnds(taken, from(tested.ok, body))];
        }
        return joinEnds(taken, from(untaken, node.otherwise));
      }
      case "case":
        // An arm can fall through to the next.
        return okOrFailed(
          node.bodies.reduce<WalkState | undefined>(
            (before, body) => join(before, anyEnd(from(before, body))),
            this.substitute(node.words, state, scope),
          ),
        );
      case "while":
        return this.repeat(state, (start) => {
          const tested = from(start, node.test);
          return join(tested.failed, anyEnd(from(tested.ok, node.body)));
        });
      case "for":
        return this.inEachFolder(state, (cwd, here) => this.loop(node, here, { part: node.part, cwd, scope }));
      case "function":
        return this.define(node, state, scope);
      case "words":
        if (node.part.text.includes("=~")) this.changesShell = true;
        return this.inEachFolder(state, (cwd, start) => {
          const here = this.substitute([...node.texts, ...node.files], start, scope);
          for (const file of this.expand(node.files, cwd, here))
            this.open(file, "read", { part: node.part, cwd, scope });
          return okOrFailed(here);
        });
      case "arithmetic":
        return this.inEachFolder(state, (cwd, here) =>
          okOrFailed(this.arithmetic(node, here, { part: node.part, cwd, scope })),
        );
      case "unknown":
      case "evaluation":
      case "syntax":
        for (const cwd of state.folders) this.addUnclear(node.kind, node.why, { part: node.part, cwd, scope });
        return okOrFailed(forgetVariables(state));
    }
  }

  private inEachFolder(state: WalkState, visit: (cwd: string | undefined, here: WalkState) => EndStates): EndStates {
    if (state.folders.length === 1) return visit(state.folders[0], state);
    return state.folders.map((cwd) => visit(cwd, { ...state, folders: [cwd] })).reduce(joinEnds);
  }

  /** Walks what bash does to expand the words. Returns a state that holds before, between and after those steps. */
  private substitute(words: Word[], start: WalkState, scope: WalkScope): WalkState {
    let state = start;
    for (const piece of words.flatMap(({ pieces }) => pieces)) {
      if (piece.kind === "pipe") this.changesShell = true;
      if ("name" in piece && piece.name && !state.variables.isSetByLine(piece.name))
        this.inheritedVariables.add(piece.name);
      if (!("runs" in piece)) continue;
      const input: StandardInput = piece.kind === "pipe" ? { kind: "unknown" } : scope.input;
      for (const node of piece.runs)
        state = join(state, anyEnd(this.walk(node, state, withSharedInput({ ...scope, input })))) ?? state;
    }
    return state;
  }

  /** For words that `substitute` has walked. */
  private expand(words: Word[], cwd: string | undefined, state: WalkState): Arg[] {
    return words.flatMap((word) => this.expander.expand(word, state, cwd));
  }

  private arithmetic(
    { reads, maySet, surelySets }: NodeOf<"arithmetic">,
    start: WalkState,
    at: PartInContext,
  ): WalkState {
    const unset = reads.filter((name) => !start.variables.isNumber(name));
    const isNumberInSession = (name: string): boolean =>
      start.variables.mayKeepSessionValue(name) &&
      !this.variablesWithAttributes.has(name) &&
      isNumber(this.shell.variables.get(name) || "0");
    if (!unset.every(isNumberInSession)) {
      this.addUnclear("evaluation", EVALUATES_A_NAME, at);
      return forgetVariables(start);
    }
    // The session's values are enough to rule out a refused command, but a read must not depend on them.
    if (unset.length) this.addUnclear("unlisted", "does arithmetic on a variable that it has not set", at);
    const set = (state: WalkState, name: string): WalkState =>
      setVariable({ name, value: UNKNOWN_VALUE, holds: SOME_NUMBER }, state, at, this);
    const state = join(start, maySet.reduce(set, start)) ?? start;
    return surelySets ? set(state, surelySets) : state;
  }

  private open(target: Arg, access: PathUse["access"], at: PartInContext): void {
    if (access !== "read") this.expander.noteWrite(target.text);
    this.add({ kind: "file", use: { arg: target, text: target.text, access }, ...actionAt(at) });
  }

  /** Returns the standard input that the redirections leave. */
  private redirect(
    redirections: Redirection[],
    cwd: string | undefined,
    state: WalkState,
    scope: WalkScope,
  ): StandardInput {
    let { input } = scope;
    for (const { kind, part, word, descriptor } of redirections) {
      const targets = this.expand([word], cwd, state);
      const [{ text, unknown, approximation } = literal("")] = targets;
      if (kind === "text") {
        if (descriptor === 0) input = unknown ? { kind: "unknown", likely: approximation } : { kind: "text", text };
        continue;
      }
      if (descriptor === 0) input = text === "/dev/null" && !unknown ? { kind: "none" } : { kind: "unknown" };
      const at = { part, cwd, scope };
      const namesDescriptor = kind === "copy" && !unknown && /^(\d+-?|-)$/.test(text);
      if (!namesDescriptor) {
        for (const target of targets) this.open(target, kind === "copy" ? "overwrite" : kind, at);
      } else if ((descriptor === 1 || descriptor === 2) && !/^[12]?-?$/.test(text)) {
        this.addUnclear("unlisted", `writes to descriptor ${shorten(text)}, which may be any file`, at);
      }
    }
    return input;
  }

  private command(node: SimpleCommand, cwd: string | undefined, before: WalkState, outer: WalkScope): EndStates {
    const { part } = node;
    const start = this.substitute(node.words, before, outer);
    const args = this.expand(node.words, cwd, start);
    if (node.assignments.length > MAX_ASSIGNMENTS) throw new TooComplex("sets too many variables");
    let state = start;
    let { variables } = outer;
    for (const { name, value: word } of node.assignments) {
      state = this.substitute([word], state, outer);
      const [value = literal("")] = this.expand([word], cwd, state);
      if (args.length) {
        variables = [...variables, { name, value }];
        state = assign(state, name);
      } else state = setVariable({ name, value, holds: valueOf(value) }, state, { part, cwd, scope: outer }, this);
    }
    // Whether a redirection sees the command's own assignments depends on the kind of command.
    const either = join(start, state) ?? state;
    const redirecting = this.substitute(wordsOf(node.redirections), either, outer);
    if (redirecting !== either) state = redirecting;
    const input = this.redirect(node.redirections, cwd, redirecting, outer);
    const substitutes = node.words.some(({ pieces }) => pieces.some((piece) => "runs" in piece));
    const own = { ...outer, input, variables };
    const scope = substitutes && input === outer.input ? withSharedInput(own) : own;
    let ends = runInvocation({ part, args, wrappers: [], cwd, state, scope, finds: "all" }, this);
    // A variable that was set for one command gets its earlier value back, whatever that command did to it.
    for (const { name } of args.length ? node.assignments : []) ends = mapEnds(ends, (end) => assign(end, name));

    const prints = /^(echo|printf)$/.test(args[0]?.text ?? "");
    const words = prints ? args.slice(1).filter(({ text }) => !/^(-[neE]+|%s(\\n)?)$/.test(text)) : undefined;
    this.printed =
      words?.map(({ text, approximation }) => (approximation ?? text).replaceAll("\\n", "\n")).join(" ") ??
      likelyText(input);
    // `IFS= read` changes how words are split for that command alone.
    if (args[0]?.text === "read" && ends.ok && state.expansionChanged !== start.expansionChanged)
      return okOrFailed({ ...ends.ok, expansionChanged: false });
    const mayNotOpen = node.redirections.some(
      ({ kind, word }) => kind !== "text" && kind !== "copy" && word.source !== "/dev/null",
    );
    return mayNotOpen ? joinEnds(ends, { failed: state }) : ends;
  }

  private pipeline({ stages }: NodeOf<"pipeline">, state: WalkState, scope: WalkScope): EndStates {
    let last: EndStates = {};
    for (const [i, stage] of stages.entries()) {
      last = this.walk(stage, state, i === 0 ? scope : { ...scope, input: { kind: "unknown", likely: this.printed } });
    }
    return okOrFailed(state.options.has("lastpipe") ? join(state, anyEnd(last)) : state);
  }

  /** One round of a loop, with the states in which it may be left early. */
  private round(start: WalkState, body: (start: WalkState) => WalkState | undefined): WalkState | undefined {
    const earlier = this.jumps.length;
    const end = body(start);
    // One is kept for the loops around this one, which `break 2` leaves too.
    const jumped = this.jumps.splice(earlier).reduce<WalkState | undefined>(join, undefined);
    if (jumped) this.jumps.push(jumped);
    return join(end, jumped);
  }

  /** Repeats a body until a round shows nothing new. A round can only lose knowledge, so few are needed. */
  private repeat(start: WalkState, body: (start: WalkState) => WalkState | undefined): EndStates {
    for (let state = start; ;) {
      const next = join(state, this.round(state, body)) ?? state;
      if (next === state) return okOrFailed(state);
      state = next;
    }
  }

  private loop({ name, words, body }: NodeOf<"for">, start: WalkState, at: PartInContext): EndStates {
    const { cwd, scope } = at;
    const expanding = this.substitute(words, start, scope);
    const values = this.expand(words, cwd, expanding);
    for (const folder of new Set(values.flatMap(globFolder))) this.open(literal(folder), "read", at);
    const value: Arg = { text: "", source: `$${name}`, unknown: "word" };
    let state = setVariable({ name, value }, expanding, at, this);
    // No later command counts on a loop's variable.
    state = { ...state, changes: expanding.changes };
    const keepsValue = !this.variablesWithAttributes.has(name);
    const run = (from: WalkState): WalkState | undefined => anyEnd(this.walk(body, from, scope));
    let left: WalkState | undefined;
    for (const each of values.length ? values : [value]) {
      const earlier = this.jumps.length;
      if (each.unknown || !keepsValue || this.steps > MAX_UNROLLED_STEPS || this.expander.isHalfSpent) {
        const areNumbers = values.every(({ text, unknown }) => (unknown ? unknown === "number" : isNumber(text)));
        const holds = keepsValue && areNumbers ? SOME_NUMBER : ANY_VALUE;
        return okOrFailed(join(left, this.repeat(state, (from) => run(assign(from, name, holds))).ok));
      }
      state = this.round(assign(state, name, { kind: "text", text: each.text }), run) ?? state;
      if (this.jumps.length > earlier) left = join(left, state);
    }
    return okOrFailed(join(state, left));
  }

  private define(node: NodeOf<"function">, state: WalkState, scope: WalkScope): EndStates {
    const { name, part, body } = node;
    if (state.functions.size >= MAX_FUNCTIONS) throw new TooComplex("defines too many functions");
    const functions = new Map([...state.functions, [name, body]]);
    if (isForkBomb(name, functions)) this.forkBombs.push(part);
    this.addUnclear("unlisted", `defines the function ${shorten(name)}`, { part, cwd: state.folders[0], scope });
    // A later line may call it, with other values in the variables.
    this.walk(body, { ...forgetVariables(state), inFunction: true }, scope);
    return okOrFailed({ ...withChange(state, `the function ${shorten(name)}`), functions });
  }
}
