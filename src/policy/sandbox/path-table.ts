// The table of paths: which are hidden, read-only or writable in the sandbox, and why. Verdicts, mounts, the profile for
// macOS and the notes on a failure all read it. A path that it does not cover is read-only.
import { foldCase, isWithin, isWithinAny } from "../../files/path-names";
import { isPattern } from "../../files/path-patterns";
import type { Settings } from "../../settings/table";
import { AGENT_FOLDERS, CREDENTIAL_STORES, PROTECTED_NAMES } from "../known-paths";

/**
 * - `hidden`: a folder looks empty, and a file cannot be opened.
 * - `locked`: read-only, though it lies in the workspace. It only takes writing away, so in a hidden folder it stays hidden.
 * - `shown`: read-only, though the folder around it cannot be seen.
 * - `absent`: it looks empty, and takes no writes. `private`: a writable folder of the sandbox's own takes its place.
 */
export type PathAccess = "hidden" | "locked" | "writable" | "shown" | "absent" | "private";

/** Of two rows for one path, the earlier reason decides. `why` is a clause that follows the path. */
export const PATH_REASONS = {
  credentials: { access: "hidden", why: "holds credentials" },
  setting: { access: "hidden", why: "is listed in the hidden setting" },
  own: { access: "hidden", why: "holds Bash MCP's own files" },
  system: { access: "hidden", why: "holds other programs' sockets and files" },
  protected: { access: "locked", why: "decides what the editor or an agent runs" },
  git: { access: "locked", why: "decides what git runs" },
  noUndo: { access: "locked", why: "Undo cannot bring back" },
  hardLinked: { access: "locked", why: "shares files with a folder outside the workspace, where there is no Undo" },
  workspace: { access: "writable", why: "is in the workspace" },
  /** A git folder that lies elsewhere, or an agent's worktrees. */
  workspacePart: { access: "writable", why: "belongs to the workspace" },
  /** What TMPDIR names. */
  temporary: { access: "writable", why: "holds temporary files" },
  readable: { access: "shown", why: "is outside the workspace" },
  usersTmp: { access: "shown", why: "is the user's: no sandboxed command made it" },
  tool: { access: "shown", why: "is outside the workspace" },
  configuration: { access: "shown", why: "is a copy of the user's file, less its secrets" },
  /** A folder in the home folder that holds the workspace. A write beside the workspace must fail, and not get lost. */
  besideWorkspace: { access: "absent", why: "is outside the workspace" },
  home: { access: "private", why: "is in the user's home folder" },
  cache: { access: "private", why: "is a cache, of which the sandbox has its own copy" },
} as const satisfies Record<string, { access: PathAccess; why: string }>;

export type PathReason = keyof typeof PATH_REASONS;

export interface PathRow {
  /** With the links above it resolved. The row covers all below it too. */
  path: string;
  reason: PathReason;
  /** The file or folder that takes its place inside. */
  replacement?: string;
  /** The text that it has inside, in place of its own. */
  content?: string;
  /** It is a link, and leads there. */
  linkTo?: string;
}

const ORDER = Object.keys(PATH_REASONS);

export const accessOf = (row: PathRow | undefined): PathAccess | undefined => row && PATH_REASONS[row.reason].access;

export const isHidden = (row: PathRow | undefined): boolean => accessOf(row) === "hidden";

/** Whether a command inside finds something else than the user's file at the row's path. */
export const isOutOfSight = (row: PathRow | undefined): boolean => /hidden|absent|private/.test(accessOf(row) ?? "");

export function rowsOf(reason: PathReason, paths: Iterable<string>): PathRow[] {
  return [...new Set(paths)].map((path) => ({ path, reason }));
}

const plainPaths = (entries: string[], resolve: (path: string) => string): string[] =>
  entries.flatMap((entry) => (isPattern(entry) ? [] : resolve(entry)));

/** The rows that follow from the settings alone, but for `readable`. The sandbox adds those that it finds on the disk. */
export function rowsFromSettings(
  settings: Settings,
  home: string | undefined,
  resolve: (path: string) => string,
): PathRow[] {
  const workspace = settings.workspace.map((path) => resolve(path));
  const readable = settings.readable.map((path) => resolve(path));
  const inEach = (names: readonly string[]): string[] =>
    workspace.flatMap((top) => names.map((one) => `${top}/${one}`));
  const stores = home ? CREDENTIAL_STORES.map((store) => resolve(`${home}/${store}`)) : [];
  return [
    ...rowsOf("workspace", workspace),
    ...rowsOf("protected", [...inEach(PROTECTED_NAMES), ...settings.protectedFiles.map((path) => resolve(path))]),
    ...rowsOf("workspacePart", inEach(AGENT_FOLDERS.map((folder) => `${folder}/worktrees`))),
    ...rowsOf(
      "credentials",
      stores.filter((store) => !readable.includes(store)),
    ),
    ...rowsOf("setting", plainPaths(settings.hidden, resolve)),
    ...rowsOf("own", plainPaths(settings.ownFolders, resolve)),
  ];
}

/** The paths of `readable` that count. It does not show what the user has hidden, or Bash MCP's own files. */
export function readablePaths(settings: Settings, resolve: (path: string) => string): string[] {
  const closed = plainPaths([...settings.hidden, ...settings.ownFolders], resolve);
  return settings.readable.filter((path) => !isWithinAny(resolve(path), closed));
}

export class PathTable {
  /** Innermost first. A row that takes something away holds in any case of its name, as macOS's disks ignore case. */
  readonly #index: { row: PathRow; folded?: string }[];

  constructor(readonly rows: readonly PathRow[]) {
    this.#index = rows
      .toSorted((a, b) => b.path.length - a.path.length || ORDER.indexOf(a.reason) - ORDER.indexOf(b.reason))
      .map((row) => ({ row, folded: isHidden(row) || accessOf(row) === "locked" ? foldCase(row.path) : undefined }));
  }

  /** The rows that decide about their own path, outermost first. */
  get effective(): PathRow[] {
    return this.#index.flatMap(({ row }) => (this.rowAt(row.path) === row ? row : [])).reverse();
  }

  /** The row of the user's home folder. Its replacement is the private one. */
  get home(): PathRow | undefined {
    return this.rows.find(({ reason }) => reason === "home");
  }

  /** The path in the user's home that one in the private folder stands for. Any other path stays as it is. */
  usersPathOf(path: string): string {
    const { path: home = "", replacement } = this.home ?? {};
    return replacement && isWithin(path, replacement) ? home + path.slice(replacement.length) : path;
  }

  pathsWith(access: PathAccess): string[] {
    return [...new Set(this.rows.flatMap((row) => (accessOf(row) === access ? row.path : [])))];
  }

  /** The row that decides about a resolved path. */
  rowAt(path: string): PathRow | undefined {
    const anyCase = foldCase(path);
    const covering = this.#index.flatMap(({ row, folded }) =>
      (folded ? isWithin(anyCase, folded) : isWithin(path, row.path)) ? row : [],
    );
    const unlocked = covering.find((row) => accessOf(row) !== "locked");
    return accessOf(unlocked) === "writable" ? covering[0] : unlocked;
  }

  /** The hidden and the locked rows in a folder, that of the folder itself included. */
  limitsIn(folder: string): PathRow[] {
    const anyCase = foldCase(folder);
    return this.#index.flatMap(({ row, folded }) => (folded && isWithin(folded, anyCase) ? row : []));
  }
}
