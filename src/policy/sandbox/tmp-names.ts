// The entries of /tmp that a line names: the files and folders directly in it. Those are the same inside and outside.
import { posix } from "node:path";
import type { NamesInTmp } from "../../protocol/verdict";
import { onlyReads, type Action } from "../action";
import type { Context } from "../context";
import type { NamedPath } from "../named-paths";
import { MAX_PATH, type PathResolver } from "../path-resolver";

/** A path in any text: an option's value, an address or a script. The second group is the two characters after its name. */
const IN_TEXT = /(?<![\w.~})])\/tmp\/+([^\s/'"`$\\;&|<>(){}[\]*?%]+)(?=(.{0,2}))/gs;
/** The rest of the name is a variable, a pattern or a format. */
const GOES_ON = /^[$`{[*?%]/;

/** The name of the entry of `tmp` that a path is, or lies in. */
export function entryOfTmp(path: string, tmp: string): string | undefined {
  return path.startsWith(`${tmp}/`) ? path.slice(tmp.length + 1).split("/")[0] || undefined : undefined;
}

/** `whole` are the names that are written with no path below them. */
export function namesInTmp(texts: readonly string[]): Record<"names" | "prefixes" | "whole", string[]> {
  const [names, prefixes, whole] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const [, name = "", next = ""] of texts.flatMap((text) => [...text.matchAll(IN_TEXT)])) {
    // `mktemp` replaces the Xs.
    const [start = ""] = name.split("XXX");
    if (start !== name || GOES_ON.test(next)) prefixes.add(start);
    // These signs may end a path, as in `-v /tmp/data:/data`.
    else names.add(name).add(name.replace(/[:,=].*/s, ""));
    if (!/^\/[^\s'"]/.test(next)) whole.add(name);
  }
  const usable = (all: Set<string>): string[] => [...all].filter((one) => !/^\.{0,2}$/.test(one));
  return { names: usable(names), prefixes: usable(prefixes), whole: usable(whole) };
}

/** The policy does not take the session's variables for known. Here a wrong value does no harm. */
function withSessionValues(text: string, { shell }: Context): string {
  return text.replace(/\$\{?(\w+)\}?(?:"(?=\/))?/g, (written, name: string) => {
    const value = shell.variables.get(name);
    return value?.startsWith("/tmp") && value.length < MAX_PATH ? value : written;
  });
}

const runs = (action: Action, programs: RegExp): boolean => action.kind === "command" && programs.test(action.name);

/** `texts` are the line and its input. `named` are its actions, each with the paths that it names. */
export function tmpNamesOf(
  texts: string[],
  named: { action: Action; paths: NamedPath[] }[],
  context: Context,
  resolver: PathResolver,
): NamesInTmp {
  const actions = named.map(({ action }) => action);
  const tmp = resolver.resolve("/tmp");
  const folders = [context.shell.cwd, ...actions.flatMap(({ cwd }) => cwd ?? [])];
  const asked = (context.sandbox?.access ?? []).flatMap(({ kind, value }) => (kind === "variable" ? [] : value));
  const paths = [
    ...[...new Set([...folders, ...asked])].flatMap((path) => [path, resolver.resolve(path)]),
    ...named.flatMap(({ paths }) => paths).flatMap(({ written, real }) => [written, real]),
  ];
  // In these, a variable that the line itself sets has been replaced by its value.
  const words = actions.flatMap((action) =>
    action.kind === "command" ? [...action.args, ...action.variables.map(({ value }) => value)] : [],
  );
  const { names, prefixes } = namesInTmp([
    ...texts.flatMap((text) => [text, withSessionValues(text, context)]),
    ...words.map(({ text, unknown }) => (unknown ? `${text}*` : text)),
  ]);

  const changing = named.filter(({ action }) => !onlyReads(action));
  const entries = changing.flatMap(({ paths }) => paths).filter(({ real }) => posix.dirname(real) === tmp);
  const wholeIn = (some: Action[]): string[] =>
    namesInTmp(some.map(({ part }) => withSessionValues(part.text, context))).whole;
  const removed = entries.filter(({ use }) => /^(delete|deleteTree|move)$/.test(use.access));
  return {
    names: [...new Set([...names, ...paths.flatMap((path) => entryOfTmp(path, tmp) ?? [])])],
    prefixes,
    mayReplace: [...entries.map(({ real }) => posix.basename(real)), ...wholeIn(changing.map(({ action }) => action))],
    removes: [
      ...removed.map(({ real }) => posix.basename(real)),
      ...wholeIn(actions.filter((one) => runs(one, /^rm(dir)?$/))),
    ],
    listsAll: named.some(
      ({ action, paths }) => runs(action, /^(ls|find|du|tree|fd|rg|grep)$/) && paths.some(({ real }) => real === tmp),
    ),
  };
}
