// What about a command needs more than a plain `allow`?
import type { Command, Variable } from "../action";
import { type Arg, brief, enter, globFolder, PIPE } from "../arg";
import { MAX_PATH, type Places, under } from "../places";
import type { PathUse } from "../programs/program";
import { aimsAtSecret, grantsTrust, isHarmlessVariable, isSecretFile } from "../sensitive";

export type PathKind = "ours" | "outside" | "secret" | "trust";

export interface PathConcern {
  kind: PathKind;
  why: string;
  use: PathUse;
  /** Where the path starts if it is relative, and where it leads. */
  cwd: string;
  real: string;
}

/** No pattern can spell out what is `unknown`. */
export type Concern =
  PathConcern | { kind: "variable"; why: string; variable: Variable } | { kind: "unknown"; why: string };

/** Reading or writing these touches no file. */
export function isStream({ text, access }: Pick<PathUse, "text" | "access">): boolean {
  if (text === PIPE || /^\/dev\/(null|stdout|stderr|fd\/[12])$/.test(text)) return true;
  return access === "read" && /^(-|\/dev\/(stdin|fd\/0))$/.test(text);
}

export function pathConcerns(use: PathUse, cwd: string | undefined, places: Places): Concern[] {
  const { arg, text, access } = use;
  if (isStream(use) && !arg.unknown) return [];
  if (access === "name") {
    const why = `searches ${brief(text)}, which may hold secrets`;
    return aimsAtSecret(text.replace(/^\d.*:/s, "")) && !text.startsWith("!")
      ? [{ kind: "secret", why, use, cwd: "/", real: `/${text}` }]
      : [];
  }
  // Many programs expand a tilde that the shell left alone, but not rm or those that only read.
  const path = text === arg.text && access !== "write" ? text : text.replace(/^~(?=\/|$)/, () => places.home ?? "/~");
  if (cwd === undefined && !path.startsWith("/"))
    return [{ kind: "unknown", why: "runs in a folder that cannot be known beforehand" }];
  const from = cwd ?? "/";
  const real = places.resolve(under(from, path));
  const writes = access !== "read";
  const concerns: Concern[] = [];
  const add = (kind: PathKind, why: string): number => concerns.push({ kind, why, use, cwd: from, real });
  const shown = brief(places.shown(real));
  // A link can give a sensitive name to a plain file, or a plain name to a sensitive one.
  const written = places.belowWorkspace(under(places.resolve(from), path).replace(/\/\.?(?=\/)/g, ""));
  const either = (test: (name: string) => boolean): boolean =>
    test(places.belowWorkspace(real).slice(-MAX_PATH)) || (!path.includes("..") && test(written.slice(-MAX_PATH)));

  if (writes && places.isOurs(real, access === "remove"))
    add("ours", `writes to ${shown}, which holds Bash MCP's own files`);
  if (arg.unknown) return concerns;
  // What follows a found name can climb out of the starting point itself: `{}/..`.
  const climbs = arg.found && text.includes("..", text.indexOf("{}"));
  if (!places.inWorkspace(real) || climbs) add("outside", `names ${shown}, which is outside the workspace`);
  if (either(isSecretFile)) add("secret", `names ${brief(text)}, which may hold secrets`);
  if (writes && either(grantsTrust)) add("trust", `may write to ${shown}, which decides what is trusted`);
  return concerns;
}

export function concernsOf({ name, args, variables, usage, cwd: start }: Command, places: Places): Concern[] {
  const cwd = usage.folders.reduce(enter, start);
  const concerns: Concern[] = [];
  for (const use of usage.paths) {
    concerns.push(...pathConcerns(use, cwd, places));
    const follows = usage.follows && cwd !== undefined && use.access === "read";
    if (follows && !places.keepsInside(places.resolve(under(cwd, use.text)))) concerns.push(FOLLOWS);
  }
  if (usage.follows && cwd !== undefined && !usage.paths.some(({ access }) => access === "read")) {
    if (!places.keepsInside(places.resolve(cwd))) concerns.push(FOLLOWS);
  }
  const named = new Set(usage.paths.map(({ arg }) => arg));
  for (const arg of args.slice(1)) {
    const harmless = usage.anyWords || (usage.texts.has(arg) && arg.unknown !== "words");
    if (arg.unknown && !harmless)
      concerns.push({ kind: "unknown", why: `has ${brief(arg.source)}, which cannot be known beforehand` });
    if (!named.has(arg))
      for (const text of globFolder(arg)) concerns.push(...pathConcerns({ arg, text, access: "read" }, start, places));
  }
  for (const variable of variables) {
    if (!isHarmlessVariable(variable.name))
      concerns.push({ kind: "variable", why: `sets ${brief(variable.name)}`, variable });
  }
  // A shell that has left the workspace can come back unasked.
  if (name && !/^(cd|pushd|popd)$/.test(name)) concerns.push(...folderConcerns(cwd, usage.folders.at(-1), places));
  return concerns;
}

const FOLLOWS: Concern = { kind: "unknown", why: "follows links, which may lead out of the workspace" };

function folderConcerns(cwd: string | undefined, flag: Arg | undefined, places: Places): Concern[] {
  if (cwd === undefined) return [{ kind: "unknown", why: "runs in a folder that cannot be known beforehand" }];
  if (places.isWorkspaceFolder(cwd)) return [];
  const real = places.resolve(cwd);
  if (places.inWorkspace(real)) return [];
  const why = `runs in ${brief(real)}, which is outside the workspace`;
  return [
    flag
      ? { kind: "outside", why, use: { arg: flag, text: flag.text, access: "read" }, cwd: "/", real }
      : { kind: "unknown", why },
  ];
}
