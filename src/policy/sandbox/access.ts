// The verdict on what a call asks for with `access`, and on the withheld variables that its line uses.
import { posix } from "node:path";
import { isWithin } from "../../files/path-names";
import type { Permission } from "../../protocol/verdict";
import type { AccessRequest, Context } from "../context";
import type { PathResolver } from "../path-resolver";
import type { ActionVerdict } from "../rules/decide";
import type { Areas } from "./areas";
import { PATH_REASONS } from "./path-table";

const KERNEL_FOLDER = /^\/(proc|sys|dev|run)(\/|$)/;

const refusal = (why: string): ActionVerdict => ({ verdict: "deny", why, by: "guard" });
const question = (why: string, more: Partial<ActionVerdict>): ActionVerdict => ({
  verdict: "ask",
  why,
  by: "guard",
  ...more,
});

/** A question that these permissions settle. `clause` says what is at stake about the subject of `does`. */
const askFor = (settledBy: Permission[], does: string, clause: string): ActionVerdict =>
  question(`${does}, which ${clause}`, { settledBy, caution: `That ${clause}.` });

export const changesUsersFile = (real: string): string => `changes ${real}, which no sandboxed command made`;

export function variableVerdict(name: string): ActionVerdict {
  return askFor([{ kind: "variable", value: name }], `uses ${name}`, "may hold a secret of yours");
}

/** Undefined if commands have that access already. */
export function accessVerdict(
  { kind, value, text }: AccessRequest,
  { sandbox, shell, settings }: Context,
  areas: Areas,
  resolver: PathResolver,
): ActionVerdict | undefined {
  if (kind === "variable") {
    if (sandbox?.withheld?.includes(value)) return variableVerdict(value);
    return shell.variables.has(value) || settings.variables.includes(value)
      ? undefined
      : refusal("names a variable that the user has not set");
  }
  const real = resolver.resolve(value);
  const hiddenBy = areas.hiddenBy(real);
  if (real === "/" || KERNEL_FOLDER.test(real)) return refusal("names a folder that the sandbox cannot give");
  if (hiddenBy && (kind === "write" || hiddenBy.reason !== "credentials"))
    return refusal(`cannot be given, since that path ${PATH_REASONS[hiddenBy.reason].why}`);
  if (kind === "write") return writeVerdict(real, text.endsWith("/"), areas, resolver);
  if (!resolver.kind(real) && !sandbox?.isInPrivateHome?.(real)) return refusal("names a path that does not exist");
  if (areas.inWritableArea(real) && !hiddenBy) return undefined;
  const row = sandbox?.paths?.rowAt(real);
  const isFiltered = row?.reason === "configuration";
  const isReplaced = row?.reason === "home" && !areas.isListedAsReadable(real);
  if (!hiddenBy && !isFiltered && !isReplaced && !areas.needsReading(real)) return undefined;
  const clause = hiddenBy || isFiltered ? "may hold credentials" : "is outside the workspace";
  return askFor([{ kind: "readable", value }], `reads ${resolver.describe(real)}`, clause);
}

function writeVerdict(
  real: string,
  isFolder: boolean,
  areas: Areas,
  resolver: PathResolver,
): ActionVerdict | undefined {
  if (areas.isProtected(real)) {
    const why = `writes to ${resolver.describe(real)}, which decides what git, the editor or an agent runs`;
    return question(why, { opens: [real] });
  }
  if (areas.usersFileInTmp(real) === real) return question(changesUsersFile(real), { opens: [real] });
  if (areas.inWritableArea(real)) {
    const [first, ...others] = areas.withoutUndo(real);
    if (!first) return undefined;
    const paths = [first, ...others].map(({ path }) => path);
    const isOneFolder = !resolver.isWorkspaceTop(real) && paths.every((path) => isWithin(path, real));
    const why = `writes to ${resolver.describe(first.path)}, which ${PATH_REASONS[first.reason].why}`;
    const settledBy = (isOneFolder ? [real] : paths).map((value): Permission => ({ kind: "folder", value }));
    return question(why, { settledBy, caution: "Undo cannot take back changes there." });
  }
  // A file that does not exist yet cannot be made writable by itself.
  const isNewFile = !resolver.kind(real) && !isFolder && /.\.[a-z]\w{0,4}$/i.test(posix.basename(real));
  const value = isNewFile ? posix.dirname(real) : real;
  if (isWithin(areas.home ?? "/", value) || areas.holdsHidden(value))
    return refusal(`would open ${value}, which holds the user's private files. Name a folder in it`);
  return askFor([{ kind: "folder", value }], `writes to ${resolver.describe(value)}`, "is outside the workspace");
}
