// One command with its words expanded: what it is, and which other commands it runs.
import { foldCase } from "../../files/path-names";
import { commandAction, folderOf, writtenName, type CommandAction } from "../action";
import { baseName, enter, isFlag, names, shorten, type Arg } from "../arg";
import { under } from "../path-resolver";
import { findRepository } from "../programs/git";
import { changesFiles, NOT_A_READ } from "../programs/program";
import { isShell, readsAsBash, readShellCall, scriptFrom, type ShellCall } from "../programs/shells";
import { usageOf } from "../programs/usage";
import { unwrap, type Wrapped } from "../programs/wrappers";
import { isHarmlessVariable } from "../known-paths";
import { parseLine } from "../syntax/parse";
import { TooComplex, type SyntaxNode } from "../syntax/tree";
import { BUILTINS, evaluate, STATEFUL_BUILTINS, STATELESS_BUILTINS } from "./builtins";
import { anyEnd, forgetVariables, join, joinEnds, okOrFailed, withChange } from "./state";
import type { EndStates, WalkState } from "./state";
import { actionAt, likelyText, type Invocation, type Walker, type WalkScope } from "./walker";

const MAX_DEPTH = 16;
const SYSTEM_FOLDERS = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
/** In a script that a shell reads from its input, these can eat the start of the next line and leave another command. */
const PARTIAL_INPUT_READERS = names("read mapfile readarray head dd od xxd hexdump sed grep awk cmp");
/** Builtins that change the session when they have an operand, in ways that the walk does not follow. */
const SESSION_SETTERS = names("source . alias unalias umask ulimit trap");

export function runInvocation(call: Invocation, walker: Walker): EndStates {
  const { args, wrappers, state, scope } = call;
  const [program] = args;
  if (!program) return okOrFailed(state);
  if (scope.depth > MAX_DEPTH) throw new TooComplex("is nested too deeply");
  if (program.unknown || program.found) return runUnknown(program, call, walker);

  const name = foldCase(baseName(program.text));
  const builtin =
    call.finds !== "programs" && (STATELESS_BUILTINS.has(program.text) || STATEFUL_BUILTINS.has(program.text));
  if (builtin && !STATELESS_BUILTINS.has(name)) walker.changesShell = true;
  const body = call.finds === "all" ? state.functions.get(program.text) : undefined;
  const isSessions = call.finds === "all" && walker.shell.functions.has(program.text);
  const variables = builtin && name === "read" ? scope.variables.filter((set) => set.name !== "IFS") : scope.variables;
  const hasInput = scope.input.kind !== "none";
  const command = commandAction(actionAt(call), { name, args, wrappers, variables, hasInput });
  walker.add(command);

  let ends = runProgram(command, builtin, call, walker);
  const { usage } = command;
  const readsInput = PARTIAL_INPUT_READERS.has(name) && usage.paths.every(({ text }) => /^(-$|\/dev\/)/.test(text));
  if (scope.input.kind === "script" && readsInput)
    walker.addUnclear("unknown", "reads from the script that the shell is running", call);
  // On macOS `LS` is ls, and was judged as ls above. Elsewhere it is some other program.
  if (name !== writtenName(command)) markAsOtherProgram(command, usage.whyNotRead ?? NOT_A_READ);
  if (body || isSessions) {
    markAsOtherProgram(command, "is a function or alias of this session");
    walker.changesShell = true;
    ends = joinEnds(ends, okOrFailed(isSessions ? afterUnseenCode(state, program.text) : state));
  } else if (!builtin && (!usage.whyNotRead || command.transparent)) {
    const why = whyNotTheKnownProgram(program.text, command, walker);
    if (why) markAsOtherProgram(command, why);
  }
  return body ? joinEnds(ends, okOrFailed(callFunction(program.text, body, call, walker))) : ends;
}

/** What may not be the program that the tables describe is neither a read nor a plain wrapper. */
function markAsOtherProgram(command: CommandAction, why: string): void {
  command.usage.whyNotRead = why;
  command.transparent = false;
}

