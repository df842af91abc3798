// The builtins that change the shell, or that take a variable's name.
import type { Variable } from "../action";
import { type Arg, brief, isFlag, literal, names } from "../arg";
import { Flags, given } from "../programs/flags";
import { emptyUsage, NOT_A_READ, table, type Usage } from "../programs/program";
import { HARMLESS_OPTIONS } from "../programs/shells";
import { isHarmlessVariable, steersShell } from "../sensitive";
import { substitutionsIn } from "../syntax/parse";
import { changeFolder } from "./folders";
import type { Call, Scene } from "./scene";
import { assign, either, type Outcome, type State } from "./state";

/** Builtins that leave the shell as it was. */
export const INERT = names("echo printf true false : test [ pwd type dirs help times command builtin");
/** All the others. */
export const CHANGING =
  names(`. alias bg bind break caller cd compgen complete compopt continue declare disown enable eval exec
  exit export fc fg getopts hash history jobs kill let local logout mapfile popd pushd read readarray readonly return set
  shift shopt source suspend trap typeset ulimit umask unalias unset wait`);

const ANYTHING: Arg = { text: "", source: "a value", unknown: "word" };

/** Records that a variable is set for the rest of the session, if a later command could notice. */
export function setVariable(
  variable: Variable,
  exported: boolean,
  at: Omit<Call, "args" | "wrappers" | "finds">,
  scene: Scene,
): State {
  const { name } = variable;
  const { part, cwd, state, scope } = at;
  scene.changesShell = true;
  // One that the shell has already may be exported. By custom, those are written in capitals.
  const inherited = scene.shell.variables.has(name) && /^[^a-z]+$|_proxy$|^npm_/.test(name);
  if ((exported || inherited || steersShell(name) || state.options.has("allexport")) && !isHarmlessVariable(name)) {
    const command = { name: "", args: [], wrappers: [], variables: [variable], usage: emptyUsage() };
    scene.add({
      kind: "command",
      part,
      cwd,
      refusalsOnly: scope.refusalsOnly,
      ...command,
      transparent: false,
      fed: false,
    });
  }
  return assign(state, name);
}

/** Sets what a word such as `NAME` or `NAME=value` names. A subscript there can run commands. */
function setNamed(arg: Arg, exported: boolean, call: Call, scene: Scene): State {
  const [, name, equals] = /^([A-Za-z_]\w*)(?:(\+?=)|$)/.exec(arg.text) ?? [];
  if (name && (equals ? arg.unknown !== "words" : !arg.unknown)) {
    const value = equals === "=" ? { ...arg, text: arg.text.slice(name.length + 1) } : ANYTHING;
    return setVariable({ name, value }, exported, call, scene);
  }
  evaluates(arg, call, scene);
  return { ...call.state, known: new Map() };
}

export function evaluates(arg: Arg, call: Call, scene: Scene): void {
  scene.changesShell = true;
  scene.obstacle("unknown", `takes ${brief(arg.source)} as a name or as arithmetic, which can run commands`, call);
  for (const node of substitutionsIn(arg.sketch ?? arg.text, call.part)) scene.walk(node, call.state, call.scope);
}

function setAll(args: Arg[], exported: boolean, call: Call, scene: Scene): Outcome {
  return either(args.reduce((state, arg) => setNamed(arg, exported, { ...call, state }, scene), call.state));
}

type Builtin = (call: Call, usage: Usage, scene: Scene) => Outcome;

/** A builtin whose operands, and the values of `nameFlags`, are variables that it sets. */
function setter(description: string, nameFlags: string[] = []): Builtin {
  const flags = new Flags(description);
  return (call, usage, scene) => {
    const reading = flags.read(call.args.slice(1), { ordered: true });
    const name = call.args[0]?.text;
    const odd = reading.strange[0] ?? reading.flags.find(({ harmless }) => !harmless)?.arg;
    if (odd) usage.doubt = `has ${brief(odd.source)}, which is not known to be harmless`;
    if (given(reading, "-C")) scene.obstacle("unknown", "runs a callback", call);
    if (name === "export" && !reading.operands.length) usage.doubt = "prints every variable";
    for (const arg of call.args) usage.texts.add(arg);
    const named = reading.flags.flatMap((flag) => (nameFlags.includes(flag.name) && flag.value ? [flag.value] : []));
    return setAll([...named, ...reading.operands], name === "export", call, scene);
  };
}

