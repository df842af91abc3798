// One command with its words expanded: what it is, and which other commands it runs.
import { foldCase } from "../../files/path-names";
import { writtenName, type CommandAction } from "../action";
import { baseName, enter, isFlag, names, shorten, type Arg } from "../arg";
import { under } from "../path-resolver";
import { findRepository } from "../programs/git";
import { changesFiles, emptyUsage, NOT_A_READ, type ProgramUsage } from "../programs/program";
import { isShell, readsAsBash, readShellCall, scriptFrom, type ShellCall } from "../programs/shells";
import { usageOf } from "../programs/usage";
import { unwrap, type Wrapped } from "../programs/wrappers";
import { isHarmlessVariable } from "../known-paths";
import { parseLine } from "../syntax/parse";
import { TooComplex, type SyntaxNode } from "../syntax/tree";
import { BUILTINS, evaluates, STATEFUL_BUILTINS, STATELESS_BUILTINS } from "./builtins";
import { anyEnd, forgetVariables, join, joinEnds, okOrFailed, withChange } from "./state";
import type { EndStates, WalkState } from "./state";
import { likelyText, type Invocation, type Walker, type WalkScope } from "./walker";

const MAX_DEPTH = 16;
const SYSTEM_FOLDERS = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
/** In a script that a shell reads from its input, these can eat the start of the next line and leave another command. */
const PARTIAL_INPUT_READERS = names("read mapfile readarray head dd od xxd hexdump sed grep awk cmp");
/** Builtins that change the session when they have an operand, in ways that the walk does not follow. */
const SESSION_SETTERS = names("source . alias unalias umask ulimit trap");

export function runInvocation(call: Invocation, walker: Walker): EndStates {
  const [program] = call.args;
  const { state, scope } = call;
  if (!program) return okOrFailed(state);
  if (scope.depth > MAX_DEPTH) throw new TooComplex("is nested too deeply");
  if (program.unknown || program.found) return runUnknown(program, call, walker);

  const name = foldCase(baseName(program.text));
  const builtin =
    call.finds !== "programs" && (STATELESS_BUILTINS.has(program.text) || STATEFUL_BUILTINS.has(program.text));
  if (builtin && !STATELESS_BUILTINS.has(name)) walker.changesShell = true;
  const body = call.finds === "all" ? state.functions.get(program.text) : undefined;
  const isFunction = Boolean(body) || (call.finds === "all" && walker.shell.functions.has(program.text));
  const command: CommandAction = {
    kind: "command",
    part: call.part,
    cwd: call.cwd,
    refusalsOnly: scope.refusalsOnly,
    name,
    args: call.args,
    wrappers: call.wrappers,
    variables:
      builtin && name === "read" ? scope.variables.filter((variable) => variable.name !== "IFS") : scope.variables,
    usage: emptyUsage(),
    transparent: false,
    hasInput: scope.input.kind !== "none",
  };
  walker.add(command);

  let ends = runProgram(command, builtin, call, walker);
  const { usage } = command;
  if (
    scope.input.kind === "script" &&
    PARTIAL_INPUT_READERS.has(name) &&
    !usage.paths.some(({ text }) => !/^(-$|\/dev\/)/.test(text))
  ) {
    walker.unclear("unknown", "reads from the script that the shell is running", call);
  }
  // On macOS `LS` is ls, and was judged as ls above. Elsewhere it is some other program.
  if (name !== writtenName(command)) [usage.whyNotRead, command.transparent] = [usage.whyNotRead ?? NOT_A_READ, false];
  if (isFunction || (!builtin && (!usage.whyNotRead || command.transparent))) {
    const whyNotRead = isFunction
      ? "is a function or alias of this session"
      : whyNotTheKnownProgram(program.text, command, walker);
    if (whyNotRead) [usage.whyNotRead, command.transparent] = [whyNotRead, false];
  }
  if (isFunction) {
    walker.changesShell = true;
    const isSessions = walker.shell.functions.has(program.text);
    ends = joinEnds(ends, okOrFailed(isSessions ? afterUnseenCode(state, program.text) : state));
  }
  return body ? joinEnds(ends, okOrFailed(callFunction(program.text, body, call, walker))) : ends;
}

/** Walks the body of a function that the line has defined. Returns the state in which it returns. */
function callFunction(
  name: string,
  body: SyntaxNode,
  { part, state, scope }: Invocation,
  walker: Walker,
): WalkState | undefined {
  const recursion: SyntaxNode = { kind: "evaluation", part, why: "is a function that calls itself" };
  const start = { ...state, functions: new Map(state.functions).set(name, recursion), inFunction: true };
  const earlier = walker.jumps.length;
  const end = anyEnd(walker.walk(body, start, nestedScope(scope)));
  const returned = walker.jumps.slice(earlier).reduce(join, end);
  return (
    returned && { ...returned, functions: new Map(returned.functions).set(name, body), inFunction: state.inFunction }
  );
}

