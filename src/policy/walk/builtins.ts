// The builtins that change the shell, such as `cd`, or that take a variable's name.
import { posix } from "node:path";
import { commandAction, type AssignedVariable } from "../action";
import { isFlag, literal, names, shorten, type Arg } from "../arg";
import { isHarmlessVariable, steersShell } from "../known-paths";
import { MAX_PATH, under } from "../path-resolver";
import { Flags, given } from "../programs/flags";
import { addPath, NOT_A_READ, notHarmless, table, type ProgramUsage } from "../programs/program";
import { HARMLESS_OPTIONS } from "../programs/shells";
import { parseArithmetic, substitutionsIn } from "../syntax/parse";
import { TooComplex } from "../syntax/tree";
import { anyEnd, assign, forgetVariables, isNumber, okOrFailed, valueOf, withChange } from "./state";
import type { EndStates, VariableValue, WalkState } from "./state";
import { actionAt, type Invocation, type PartInContext, type Walker } from "./walker";

/** Builtins that leave the shell as it was. */
export const STATELESS_BUILTINS = names("echo printf true false : test [ pwd type dirs help times command builtin");
/** All the others. */
export const STATEFUL_BUILTINS =
  names(`. alias bg bind break caller cd compgen complete compopt continue declare disown enable eval exec
  exit export fc fg getopts hash history jobs kill let local logout mapfile popd pushd read readarray readonly return set
  shift shopt source suspend trap typeset ulimit umask unalias unset wait`);

export const UNKNOWN_VALUE: Arg = { text: "", source: "a value", unknown: "word" };

const MAX_STACK = 64;
const OPTIONS = "the shell's options";

interface VariableChange extends AssignedVariable {
  exported?: boolean;
  /** What the variable surely holds afterwards. By default it may hold anything. */
  holds?: VariableValue | undefined;
}

/** Sets a variable for the rest of the session. That is an action of its own if a later command could notice it. */
export function setVariable(change: VariableChange, before: WalkState, at: PartInContext, walker: Walker): WalkState {
  const { name, value, exported, holds } = change;
  const state = withChange(before, `the variable ${shorten(name)}`);
  walker.changesShell = true;
  // One that the shell has already may be exported. By custom, those are written in capitals.
  const inherited = walker.shell.variables.has(name) && /^[^a-z]+$|_proxy$|^npm_/.test(name);
  if ((exported || inherited || steersShell(name) || state.options.has("allexport")) && !isHarmlessVariable(name)) {
    walker.add(commandAction(actionAt(at), { variables: [{ name, value }] }));
  }
  if (!walker.variablesWithAttributes.has(name)) return assign(state, name, holds);
  // Bash evaluates what is assigned to an integer, and a reference passes the value on to another variable.
  if (holds?.kind !== "number" && (value.unknown || !isNumber(value.text)))
    walker.addUnclear("evaluation", `sets ${shorten(name)}, whose attributes may make bash evaluate the value`, at);
  return assign(forgetVariables(state), name);
}

