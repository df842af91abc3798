// One command with its words expanded: what it is, and which other commands it runs.
import type { Command } from "../action";
import { type Arg, baseName, brief, enter, names } from "../arg";
import { under } from "../places";
import { inBareRepository } from "../programs/git";
import { emptyUsage, type Usage } from "../programs/program";
import { isShell, readsAsBash, readShellCall, scriptFrom, type ShellCall } from "../programs/shells";
import { usageOf } from "../programs/usage";
import { unwrap, type Wrapped } from "../programs/wrappers";
import { isHarmlessVariable } from "../sensitive";
import { parseLine } from "../syntax/parse";
import { TooComplex } from "../syntax/tree";
import { BUILTINS, CHANGING, evaluates, INERT } from "./builtins";
import { type Call, guessAt, type Scene, type Scope } from "./scene";
import { either, join, joinOutcomes, type Outcome, type State, whatever } from "./state";

const MAX_DEPTH = 16;
const SYSTEM_FOLDERS = ["/bin", "/usr/bin", "/usr/local/bin", "/opt/homebrew/bin"];
/** In a script that a shell reads from its input, these can eat the start of the next line and leave another command. */
const NIBBLERS = names("read mapfile readarray head dd od xxd hexdump sed grep awk cmp");

export function runCall(call: Call, scene: Scene): Outcome {
  const [program] = call.args;
  const { state, scope } = call;
  if (!program) return either(state);
  if (scope.depth > MAX_DEPTH) throw new TooComplex("is nested too deeply");
  if (program.unknown || program.found) return runUnknown(program, call, scene);

  const name = baseName(program.text);
  const builtin = call.finds !== "programs" && (INERT.has(program.text) || CHANGING.has(program.text));
  if (builtin && !INERT.has(name)) scene.changesShell = true;
  const body = call.finds === "all" ? state.functions.get(program.text) : undefined;
  const isFunction = Boolean(body) || (call.finds === "all" && scene.shell.functions.has(program.text));
  const command: Command = {
    kind: "command",
    part: call.part,
    cwd: call.cwd,
    refusalsOnly: scope.refusalsOnly,
    name,
    args: call.args,
    wrappers: call.wrappers,
    variables: name === "read" ? scope.variables.filter((variable) => variable.name !== "IFS") : scope.variables,
    usage: emptyUsage(),
    transparent: false,
    fed: scope.input.kind !== "none",
  };
  scene.add(command);

  let outcome = runProgram(command, builtin, call, scene);
  const { usage } = command;
  if (
    scope.input.kind === "script" &&
    NIBBLERS.has(name) &&
    !usage.paths.some(({ text }) => !/^(-$|\/dev\/)/.test(text))
  ) {
    scene.obstacle("unknown", "reads from the script that the shell is running", call);
  }
  if (isFunction || (!builtin && (!usage.doubt || command.transparent))) {
    const doubt = isFunction ? "is a function or alias of this session" : impostor(program.text, command, scene);
    if (doubt) [usage.doubt, command.transparent] = [doubt, false];
  }
  if (isFunction) {
    scene.changesShell = true;
    outcome = joinOutcomes(outcome, either(state));
  }
  if (body) {
    // The body was judged once where it was defined. Within it, a call to itself adds nothing.
    const functions = new Map([...state.functions].filter(([other]) => other !== program.text));
    const earlier = scene.jumps.length;
    const end = whatever(scene.walk(body, { ...state, functions }, deeper(scope)));
    const ends = scene.jumps.slice(earlier).reduce(join, end);
    outcome = joinOutcomes(outcome, either(ends));
  }
  return outcome;
}

function deeper(scope: Scope, more: Partial<Scope> = {}): Scope {
  return { ...scope, depth: scope.depth + 1, ...more };
}

function runUnknown(program: Arg, call: Call, scene: Scene): Outcome {
  scene.changesShell = true;
  scene.obstacle("unknown", `runs ${brief(program.source)}, which cannot be known beforehand`, call);
  // `"$dir"/curl` is curl, wherever it is.
  const [, name] = /\/([\w.-]+)$/.exec(program.sketch ?? "") ?? [];
  const rest = call.args.slice(1);
  if (name)
    runCall(
      {
        ...call,
        args: [{ text: `/${name}`, source: program.source }, ...rest],
        scope: deeper(call.scope, { refusalsOnly: true }),
      },
      scene,
    );
  return either(call.state);
}