/** The state after `name` has run code in this shell that the line does not show. */
function afterUnseenCode(state: WalkState, name: string): WalkState {
  return withChange(forgetVariables(state), `what ${shorten(name)} sets`);
}

function nestedScope(scope: WalkScope, more: Partial<WalkScope> = {}): WalkScope {
  return { ...scope, depth: scope.depth + 1, ...more };
}

function runUnknown(program: Arg, call: Invocation, walker: Walker): EndStates {
  walker.changesShell = true;
  walker.unclear("unknown", `runs ${shorten(program.source)}, which cannot be known beforehand`, call);
  // `"$dir"/curl` is curl, wherever it is.
  const [, name] = /\/([\w.-]+)$/.exec(program.approximation ?? "") ?? [];
  const rest = call.args.slice(1);
  if (name)
    runInvocation(
      {
        ...call,
        args: [{ text: `/${name}`, source: program.source }, ...rest],
        scope: nestedScope(call.scope, { refusalsOnly: true }),
      },
      walker,
    );
  return okOrFailed(forgetVariables(call.state));
}

function runProgram(command: CommandAction, builtin: boolean, call: Invocation, walker: Walker): EndStates {
  const { name } = command;
  const args = call.args.slice(1);
  const handler = builtin || name === "printf" ? BUILTINS.get(name) : undefined;
  if (handler) return handler(call, command.usage, walker);
  if (builtin && name === "eval") {
    command.transparent = true;
    return runLine(args[0]?.text === "--" ? args.slice(1) : args, call.state, call, walker);
  }

  const wrapped = unwrap(name, args);
  command.usage = wrapped?.role === "plain" ? wrapped.usage : usageOf(name, args);
  const { usage } = command;
  if (wrapped) return runWrapped(wrapped, command, call, walker);
  if (isShell(name)) runShell(readShellCall(args), command, call, walker);
  if (builtin) {
    const [first] = args[0]?.text === "--" ? args.slice(1) : args;
    if ((name === "source" || name === ".") && first)
      runShell({ from: scriptFrom(first), plain: false }, command, call, walker);
    // A trap's line runs later, when the variables may have other values.
    if (name === "trap" && first && args.length > 1 && !/^-[lp]?$/.test(first.text))
      runLine([first], forgetVariables(call.state), call, walker);
  }
  if (usage.whyRunsUnknown) {
    walker.unclear("unknown", usage.whyRunsUnknown, call);
    if (builtin) for (const arg of args) if (/\$\(|`/.test(arg.text)) evaluates(arg, call, walker);
  }
  for (const { args: words, elsewhere } of usage.runs ?? []) {
    const inner = { args: words, wrappers: [], cwd: elsewhere ? undefined : call.cwd, scope: nestedScope(call.scope) };
    runInvocation({ ...call, ...inner, finds: "programs" }, walker);
  }
  if (/^(rm|rmdir|mv|chmod)$/.test(name)) walker.diskChanged = true;
  for (const { text } of usage.paths.filter(changesFiles)) walker.expander.noteWrite(text);
  const setsAnyVariable = builtin && /^(source|\.|trap|fc|compgen|enable|wait)$/.test(name) && usage.whyNotRead;
  const state = setsAnyVariable ? forgetVariables(call.state) : call.state;
  const setsSession = builtin && SESSION_SETTERS.has(name) && args.some(({ text }) => !isFlag(text));
  return okOrFailed(setsSession ? withChange(state, `what ${name === "." ? "source" : name} sets`) : state);
}

function runWrapped(wrapped: Wrapped, command: CommandAction, call: Invocation, walker: Walker): EndStates {
  const { role, usage, assignments } = wrapped;
  const runs = wrapped.command.length > 0;
  command.transparent = role === "plain" && runs && !usage.whyNotRead && !usage.paths.length;
  if (wrapped.uncertain && role !== "launcher")
    walker.unclear("unknown", "runs a command that cannot be told from its flags", call);

  const variables = assignments.map((arg) => {
    const name = arg.text.slice(0, arg.text.indexOf("="));
    return { name, value: { ...arg, text: arg.text.slice(name.length + 1) } };
  });
  const refusalsOnly = call.scope.refusalsOnly || role === "launcher";
  const scope = nestedScope(call.scope, { refusalsOnly, variables: [...call.scope.variables, ...variables] });
  const cwd = usage.folders.slice(-1).reduce(enter, call.cwd);
  const state = cwd === call.cwd ? call.state : { ...call.state, folders: [cwd] };
  if (wrapped.line.length) runLine(wrapped.line, childState(state), { ...call, cwd, scope }, walker);

  const sameShell = call.finds !== "programs" && /^(command|builtin)$/.test(call.args[0]?.text ?? "");
  const wrappers = [
    ...call.wrappers,
    ...call.args.slice(
      0,
      Math.max(
        1,
        call.args.findIndex((arg) => arg === wrapped.command[0]),
      ),
    ),
  ];
  const inner: Invocation = {
    ...call,
    args: wrapped.command,
    wrappers,
    cwd,
    state,
    scope,
    finds: sameShell ? "builtins" : "programs",
  };
  const ends = runInvocation(inner, walker);
  return sameShell ? ends : okOrFailed(call.state);
}

function runShell({ from, plain }: ShellCall, command: CommandAction, call: Invocation, walker: Walker): void {
  const { input, variables } = call.scope;
  const state = childState(call.state);
  const text = from.kind === "line" ? from.line.text : from.kind === "input" ? likelyText(input) : undefined;
  if (from.kind === "line") runLine([from.line], state, call, walker);
  else if (from.kind === "input" && text !== undefined) {
    const scope = nestedScope(call.scope, {
      input: { kind: "script" },
      refusalsOnly: call.scope.refusalsOnly || input.kind !== "text",
    });
    walker.walk(parseLine(text, call.part), state, scope);
  }
  if (from.kind === "unknown" || (from.kind === "input" && input.kind !== "text" && input.kind !== "none")) {
    walker.unclear("unknown", "runs commands that cannot be known beforehand", call);
  }
  if (text === undefined) return;
  // The line is judged itself, so it is no path.
  if (from.kind === "line") command.usage.paths = command.usage.paths.filter(({ arg }) => arg !== from.line);
  command.transparent =
    plain && readsAsBash(command.name, text) && variables.every(({ name }) => isHarmlessVariable(name));
}

/** A new shell has none of the options of this one, and only some of its variables. */
function childState(state: WalkState): WalkState {
  return {
    ...state,
    variables: state.variables.forgotten(["HOME", "CDPATH"]),
    inFunction: false,
    options: new Set(),
    stack: [],
  };
}

/** Walks words that are joined and read as a line. One with an unknown part is still searched for what is refused. */
function runLine(words: Arg[], state: WalkState, call: Invocation, walker: Walker): EndStates {
  const known = words.every(({ unknown, found }) => !unknown && !found);
  if (!known) walker.unclear("unknown", "runs commands that cannot be known beforehand", call);
  const line = words.map(({ text, approximation }) => approximation ?? text).join(" ");
  const scope = nestedScope(call.scope, { refusalsOnly: call.scope.refusalsOnly || !known });
  const ends = walker.walk(parseLine(line, call.part), { ...state, folders: [call.cwd] }, scope);
  return known ? ends : joinEnds(ends, okOrFailed(afterUnseenCode(state, "eval")));
}

/** Why the program may not be the one that the tables describe. */
function whyNotTheKnownProgram(
  program: string,
  { name, cwd, usage }: CommandAction,
  { resolver, shell }: Walker,
): ProgramUsage["whyNotRead"] {
  const path = shell.variables.get("PATH")?.split(":") ?? SYSTEM_FOLDERS;
  const from = cwd ?? shell.cwd;
  const candidates = program.includes("/")
    ? [program]
    : path.map((folder) => `${folder.replace(/^~(?=\/|$)/, resolver.home ?? "~") || "."}/${name}`);
  for (const candidate of candidates) {
    const file = under(from, candidate);
    const kind = resolver.kind(file);
    if (!program.includes("/") && kind !== "program" && kind !== "link") continue;
    const folder = file.slice(0, -name.length - 1);
    if (resolver.inWorkspace(resolver.resolve(file)) || resolver.inWorkspace(resolver.resolve(folder)))
      return "is a program in the workspace";
    if (program.includes("/") && ![...SYSTEM_FOLDERS, ...path].includes(folder))
      return "is a program from outside PATH";
    if (resolver.kind(resolver.resolve(file)) === "program") break;
  }
  const repository = name === "git" ? usage.folders.reduce(enter, cwd) : undefined;
  if (repository && findRepository(repository, resolver)?.bare)
    return "runs in a bare repository, whose config can run programs";
  return undefined;
}
