// Follows a line as bash would run it, through every branch, and lists what it may do.
import type { Action, Obstacle } from "../action";
import { type Arg, brief, globFolder, literal } from "../arg";
import type { ShellView } from "../context";
import type { Places } from "../places";
import { type Node, type Part, type Redirection, type SimpleCommand, TooComplex, type Word } from "../syntax/tree";
import { setVariable } from "./builtins";
import { runCall } from "./call";
import { Expander } from "./expand";
import { isForkBomb } from "./fork-bomb";
import { type Call, guessAt, type Input, type Scene, type Scope, shared } from "./scene";
import { assign, either, join, joinOutcomes, type Outcome, type State, whatever } from "./state";

const MAX_STEPS = 20_000;
/** Once this many steps are taken, a loop is no longer followed once for each of its words. */
const MAX_UNROLLED_STEPS = 10_000;
const MAX_FUNCTIONS = 100;
const MAX_ASSIGNMENTS = 1000;
/** A loop's variable of such a name does not keep the value that the loop gives it. */
const SET_BY_BASH = /^(_|REPLY|MAPFILE|PIPESTATUS|FUNCNAME|GROUPS|E?UID|PPID|EPOCH\w+)$/;

type Of<Kind> = Extract<Node, { kind: Kind }>;

export class Walk implements Scene {
  readonly actions: Action[] = [];
  readonly forkBombs: Part[] = [];
  readonly jumps: State[] = [];
  readonly expander: Expander;
  changesShell = false;
  diskChanged = false;
  private steps = 0;
  /** What the last command probably printed, for a shell at the other end of a pipe. */
  private printed: string | undefined;

  constructor(
    readonly shell: ShellView,
    readonly places: Places,
  ) {
    this.expander = new Expander(places);
  }

  add(action: Action): void {
    if (this.actions.push(action) > MAX_STEPS) throw new TooComplex("has too many commands");
  }

  obstacle(kind: Obstacle["kind"], why: string, { part, cwd, scope }: Pick<Call, "part" | "cwd" | "scope">): void {
    this.changesShell = true;
    this.add({ kind, why, part, cwd, refusalsOnly: scope.refusalsOnly });
  }

  walk(node: Node, state: State, outer: Scope): Outcome {
    if (++this.steps > MAX_STEPS) throw new TooComplex("has too many commands");
    if (node.kind === "command") return this.inEachFolder(state, (cwd, here) => this.command(node, cwd, here, outer));
    const scope = shared(outer);
    /** Code that cannot be reached is judged all the same, but leaves no state behind. */
    const from = (start: State | undefined, next: Node): Outcome => {
      const outcome = this.walk(next, start ?? state, scope);
      return start ? outcome : {};
    };
    switch (node.kind) {
      case "sequence":
        return node.items.reduce((before, item) => from(whatever(before), item), either(state));
      case "chain":
        return node.rest.reduce(
          (before, { after, node: next }) => joinOutcomes({ ...before, [after]: undefined }, from(before[after], next)),
          from(state, node.first),
        );
      case "not": {
        const { ok, failed } = from(state, node.body);
        return { ok: failed, failed: ok };
      }
      case "subshell":
        if (node.background) this.changesShell = true;
        from(state, node.body);
        return either(state);
      case "pipeline":
        return this.pipeline(node, state, scope);
      case "redirected":
        return this.inEachFolder(state, (cwd, here) => {
          const input = this.redirect(node.redirections, cwd, here, scope);
          return joinOutcomes(this.walk(node.body, here, { ...scope, input }), { failed: here });
        });
      case "if": {
        let [untaken, taken]: [State | undefined, Outcome] = [state, {}];
        for (const { test, body } of node.branches) {
          const tested = from(untaken, test);
          [untaken, taken] = [tested.failed, joinOutcomes(taken, from(tested.ok, body))];
        }
        return joinOutcomes(taken, from(untaken, node.otherwise));
      }
      case "case":
        for (const word of node.words) this.substitute(word, state, scope);
        // An arm can fall through to the next.
        return either(
          node.bodies.reduce<State | undefined>((before, body) => join(before, whatever(from(before, body))), state),
        );
      case "while":
        return this.repeat(state, (start) => {
          const tested = from(start, node.test);
          return join(tested.failed, whatever(from(tested.ok, node.body)));
        });
      case "for":
        return this.inEachFolder(state, (cwd, here) => this.loop(node, cwd, here, scope));
      case "function":
        return this.define(node, state, scope);
      case "words":
        if (node.part.text.includes("=~")) this.changesShell = true;
        return this.inEachFolder(state, (cwd, here) => {
          for (const word of node.texts) this.substitute(word, here, scope);
          for (const target of this.expand(node.files, cwd, here, scope))
            this.open(target, false, node.part, cwd, scope);
          return either(here);
        });
      case "unknown":
      case "syntax":
        for (const cwd of state.folders) this.obstacle(node.kind, node.why, { part: node.part, cwd, scope });
        return either(state);
    }
  }