/** Walks the body of a function that the line has defined. Returns the state in which it returns. */
function callFunction(name: string, body: SyntaxNode, call: Invocation, walker: Walker): WalkState | undefined {
  const { part, state, scope } = call;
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

/** The scope of a command that another one runs. All within a scope that is `refusalsOnly` stays so. */
function nestedScope(scope: WalkScope, refusalsOnly = false): WalkScope {
  return { ...scope, depth: scope.depth + 1, refusalsOnly: scope.refusalsOnly || refusalsOnly };
}

function runUnknown(program: Arg, call: Invocation, walker: Walker): EndStates {
  walker.addUnclear("unknown", `runs ${shorten(program.source)}, which cannot be known beforehand`, call);
  // `"$dir"/curl` is curl, wherever it is.
  const [, name] = /\/([\w.-]+)$/.exec(program.approximation ?? "") ?? [];
  if (name) {
    const args = [{ text: `/${name}`, source: program.source }, ...call.args.slice(1)];
    runInvocation({ ...call, args, scope: nestedScope(call.scope, true) }, walker);
  }
  return okOrFailed(forgetVariables(call.state));
}

function runProgram(command: CommandAction, builtin: boolean, call: Invocation, walker: Walker): EndStates {
  const { name } = command;
  const args = call.args.slice(1);
  const handler = builtin || name === "printf" ? BUILTINS.get(name) : undefined;
  if (handler) return handler(call, command.usage, walker);
  const operands = args[0]?.text === "--" ? args.slice(1) : args;
  if (builtin && name === "eval") {
    command.transparent = true;
    return runLine(operands, call.state, call, walker);
  }

  const wrapped = unwrap(name, args);
  command.usage = wrapped?.role === "plain" ? wrapped.usage : usageOf(name, args);
  const { usage } = command;
  if (wrapped) return runWrapped(wrapped, command, call, walker);
  if (isShell(name)) runShell(readShellCall(args), command, call, walker);
  const [first] = builtin ? operands : [];
  if (first && (name === "source" || name === "."))
    runShell({ from: scriptFrom(first), plain: false }, command, call, walker);
  // A trap's line runs later, when the variables may have other values.
  if (first && name === "trap" && args.length > 1 && !/^-[lp]?$/.test(first.text))
    runLine([first], forgetVariables(call.state), call, walker);
  if (usage.whyRunsUnknown) {
    walker.addUnclear("unknown", usage.whyRunsUnknown, call);
    if (builtin) for (const arg of args) if (/\$\(|`/.test(arg.text)) evaluate(arg, call, walker);
  }
  for (const { args: words, elsewhere } of usage.runs) {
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
    walker.addUnclear("unknown", "runs a command that cannot be told from its flags", call);

  const variables = assignments.map((arg) => {
    const name = arg.text.slice(0, arg.text.indexOf("="));
    return { name, value: { ...arg, text: arg.text.slice(name.length + 1) } };
  });
  const scope = { ...nestedScope(call.scope, role === "launcher"), variables: [...call.scope.variables, ...variables] };
  const cwd = usage.folders.slice(-1).reduce(enter, call.cwd);
  const state = cwd === call.cwd ? call.state : { ...call.state, folders: [cwd] };
  if (wrapped.line.length) runLine(wrapped.line, childState(state), { ...call, cwd, scope }, walker);

  const sameShell = call.finds !== "programs" && /^(command|builtin)$/.test(call.args[0]?.text ?? "");
  const commandStart = call.args.findIndex((arg) => arg === wrapped.command[0]);
  const wrappers = [...call.wrappers, ...call.args.slice(0, Math.max(1, commandStart))];
  const finds = sameShell ? "builtins" : "programs";
  const ends = runInvocation({ ...call, args: wrapped.command, wrappers, cwd, state, scope, finds }, walker);
  return sameShell ? ends : okOrFailed(call.state);
}

function runShell({ from, plain }: ShellCall, command: CommandAction, call: Invocation, walker: Walker): void {
  const { input, variables } = call.scope;
  const state = childState(call.state);
  const text = from.kind === "line" ? from.line.text : from.kind === "input" ? likelyText(input) : undefined;
  if (from.kind === "line") runLine([from.line], state, call, walker);
  else if (from.kind === "input" && text !== undefined) {
    const scope: WalkScope = { ...nestedScope(call.scope, input.kind !== "text"), input: { kind: "script" } };
    walker.walk(parseLine(text, call.part), state, scope);
  }
  if (from.kind === "unknown" || (from.kind === "input" && input.kind !== "text" && input.kind !== "none")) {
    walker.addUnclear("unknown", "runs commands that cannot be known beforehand", call);
  }
  if (text === undefined) return;
  // The line is judged itself, so it is no path.
  if (from.kind === "line") command.usage.paths = command.usage.paths.filter(({ arg }) => arg !== from.line);
  command.transparent =
    plain && readsAsBash(command.name, text) && variables.every(({ name }) => isHarmlessVariable(name));
}

/** A new shell has none of the options of this one, and only some of its variables. */
function childState(state: WalkState): WalkState {
  const variables = state.variables.forgotten(["HOME", "CDPATH"]);
  return { ...state, variables, inFunction: false, options: new Set(), stack: [] };
}

/** Walks words that are joined and read as a line. One with an unknown part is still searched for what is refused. */
function runLine(words: Arg[], state: WalkState, call: Invocation, walker: Walker): EndStates {
  const known = words.every(({ unknown, found }) => !unknown && !found);
  if (!known) walker.addUnclear("unknown", "runs commands that cannot be known beforehand", call);
  const line = words.map(({ text, approximation }) => approximation ?? text).join(" ");
  const scope = nestedScope(call.scope, !known);
  const ends = walker.walk(parseLine(line, call.part), { ...state, folders: [call.cwd] }, scope);
  return known ? ends : joinEnds(ends, okOrFailed(afterUnseenCode(state, "eval")));
}

/** Why the program may not be the one that the tables describe. */
function whyNotTheKnownProgram(program: string, command: CommandAction, walker: Walker): string | undefined {
  const { name, cwd } = command;
  const { resolver, shell } = walker;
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
  const repository = name === "git" ? folderOf(command) : undefined;
  if (repository && findRepository(repository, resolver)?.bare)
    return "runs in a bare repository, whose config can run programs";
  return undefined;
}