function runProgram(command: Command, builtin: boolean, call: Call, scene: Scene): Outcome {
  const { name } = command;
  const args = call.args.slice(1);
  const handler = builtin || name === "printf" ? BUILTINS.get(name) : undefined;
  if (handler) return handler(call, command.usage, scene);
  if (builtin && name === "eval") {
    command.transparent = true;
    return runLine(args[0]?.text === "--" ? args.slice(1) : args, call.state, call, scene);
  }

  const wrapped = unwrap(name, args);
  command.usage = wrapped?.role === "plain" ? wrapped.usage : usageOf(name, args);
  const { usage } = command;
  if (wrapped) return runWrapped(wrapped, command, call, scene);
  if (isShell(name)) runShell(readShellCall(args), command, call, scene);
  if (builtin) {
    const [first] = args[0]?.text === "--" ? args.slice(1) : args;
    if ((name === "source" || name === ".") && first)
      runShell({ from: scriptFrom(first), plain: false }, command, call, scene);
    // A trap's line runs later, wherever the shell is then.
    if (name === "trap" && first && args.length > 1 && !/^-[lp]?$/.test(first.text))
      runLine([first], call.state, call, scene);
  }
  if (usage.hidden) {
    scene.obstacle("unknown", usage.hidden, call);
    if (builtin) for (const arg of args) if (/\$\(|`/.test(arg.text)) evaluates(arg, call, scene);
  }
  for (const { args: words, elsewhere } of usage.runs ?? []) {
    const inner = { args: words, wrappers: [], cwd: elsewhere ? undefined : call.cwd, scope: deeper(call.scope) };
    runCall({ ...call, ...inner, finds: "programs" }, scene);
  }
  if (/^(rm|rmdir|mv|chmod)$/.test(name)) scene.diskChanged = true;
  if (usage.paths.some(({ access, text }) => access === "write" && /(^|\/)-[^/]+$/.test(text)))
    scene.expander.flagNamed = true;
  return either(call.state);
}

function runWrapped(wrapped: Wrapped, command: Command, call: Call, scene: Scene): Outcome {
  const { role, usage, assignments } = wrapped;
  const runs = wrapped.command.length > 0;
  command.transparent = role === "plain" && runs && !usage.doubt && !usage.paths.length;
  if (wrapped.uncertain && role !== "launcher")
    scene.obstacle("unknown", "runs a command that cannot be told from its flags", call);

  const variables = assignments.map((arg) => {
    const name = arg.text.slice(0, arg.text.indexOf("="));
    return { name, value: { ...arg, text: arg.text.slice(name.length + 1) } };
  });
  const refusalsOnly = call.scope.refusalsOnly || role === "launcher";
  const scope = deeper(call.scope, { refusalsOnly, variables: [...call.scope.variables, ...variables] });
  const cwd = usage.folders.slice(-1).reduce(enter, call.cwd);
  const state = cwd === call.cwd ? call.state : { ...call.state, folders: [cwd] };
  if (wrapped.line.length) runLine(wrapped.line, childState(state), { ...call, cwd, scope }, scene);

  const sameShell = call.finds !== "programs" && (command.name === "command" || command.name === "builtin");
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
  const inner: Call = {
    ...call,
    args: wrapped.command,
    wrappers,
    cwd,
    state,
    scope,
    finds: sameShell ? "builtins" : "programs",
  };
  const outcome = runCall(inner, scene);
  return sameShell ? outcome : either(call.state);
}

function runShell({ from, plain }: ShellCall, command: Command, call: Call, scene: Scene): void {
  const { input, variables } = call.scope;
  const state = childState(call.state);
  const text = from.kind === "line" ? from.line.text : from.kind === "input" ? guessAt(input) : undefined;
  if (from.kind === "line") runLine([from.line], state, call, scene);
  else if (from.kind === "input" && text !== undefined) {
    const scope = deeper(call.scope, {
      input: { kind: "script" },
      refusalsOnly: call.scope.refusalsOnly || input.kind !== "text",
    });
    scene.walk(parseLine(text, call.part), state, scope);
  }
  if (from.kind === "unknown" || (from.kind === "input" && input.kind !== "text" && input.kind !== "none")) {
    scene.obstacle("unknown", "runs commands that cannot be known beforehand", call);
  }
  if (text === undefined) return;
  // The line is judged itself, so it is no path.
  if (from.kind === "line") command.usage.paths = command.usage.paths.filter(({ arg }) => arg !== from.line);
  command.transparent =
    plain && readsAsBash(command.name, text) && variables.every(({ name }) => isHarmlessVariable(name));
}

/** A new shell has none of the loop variables or options of this one. */
function childState(state: State): State {
  const known = new Map([...state.known].filter(([name]) => name === "HOME" || name === "CDPATH"));
  return { ...state, known, options: new Set(), stack: [] };
}

/** Walks words that are joined and read as a line. One with an unknown part is still searched for what is refused. */
function runLine(words: Arg[], state: State, call: Call, scene: Scene): Outcome {
  const known = words.every(({ unknown, found }) => !unknown && !found);
  if (!known) scene.obstacle("unknown", "runs commands that cannot be known beforehand", call);
  const line = words.map(({ text, sketch }) => sketch ?? text).join(" ");
  const scope = deeper(call.scope, { refusalsOnly: call.scope.refusalsOnly || !known });
  const outcome = scene.walk(parseLine(line, call.part), { ...state, folders: [call.cwd] }, scope);
  return known ? outcome : joinOutcomes(outcome, either(state));
}

/** Why the program may not be the one that the tables describe. */
function impostor(program: string, { name, cwd, usage }: Command, { places, shell }: Scene): Usage["doubt"] {
  const path = shell.variables.get("PATH")?.split(":") ?? SYSTEM_FOLDERS;
  const from = cwd ?? shell.cwd;
  const candidates = program.includes("/")
    ? [program]
    : path.map((folder) => `${folder.replace(/^~(?=\/|$)/, places.home ?? "~") || "."}/${name}`);
  for (const candidate of candidates) {
    const file = under(from, candidate);
    const kind = places.kind(file);
    if (!program.includes("/") && kind !== "program" && kind !== "link") continue;
    const folder = file.slice(0, -name.length - 1);
    if (places.inWorkspace(places.resolve(file)) || places.inWorkspace(places.resolve(folder)))
      return "is a program in the workspace";
    if (program.includes("/") && ![...SYSTEM_FOLDERS, ...path].includes(folder))
      return "is a program from outside PATH";
    if (places.kind(places.resolve(file)) === "program") break;
  }
  const repository = name === "git" ? usage.folders.reduce(enter, cwd) : undefined;
  if (repository && inBareRepository(repository, places))
    return "runs in a bare repository, whose config can run programs";
  return undefined;
}
