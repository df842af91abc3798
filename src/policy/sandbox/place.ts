// Does an action need to run outside the sandbox, and why?
import { type Action, type CommandAction, folderOf } from "../action";
import { isFlag } from "../arg";
import { folderAtFault, type NamedPath, namedPaths } from "../named-paths";
import { type PathResolver, under } from "../path-resolver";
import { changesFiles } from "../programs/program";
import type { Areas } from "./areas";
import { whyProgramNeedsOutside } from "./outside-programs";

export interface OutsideNeed {
  kind: "program" | "write" | "protected" | "hidden";
  /** A clause with its own subject: `git commit writes to the repository`. */
  why: string;
  /** The path that it is about. */
  path?: NamedPath;
}

export function outsideNeeds(action: Action, areas: Areas, resolver: PathResolver): OutsideNeed[] {
  const needs = namedPaths(action, resolver).flatMap((path) => needOfPath(path, areas, resolver) ?? []);
  const why = action.kind === "command" && !isGitInTmp(action, resolver) && whyProgramNeedsOutside(action);
  return why ? [{ kind: "program", why }, ...needs] : needs;
}

function needOfPath(path: NamedPath, areas: Areas, resolver: PathResolver): OutsideNeed | undefined {
  const { use, real } = path;
  const need = (
    kind: OutsideNeed["kind"],
    clause: string,
    applies: (one: string) => boolean,
  ): OutsideNeed | undefined => {
    if (!applies(real)) return undefined;
    return { kind, why: `${resolver.describe(folderAtFault(path, applies, resolver) ?? real)} ${clause}`, path };
  };
  const hidden = need("hidden", "is hidden in the sandbox", (one) => areas.isHidden(one));
  // A guess is no named write: the sandbox stops it if it turns out to be one.
  if (hidden || !changesFiles(use) || use.access === "guess") return hidden;
  const takesAll = (use.access === "deleteTree" || use.access === "move") && !use.onlyNames && !use.arg.unknown;
  return (
    need("write", "is outside the workspace", (one) => !areas.inWritableArea(one)) ??
    need("protected", "is read-only in the sandbox", (one) => areas.isProtected(one)) ??
    need("protected", "holds files that are read-only in the sandbox", (one) => takesAll && areas.holdsProtected(one))
  );
}

/** A repository under the sandbox's own `/tmp` is writable there, and does not exist outside. */
function isGitInTmp(command: CommandAction, resolver: PathResolver): boolean {
  const { subcommand } = command.usage;
  const folder = folderOf(command);
  if (command.name !== "git" || !subcommand || subcommand.name === "push" || folder === undefined) return false;
  const made = subcommand.name === "init" ? subcommand.args.findLast(({ text }) => !isFlag(text)) : undefined;
  return resolver.isTemporary(resolver.resolve(under(folder, made?.text ?? ".")));
}
