// What about a command needs more than a plain `allow`? Each such thing is a concern, which a pattern has to spell out.
import { type AssignedVariable, type CommandAction, folderOf, isUnknownAndMatters } from "../action";
import { type Arg, shorten } from "../arg";
import { folderAtFault, mayBeNoPath, pathUses, type ResolvedPath } from "../named-paths";
import { MAX_PATH, type PathResolver, under } from "../path-resolver";
import { changesFiles, isSurelyStream, pathText, type PathUse } from "../programs/program";
import { aimsAtSecret, grantsTrust, isHarmlessVariable, isSecretFile } from "../known-paths";

export interface PathConcern extends ResolvedPath {
  /** `trust` is a write to what grants trust. `loss` is a removal that Undo cannot cover. */
  kind: "ownFolder" | "outside" | "secret" | "hidden" | "trust" | "loss";
  why: string;
}

/**
 * No pattern can spell out what is `unknown`, or the `folder` outside the workspace that a command runs in. Any pattern
 * that matches spells out the `setting` of git that a subcommand such as `git remote add` changes.
 */
export type Concern =
  | PathConcern
  | { kind: "variable"; why: string; variable: AssignedVariable }
  | { kind: "folder"; why: string; real: string }
  | { kind: "unknown"; why: string }
  | { kind: "setting"; why: string };

const UNKNOWN_FOLDER: Concern = { kind: "unknown", why: "runs in a folder that cannot be known beforehand" };
const FOLLOWS_LINKS: Concern = { kind: "unknown", why: "follows links, which may lead out of the workspace" };

export function outsidePathOf(concern: Concern): string | undefined {
  return concern.kind === "outside" || concern.kind === "folder" ? concern.real : undefined;
}

export function pathConcerns(use: PathUse, cwd: string | undefined, resolver: PathResolver): Concern[] {
  const { arg, text, access } = use;
  if (isSurelyStream(use)) return [];
  if (access === "name") {
    const why = `searches ${shorten(text)}, which may hold secrets`;
    return aimsAtSecret(text.replace(/^\d.*:/s, "")) && !text.startsWith("!")
      ? [{ kind: "secret", why, use, cwd: "/", real: `/${text}` }]
      : [];
  }
  const path = pathText(use, resolver.home);
  if (cwd === undefined && !path.startsWith("/")) return [UNKNOWN_FOLDER];
  const from = cwd ?? "/";
  const real = resolver.resolve(under(from, path));
  const writes = changesFiles(use);
  const concerns: Concern[] = [];
  const verb = access === "write" || access === "overwrite" ? "writes to" : "names";
  // A link can give a sensitive name to a plain file, or a plain name to a sensitive one, so both names are tested.
  const written = resolver.belowWorkspace(under(resolver.resolve(from), path).replace(/\/\.?(?=\/)/g, ""));
  const isWrittenAs = (test: (name: string) => boolean): boolean =>
    !path.includes("..") && test(written.slice(-MAX_PATH));
  const nameOf = (one: string): string => resolver.belowWorkspace(one).slice(-MAX_PATH);

  /** Adds a concern if `applies` is true of where the path leads, or `regardless`. */
  const check = (
    kind: PathConcern["kind"],
    [does, clause]: [string, string],
    applies: (one: string) => boolean,
    regardless = false,
  ): void => {
    if (!regardless && !applies(real)) return;
    const named = { use, cwd: from, real };
    const folder = folderAtFault(named, applies, resolver);
    const subject = folder ? `runs in ${resolver.describe(folder)}` : `${does} ${describePath(named, resolver)}`;
    concerns.push({ kind, why: `${subject}, which ${clause}`, ...named });
  };

  const takesAll = access === "deleteTree" && !use.onlyNames;
  if (writes)
    check("ownFolder", ["writes to", "holds Bash MCP's own files"], (one) => resolver.isOwnFolder(one, takesAll));
  if (arg.unknown) return concerns;
  // What follows a name that `find` found can climb out of the starting point: `{}/..`.
  const climbs = arg.found && text.includes("..", text.indexOf("{}"));
  check("outside", [verb, "is outside the workspace"], (one) => !resolver.inWorkspace(one), climbs);
  check("secret", [verb, "may hold secrets"], (one) => isSecretFile(nameOf(one)), isWrittenAs(isSecretFile));
  check("hidden", [verb, "the user has hidden"], (one) => resolver.isHiddenBySettings(one));
  if (writes) {
    const clause = "decides what the editor, git or an agent runs";
    check("trust", ["may change", clause], (one) => grantsTrust(nameOf(one)), isWrittenAs(grantsTrust));
  }
  return concerns;
}

/** Where a path leads. A word that may be no path, and names no file, is left as it is written. */
function describePath(path: ResolvedPath, resolver: PathResolver): string {
  const { use, real } = path;
  const [start = "", below] = use.arg.found ? real.split("/{}") : [];
  if (below !== undefined) return `what find finds in ${resolver.describe(start || "/")}`;
  const isWord = mayBeNoPath(path, resolver) && resolver.inWorkspace(real) && !resolver.kind(real);
  return isWord ? shorten(use.text) : resolver.describe(real);
}

export function concernsOf(command: CommandAction, resolver: PathResolver): Concern[] {
  const { name, args, variables, usage } = command;
  const cwd = folderOf(command);
  const concerns = pathUses(command).flatMap(({ use, cwd: from }) => pathConcerns(use, from, resolver));
  if (usage.follows && cwd !== undefined) {
    const read = usage.paths.filter(({ access }) => access === "read").map(({ text }) => under(cwd, text));
    const starts = read.length ? read : [cwd];
    if (!starts.every((start) => resolver.linksStayInside(resolver.resolve(start)))) concerns.push(FOLLOWS_LINKS);
  }
  for (const arg of args.slice(1)) {
    if (isUnknownAndMatters(arg, usage))
      concerns.push({ kind: "unknown", why: `has ${shorten(arg.source)}, which cannot be known beforehand` });
  }
  for (const variable of variables) {
    if (!isHarmlessVariable(variable.name))
      concerns.push({ kind: "variable", why: `sets ${shorten(variable.name)}`, variable });
  }
  // A shell that has left the workspace may come back unasked, so `cd` is judged only by where it goes.
  if (name && !/^(cd|pushd|popd)$/.test(name)) concerns.push(...folderConcerns(cwd, usage.folders.at(-1), resolver));
  return concerns;
}

/** `flag` is the word that chose the folder, as in `git -C src`. A pattern can spell that out. */
function folderConcerns(cwd: string | undefined, flag: Arg | undefined, resolver: PathResolver): Concern[] {
  if (cwd === undefined) return [UNKNOWN_FOLDER];
  if (resolver.isWorkspaceFolder(cwd)) return [];
  const real = resolver.resolve(cwd);
  if (resolver.inWorkspace(real)) return [];
  const why = `runs in ${resolver.describe(real)}, which is outside the workspace`;
  if (!flag) return [{ kind: "folder", why, real }];
  return [{ kind: "outside", why, use: { arg: flag, text: flag.text, access: "read" }, cwd: "/", real }];
}