  private inEachFolder(state: State, visit: (cwd: string | undefined, here: State) => Outcome): Outcome {
    if (state.folders.length === 1) return visit(state.folders[0], state);
    return state.folders.map((cwd) => visit(cwd, { ...state, folders: [cwd] })).reduce(joinOutcomes);
  }

  private substitute(word: Word, state: State, scope: Scope): void {
    for (const piece of word.pieces) {
      if (piece.kind === "pipe") this.changesShell = true;
      if (!("runs" in piece)) continue;
      const input: Input = piece.kind === "pipe" ? { kind: "unknown" } : scope.input;
      for (const node of piece.runs) this.walk(node, state, shared({ ...scope, input }));
    }
  }

  private expand(words: Word[], cwd: string | undefined, state: State, scope: Scope): Arg[] {
    for (const word of words) this.substitute(word, state, scope);
    return words.flatMap((word) => this.expander.expand(word, state, cwd));
  }

  private open(target: Arg, writes: boolean, part: Part, cwd: string | undefined, { refusalsOnly }: Scope): void {
    if (writes && /(^|\/)-[^/]+$/.test(target.text)) this.expander.flagNamed = true;
    this.add({ kind: "file", part, cwd, refusalsOnly, target, writes });
  }

  /** Returns the standard input that the redirections leave. */
  private redirect(redirections: Redirection[], cwd: string | undefined, state: State, scope: Scope): Input {
    let { input } = scope;
    for (const redirection of redirections) {
      const { descriptor } = redirection;
      const targets = this.expand(
        [redirection.kind === "text" ? redirection.text : redirection.target],
        cwd,
        state,
        scope,
      );
      const [first = literal("")] = targets;
      if (redirection.kind === "text") {
        if (descriptor === 0)
          input = first.unknown ? { kind: "unknown", guess: first.sketch } : { kind: "text", text: first.text };
        continue;
      }
      const { part } = redirection;
      if (descriptor === 0)
        input = first.text === "/dev/null" && !first.unknown ? { kind: "none" } : { kind: "unknown" };
      if (redirection.kind === "copy" && !first.unknown && /^(\d+-?|-)$/.test(first.text)) {
        if ((descriptor === 1 || descriptor === 2) && !/^[12]?-?$/.test(first.text)) {
          this.obstacle("unlisted", `writes to descriptor ${brief(first.text)}, which may be any file`, {
            part,
            cwd,
            scope,
          });
        }
      } else
        for (const target of targets)
          this.open(target, redirection.kind === "copy" || redirection.writes, part, cwd, scope);
    }
    return input;
  }

