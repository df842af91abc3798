// The entries of /tmp that a line names: the files and folders directly in it. Those are the same inside and outside.
import type { NamesInTmp } from "../../protocol/verdict";
import type { Action } from "../action";
import type { Context } from "../context";
import { namedPaths } from "../named-paths";
import { MAX_PATH, type PathResolver } from "../path-resolver";

/** Each of the user's costs a mount. */
const MAX_NAMES = 200;
/** A path in any text: an option's value, an address or a script. The second group is the character after its name. */
const IN_TEXT = /(?<![\w.~})])\/tmp\/+([^\s/'"`$\\;&|<>(){}[\]*?%,:=]+)(.?)/gs;
/** The rest of the name is a variable, a pattern or a format. */
const GOES_ON = /[$`{[*?%]/;

/** The name of the entry of `tmp` that a path is, or lies in. */
export function entryOfTmp(path: string, tmp: string): string | undefined {
  return path.startsWith(`${tmp}/`) ? path.slice(tmp.length + 1).split("/")[0] || undefined : undefined;
}

/** `certain` are names that were found in another way. */
export function namesInTmp(texts: readonly string[], certain: readonly string[] = []): NamesInTmp {
  const [names, prefixes] = [new Set(certain), new Set<string>()];
  for (const [, name = "", next = ""] of texts.flatMap((text) => [...text.matchAll(IN_TEXT)])) {
    // `mktemp` replaces the Xs.
    const [start = ""] = name.split("XXX");
    if (start !== name || GOES_ON.test(next)) prefixes.add(start);
    else names.add(name);
  }
  const usable = (all: Set<string>): string[] => [...all].filter((one) => !/^\.{0,2}$/.test(one)).slice(0, MAX_NAMES);
  return { names: usable(names), prefixes: usable(prefixes) };
}

/** `texts` are the line and its input. */
export function tmpNamesOf(texts: string[], actions: Action[], context: Context, resolver: PathResolver): NamesInTmp {
  const folders = [context.shell.cwd, ...actions.flatMap(({ cwd }) => cwd ?? [])];
  const asked = (context.sandbox?.access ?? []).flatMap(({ kind, value }) => (kind === "variable" ? [] : value));
  const paths = [
    ...[...new Set([...folders, ...asked])].flatMap((path) => [path, resolver.resolve(path)]),
    ...actions.flatMap((action) => namedPaths(action, resolver)).flatMap(({ written, real }) => [written, real]),
  ];
  const withSessionValues = (text: string): string =>
    text.replace(/\$\{?(\w+)\}?(?:"(?=\/))?/g, (written, name: string) => {
      const value = context.shell.variables.get(name);
      return value?.startsWith("/tmp") && value.length < MAX_PATH ? value : written;
    });
  // In these, a variable that the line itself sets has been replaced by its value.
  const words = actions.flatMap((action) =>
    action.kind === "command" ? [...action.args, ...action.variables.map(({ value }) => value)] : [],
  );
  const tmp = resolver.resolve("/tmp");
  return namesInTmp(
    [...texts, ...texts.map(withSessionValues), ...words.map(({ text, unknown }) => (unknown ? `${text}*` : text))],
    paths.flatMap((path) => entryOfTmp(path, tmp) ?? []),
  );
}