/** `declare` can make a name an integer or a reference, and reads a quoted `(…)` as an array. */
const declare: Builtin = (call, usage, scene) => {
  usage.doubt = NOT_A_READ;
  const words = call.args.slice(1);
  const letters = words.flatMap(({ text }) => (/^[-+]/.test(text) ? [text] : [])).join("");
  const operands = words.filter(({ text }) => !/^[-+]/.test(text));
  for (const arg of operands) {
    usage.texts.add(arg);
    if (/[in]/.test(letters) || arg.text.includes("=(")) evaluates(arg, call, scene);
  }
  return /[pfF]/.test(letters) ? either(call.state) : setAll(operands, letters.includes("x"), call, scene);
};

const PRINTF = new Flags("-v=");
const printf: Builtin = (call, usage, scene) => {
  const reading = PRINTF.read(call.args.slice(1), { ordered: true });
  const [format, ...values] = reading.operands;
  const target = given(reading, "-v")?.value;
  // An unknown format could be `-v`, or hold `%n`, which sets the variable that an argument names.
  const assigns =
    format && (format.unknown ? values.length > 0 : /%[^a-zA-Z%]*[hjlLtz]*n/.test(format.text.replaceAll("%%", "")));
  const mayBeFlag = format?.unknown === "words" || (format?.unknown === "word" && !/^[^-]/.test(format.text));
  if (assigns || mayBeFlag || reading.strange.some(({ unknown }) => unknown)) {
    usage.doubt = "has a format that may set a variable";
    scene.changesShell = true;
  }
  usage.anyWords = true;
  return setAll(target ? [target] : [], false, call, scene);
};

const set: Builtin = ({ args, state }, usage) => {
  const words = args.slice(1);
  const harmless = ({ text }: Arg): boolean => /^[-+][euxvEC]*o?$/.test(text) || HARMLESS_OPTIONS.has(text);
  if (words.length && words.every(harmless)) return either(state);
  usage.doubt = words.length ? "changes how bash reads later commands" : "prints every variable";
  const options = new Set(state.options);
  for (const { text } of words) {
    if (/^-\w*a|^allexport$/.test(text)) options.add("allexport");
    if (/^\+\w*f|^noglob$/.test(text)) options.delete("noglob");
  }
  return either({
    ...state,
    options,
    upset: state.upset || words.some(({ text }) => /^[-+]\w*[fkPB]|^(noglob|physical|keyword|braceexpand)$/.test(text)),
  });
};

const shopt: Builtin = ({ args, state }, usage) => {
  const words = args.slice(1).map(({ text }) => text);
  if (!words.some((text) => /^-\w*[su]/.test(text))) return either(state);
  usage.doubt = "changes how bash reads later commands";
  const sets = words.some((text) => /^-\w*s/.test(text));
  const options = new Set(state.options);
  for (const name of words.filter((text) => !isFlag(text))) options[sets ? "add" : "delete"](name);
  return either({ ...state, options });
};

const arithmetic: Builtin = (call, _usage, scene) => {
  for (const arg of call.args.slice(1)) evaluates(arg, call, scene);
  return either({ ...call.state, known: new Map() });
};

const getopts: Builtin = (call, _usage, scene) =>
  setAll([...call.args.slice(2, 3), literal("OPTARG")], false, call, scene);

const jump: Builtin = ({ state }, _usage, scene) => {
  scene.jumps.push(state);
  return either(state);
};

/** With two arguments, `exit` only complains. */
const exit: Builtin = ({ args, state }, usage) => {
  usage.anyWords = true;
  return args.length > 2 || args[1]?.unknown === "words" || args[1]?.text === "--help" ? either(state) : {};
};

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
