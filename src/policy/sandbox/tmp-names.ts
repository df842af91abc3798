// The entries of /tmp that a line names: the files and folders directly in it. Those are the same inside and outside.
import { posix } from "node:path";
import type { NamesInTmp } from "../../protocol/verdict";
import { onlyReads, type Action } from "../action";
import type { Context } from "../context";
import { namedPaths, type NamedPath } from "../named-paths";
import { MAX_PATH, type PathResolver } from "../path-resolver";

/** A path in any text: an option's value, an address or a script. The second group is the character after its name. */
const IN_TEXT = /(?<![\w.~})])\/tmp\/+([^\s/'"`$\\;&|<>(){}[\]*?%]+)(.?)/gs;
/** The rest of the name is a variable, a pattern or a format. */
const GOES_ON = /[$`{[*?%]/;

/** The name of the entry of `tmp` that a path is, or lies in. */
export function entryOfTmp(path: string, tmp: string): string | undefined {
  return path.startsWith(`${tmp}/`) ? path.slice(tmp.length + 1).split("/")[0] || undefined : undefined;
}

export function namesInTmp(texts: readonly string[]): Pick<NamesInTmp, "names" | "prefixes"> {
  const [names, prefixes] = [new Set<string>(), new Set<string>()];
  for (const [, name = "", next = ""] of texts.flatMap((text) => [...text.matchAll(IN_TEXT)])) {
    // `mktemp` replaces the Xs.
    const [start = ""] = name.split("XXX");
    if (start !== name || GOES_ON.test(next)) prefixes.add(start);
    // These signs may end a path, as in `-v /tmp/data:/data`.
    else names.add(name).add(name.replace(/[:,=].*/s, ""));
  }
  const usable = (all: Set<string>): string[] => [...all].filter((one) => !/^\.{0,2}$/.test(one));
  return { names: usable(names), prefixes: usable(prefixes) };
}

/** `texts` are the line and its input. */
export function tmpNamesOf(texts: string[], actions: Action[], context: Context, resolver: PathResolver): NamesInTmp {
  const folders = [context.shell.cwd, ...actions.flatMap(({ cwd }) => cwd ?? [])];
  const asked = (context.sandbox?.access ?? []).flatMap(({ kind, value }) => (kind === "variable" ? [] : value));
  const named = actions.flatMap((action) => namedPaths(action, resolver).map((path) => ({ ...path, action })));
  const paths = [
    ...[...new Set([...folders, ...asked])].flatMap((path) => [path, resolver.resolve(path)]),
    ...named.flatMap(({ written, real }) => [written, real]),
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
  const inTexts = namesInTmp([
    ...texts,
    ...texts.map(withSessionValues),
    ...words.map(({ text, unknown }) => (unknown ? `${text}*` : text)),
  ]);
  const names = [...new Set([...inTexts.names, ...paths.flatMap((path) => entryOfTmp(path, tmp) ?? [])])];
  const changed = named.filter(({ real, action }) => posix.dirname(real) === tmp && !onlyReads(action));
  const namesOf = (some: NamedPath[]): string[] => some.map(({ real }) => posix.basename(real));
  const removes = namesOf(changed.filter(({ use }) => /^(delete|deleteTree|move)$/.test(use.access)));
  const listsAll = named.some(
    ({ real, action }) =>
      real === tmp && action.kind === "command" && /^(ls|find|du|tree|fd|rg|grep)$/.test(action.name),
  );
  return { names, prefixes: inTexts.prefixes, mayReplace: namesOf(changed), removes, listsAll };
}
