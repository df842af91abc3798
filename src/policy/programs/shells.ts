// Where does a shell get its commands from?
import { type Arg, names, PIPE } from "../arg";

const SHELLS = names("bash sh dash ash rbash zsh ksh mksh fish csh tcsh");
/** The options that leave a line meaning what the policy takes it to mean. */
export const HARMLESS_OPTIONS = names("errexit nounset xtrace verbose pipefail errtrace noclobber");

export interface ShellCall {
  from: { kind: "line"; line: Arg } | { kind: "input" } | { kind: "file" } | { kind: "unknown" };
  /** Its flags change neither what it runs first nor how it reads a line. */
  plain: boolean;
}

export function isShell(name: string): boolean {
  return SHELLS.has(name);
}

/** Shells take `+e`, and `-c` takes no value: the line is the first operand, wherever that stands. */
export function readShellCall(args: readonly Arg[]): ShellCall {
  let [i, letters, plain] = [0, "", true];
  for (let arg = args[i]; arg && !arg.unknown && /^[-+]/.test(arg.text); arg = args[i]) {
    const { text } = arg;
    i++;
    if (text === "--" || text === "-") break;
    if (text.startsWith("--")) {
      if (text === "--version" || text === "--help") return { from: { kind: "file" }, plain: false };
      plain &&= /^--(login|norc|noprofile)$/.test(text);
      if (text === "--rcfile" || text === "--init-file") i++;
      if (text === "--command") letters += "c";
      continue;
    }
    letters += text;
    plain &&= /^.[ceuxvlsonE]+$/.test(text);
    const values = args.slice(i, (i += text.replace(/[^oO]/g, "").length));
    plain &&= values.every((value) => !value.unknown && HARMLESS_OPTIONS.has(value.text));
  }
  const first = args[i];
  if (letters.includes("c")) return { from: first ? { kind: "line", line: first } : { kind: "file" }, plain };
  return { from: !first || letters.includes("s") ? { kind: "input" } : scriptFrom(first), plain };
}

export function scriptFrom({ text, unknown }: Arg): ShellCall["from"] {
  if (unknown || text === PIPE) return { kind: "unknown" };
  if (/^\/(dev\/stdin|(dev|proc\/self)\/fd\/0)$/.test(text)) return { kind: "input" };
  return { kind: /^\/(dev|proc)\/.*\d$/.test(text) ? "unknown" : "file" };
}

/** Whether this shell reads the line as bash does. To dash, `[[ a > b ]]` writes to `b`. */
export function readsAsBash(name: string, line: string): boolean {
  return (
    name === "bash" ||
    (/^(sh|dash)$/.test(name) && !/\$['"[]|&>|\[\[|(?<!\$)\(\(|\{[^\s{}]*(,|\.\.)|\d\d[<>]/.test(line))
  );
}