/** Whether the builtin gives each `NAME=value` just that value. With a flag it may not, and `local` fails outside a function. */
function surelyAssigns({ args, state }: Invocation): boolean {
  const builtin = args[0]?.text ?? "";
  const assigns = /^(export|declare|typeset|readonly)$/.test(builtin) || (builtin === "local" && state.inFunction);
  return assigns && !args.some(({ text }) => /^[-+]|=\(/.test(text));
}

/** Sets what a word such as `NAME` or `NAME=value` names. A subscript there can run commands. */
function setNamed(arg: Arg, exported: boolean, call: Invocation, walker: Walker): WalkState {
  const [, name, equals] = /^([A-Za-z_]\w*)(?:(\+?=)|$)/.exec(arg.text) ?? [];
  if (name && (equals ? arg.unknown !== "words" : !arg.unknown)) {
    const value = equals === "=" ? { ...arg, text: arg.text.slice(name.length + 1) } : UNKNOWN_VALUE;
    const holds = equals === "=" && surelyAssigns(call) ? valueOf(value) : undefined;
    return setVariable({ name, value, exported, holds }, call.state, call, walker);
  }
  evaluate(arg, call, walker);
  return withChange(forgetVariables(call.state), `what ${call.args[0]?.text} sets`);
}

/** Follows what bash may do with a word that it takes as a name or as arithmetic. */
export function evaluate(arg: Arg, call: Invocation, walker: Walker): void {
  walker.addUnclear(
    "evaluation",
    `takes ${shorten(arg.source)} as a name or as arithmetic, which can run commands`,
    call,
  );
  for (const node of substitutionsIn(arg.approximation ?? arg.text, call.part))
    walker.walk(node, call.state, call.scope);
}

function setAll(args: Arg[], exported: boolean, call: Invocation, walker: Walker): EndStates {
  return okOrFailed(args.reduce((state, arg) => setNamed(arg, exported, { ...call, state }, walker), call.state));
}

type Builtin = (call: Invocation, usage: ProgramUsage, walker: Walker) => EndStates;

/** A builtin whose operands, and the values of `nameFlags`, are variables that it sets. */
function setter(description: string, nameFlags: string[] = []): Builtin {
  const flags = new Flags(description);
  return (call, usage, walker) => {
    const parsedArgs = flags.read(call.args.slice(1), { ordered: true });
    const name = call.args[0]?.text;
    const suspicious = parsedArgs.unknownFlags[0] ?? parsedArgs.flags.find(({ harmless }) => !harmless)?.arg;
    if (suspicious) usage.whyNotRead = notHarmless(suspicious);
    if (given(parsedArgs, "-C")) walker.addUnclear("unknown", "runs a callback", call);
    if (name === "export" && !parsedArgs.operands.length) usage.whyNotRead = "prints every variable";
    for (const arg of call.args) usage.texts.add(arg);
    const named = parsedArgs.flags.flatMap((flag) => (nameFlags.includes(flag.name) && flag.value ? [flag.value] : []));
    return setAll([...named, ...parsedArgs.operands], name === "export", call, walker);
  };
}

/** `declare` can make a name an integer or a reference, and reads a quoted `(…)` as an array. */
const declare: Builtin = (call, usage, walker) => {
  usage.whyNotRead = NOT_A_READ;
  const words = call.args.slice(1);
  const letters = words.flatMap(({ text }) => (/^[-+]/.test(text) ? [text] : [])).join("");
  const operands = words.filter(({ text }) => !/^[-+]/.test(text));
  for (const arg of operands) {
    usage.texts.add(arg);
    if (/[in]/.test(letters) || arg.text.includes("=(")) evaluate(arg, call, walker);
  }
  if (/[pfF]/.test(letters)) return okOrFailed(call.state);
  const ends = setAll(operands, letters.includes("x"), call, walker);
  if (/[rinluc]/.test(letters) || call.args[0]?.text === "readonly")
    for (const { text } of operands) walker.variablesWithAttributes.add(text.replace(/\W[^]*/, ""));
  return ends;
};

const PRINTF = new Flags("-v=");
const printf: Builtin = (call, usage, walker) => {
  const parsedArgs = PRINTF.read(call.args.slice(1), { ordered: true });
  const [format, ...values] = parsedArgs.operands;
  const target = given(parsedArgs, "-v")?.value;
  // An unknown format could be `-v`, or hold `%n`, which sets the variable that an argument names.
  const assigns =
    format && (format.unknown ? values.length > 0 : /%[^a-zA-Z%]*[hjlLtz]*n/.test(format.text.replaceAll("%%", "")));
  const mayBeFlag = format?.unknown === "words" || (format?.unknown === "word" && !/^[^-]/.test(format.text));
  if (assigns || mayBeFlag || parsedArgs.unknownFlags.some(({ unknown }) => unknown)) {
    usage.whyNotRead = "has a format that may set a variable";
    walker.changesShell = true;
    call = { ...call, state: forgetVariables(call.state) };
  }
  usage.anyWords = true;
  return setAll(target ? [target] : [], false, call, walker);
};

const set: Builtin = ({ args, state }, usage) => {
  const words = args.slice(1);
  const harmless = ({ text }: Arg): boolean => /^[-+][euxvEC]*o?$/.test(text) || HARMLESS_OPTIONS.has(text);
  if (words.length && words.every(harmless)) return okOrFailed(state);
  usage.whyNotRead = words.length ? "changes how bash reads later commands" : "prints every variable";
  const options = new Set(state.options);
  for (const { text } of words) {
    if (/^-\w*a|^allexport$/.test(text)) options.add("allexport");
    if (/^\+\w*f|^noglob$/.test(text)) options.delete("noglob");
  }
  return okOrFailed({
    // `set -- a b` sets the arguments, and `set` alone prints.
    ...(/^[-+]\w/.test(words[0]?.text ?? "") ? withChange(state, OPTIONS) : state),
    options,
    expansionChanged:
      state.expansionChanged ||
      words.some(({ text }) => /^[-+]\w*[fkPB]|^(noglob|physical|keyword|braceexpand)$/.test(text)),
  });
};

const shopt: Builtin = ({ args, state }, usage) => {
  const words = args.slice(1).map(({ text }) => text);
  if (!words.some((text) => /^-\w*[su]/.test(text))) return okOrFailed(state);
  usage.whyNotRead = "changes how bash reads later commands";
  const sets = words.some((text) => /^-\w*s/.test(text));
  const options = new Set(state.options);
  for (const name of words.filter((text) => !isFlag(text))) options[sets ? "add" : "delete"](name);
  return okOrFailed({ ...withChange(state, OPTIONS), options });
};

const arithmetic: Builtin = (call, _usage, walker) => {
  let { state } = call;
  for (const arg of call.args.slice(1)) {
    if (arg.unknown) evaluate(arg, call, walker);
    const ends = arg.unknown ? {} : walker.walk(parseArithmetic(arg.text, call.part), state, call.scope);
    state = anyEnd(ends) ?? forgetVariables(state);
  }
  return okOrFailed(state);
};

const getopts: Builtin = (call, _usage, walker) =>
  setAll([...call.args.slice(2, 3), literal("OPTARG")], false, call, walker);

const jump: Builtin = ({ state }, _usage, walker) => {
  walker.jumps.push(state);
  return okOrFailed(state);
};

/** With two arguments, `exit` only complains. */
const exit: Builtin = ({ args, state }, usage) => {
  usage.anyWords = true;
  return args.length > 2 || args[1]?.unknown === "words" || args[1]?.text === "--help" ? okOrFailed(state) : {};
};

const CD = new Flags("-LPe");
function changeFolder(call: Invocation, usage: ProgramUsage, walker: Walker): EndStates {
  const { state, cwd } = call;
  const name = call.args[0]?.text;
  const { flags, operands, unknownFlags } = CD.read(call.args.slice(1), { ordered: true });
  const [operand] = operands;
  const physical =
    (flags.findLast((flag) => flag.name !== "-e")?.name ?? (state.options.has("physical") && "-P")) === "-P";

  let targets: WalkState["folders"] = [undefined];
  if (name === "popd") {
    if (call.args.length === 1) targets = state.stack.at(-1) ?? targets;
  } else if (!unknownFlags.length && (name === "cd" || /^[^+]/.test(operand?.text ?? ""))) {
    const target = !operand || operand.text === "-" ? state.variables.text(operand ? "OLDPWD" : "HOME") : operand.text;
    if (target !== undefined && !operand?.unknown) targets = destinations(target, physical, call, walker);
  }
  for (const target of targets) {
    if (target === undefined) usage.whyNotRead = "changes to a folder that cannot be known beforehand";
    else addPath(usage, operand ?? literal(target), "read", target);
  }

  let { stack } = state;
  if (name === "pushd") stack = [...stack.slice(-MAX_STACK), [cwd]];
  if (name === "popd") stack = stack.slice(0, -1);
  const left = assign(state, "OLDPWD", cwd === undefined ? undefined : { kind: "text", text: cwd });
  const certain =
    operands.length < 2 && !walker.diskChanged && targets.every((to) => to && walker.resolver.isFolder(to));
  return { ok: { ...left, folders: targets, stack }, failed: certain ? undefined : state };
}

function destinations(
  text: string,
  physical: boolean,
  { cwd, state }: Invocation,
  { resolver }: Walker,
): WalkState["folders"] {
  const searches = !/^(\/|\.\.?(\/|$))/.test(text);
  if ((cwd === undefined && !text.startsWith("/")) || (searches && state.expansionChanged)) return [undefined];
  const from = cwd ?? "/";
  const bases = searches ? (state.variables.text("CDPATH")?.split(":") ?? []) : [];
  const path =
    bases.map((base) => under(under(from, base), text)).find((found) => resolver.isFolder(found)) ?? under(from, text);
  if (path.length > MAX_PATH) throw new TooComplex("changes to too deep a folder");
  if (physical) return [resolver.resolve(path)];
  // Bash takes `..` off the path as written, and follows links only if that leads nowhere.
  const logical = posix.resolve(path);
  if (searches && state.options.has("cdable_vars") && !resolver.isFolder(logical)) return [undefined];
  if (!text.includes("..") || resolver.resolve(logical) === resolver.resolve(path)) return [logical];
  const walkable = path.split(/\/\.\.(?=\/|$)/).length === 2 && resolver.isFolder(path.slice(0, path.indexOf("/..")));
  return walkable && resolver.isFolder(logical) ? [logical] : [logical, resolver.resolve(path)];
}

export const BUILTINS = table<Builtin>({
  "cd pushd popd": changeFolder,
  export: setter("-nf!"),
  unset: setter("-v -fn!"),
  read: setter("-rse -adinNptu=", ["-a"]),
  "mapfile readarray": setter("-t -dnOsu= -Cc=!"),
  "declare typeset local readonly": declare,
  "break continue return": jump,
  let: arithmetic,
  getopts,
  printf,
  set,
  shopt,
  exit,
});