  private command(node: SimpleCommand, cwd: string | undefined, start: State, outer: Scope): Outcome {
    const { part } = node;
    const args = this.expand(node.words, cwd, start, outer);
    if (node.assignments.length > MAX_ASSIGNMENTS) throw new TooComplex("sets too many variables");
    let state = start;
    let { variables } = outer;
    for (const { name, value: word } of node.assignments) {
      const [value = literal("")] = this.expand([word], cwd, state, outer);
      if (args.length) variables = [...variables, { name, value }];
      state = args.length
        ? assign(state, name)
        : setVariable({ name, value }, false, { part, cwd, state, scope: outer }, this);
    }
    const input = this.redirect(node.redirections, cwd, args.length ? start : state, outer);
    const substitutes = node.words.some(({ pieces }) => pieces.some((piece) => "runs" in piece));
    const own = { ...outer, input, variables };
    const scope = substitutes && input === outer.input ? shared(own) : own;
    const outcome = runCall({ part, args, wrappers: [], cwd, state, scope, finds: "all" }, this);

    const prints = /^(echo|printf)$/.test(args[0]?.text ?? "");
    const words = prints ? args.slice(1).filter(({ text }) => !/^(-[neE]+|%s(\\n)?)$/.test(text)) : undefined;
    this.printed =
      words?.map(({ text, sketch }) => (sketch ?? text).replaceAll("\\n", "\n")).join(" ") ?? guessAt(input);
    // `IFS= read` upsets nothing after it.
    if (args[0]?.text === "read" && outcome.ok && state.upset !== start.upset)
      return either({ ...outcome.ok, upset: false });
    const mayNotOpen = node.redirections.some((one) => one.kind === "file" && one.target.source !== "/dev/null");
    return mayNotOpen ? joinOutcomes(outcome, { failed: state }) : outcome;
  }

  private pipeline({ stages }: Of<"pipeline">, state: State, scope: Scope): Outcome {
    let last: Outcome = {};
    for (const [i, stage] of stages.entries()) {
      last = this.walk(stage, state, i === 0 ? scope : { ...scope, input: { kind: "unknown", guess: this.printed } });
    }
    return either(state.options.has("lastpipe") ? join(state, whatever(last)) : state);
  }

  /** One round of a loop, with the states in which it may be left early. */
  private round(start: State, body: (start: State) => State | undefined): State | undefined {
    const earlier = this.jumps.length;
    const end = body(start);
    // One is kept for the loops around this one, which `break 2` leaves too.
    const jumped = this.jumps.splice(earlier).reduce<State | undefined>(join, undefined);
    if (jumped) this.jumps.push(jumped);
    return join(end, jumped);
  }

  /** Repeats a body until a round shows nothing new. Each round can only forget, so that comes soon. */
  private repeat(start: State, body: (start: State) => State | undefined): Outcome {
    for (let state = start; ;) {
      const next = join(state, this.round(state, body)) ?? state;
      if (next === state) return either(state);
      state = next;
    }
  }

  private loop({ part, name, words, body }: Of<"for">, cwd: string | undefined, start: State, scope: Scope): Outcome {
    const values = this.expand(words, cwd, start, scope);
    for (const folder of new Set(values.flatMap(globFolder))) this.open(literal(folder), false, part, cwd, scope);
    const value: Arg = { text: "", source: `$${name}`, unknown: "word" };
    let state = setVariable({ name, value }, false, { part, cwd, state: start, scope }, this);
    const run = (from: State): State | undefined => whatever(this.walk(body, from, scope));
    let left: State | undefined;
    for (const each of values.length ? values : [value]) {
      const earlier = this.jumps.length;
      if (each.unknown || SET_BY_BASH.test(name) || this.steps > MAX_UNROLLED_STEPS) {
        return either(join(left, this.repeat(state, (from) => run(assign(from, name))).ok));
      }
      state = this.round(assign(state, name, each), run) ?? state;
      if (this.jumps.length > earlier) left = join(left, state);
    }
    return either(join(state, left));
  }

  private define(node: Of<"function">, state: State, scope: Scope): Outcome {
    const { name, part, body } = node;
    if (state.functions.size >= MAX_FUNCTIONS) throw new TooComplex("defines too many functions");
    const functions = new Map([...state.functions, [name, body]]);
    if (isForkBomb(name, functions)) this.forkBombs.push(part);
    this.obstacle("unlisted", `defines the function ${brief(name)}`, { part, cwd: state.folders[0], scope });
    this.walk(body, state, scope);
    return either({ ...state, functions });
  }
}
