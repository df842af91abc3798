// The table of paths: which are hidden, read-only or writable in the sandbox, and why. Verdicts, mounts, the profile for
// macOS and the notes on a failure all read it. A path that it does not cover is read-only.
import { foldCase, isWithin } from "../../files/path-names";
import type { Settings } from "../../settings/table";
import { CREDENTIAL_STORES } from "../known-paths";

/** Strictest first, which decides between two rows for one path. `why` is a clause that follows the path. */
export const PATH_REASONS = {
  credentials: { access: "hidden", why: "holds credentials" },
  setting: { access: "hidden", why: "is listed in the hidden setting" },
  own: { access: "hidden", why: "holds Bash MCP's own files" },
  system: { access: "hidden", why: "holds other programs' sockets and files" },
  /** It only takes writing away: in a hidden folder it stays hidden. */
  protected: { access: "readOnly", why: "decides what git, the editor or an agent runs" },
  workspace: { access: "writable", why: "is in the workspace" },
  /** It can be read though it lies in a folder that is hidden, or that the sandbox has replaced. */
  needed: { access: "readOnly", why: "is outside the workspace" },
  cache: { access: "writable", why: "is a cache, of which the sandbox has its own copy" },
} as const;

type PathReason = keyof typeof PATH_REASONS;

export interface PathRow {
  /** With its links resolved. The row covers all below it too. */
  path: string;
  reason: PathReason;
  /** Of a cache, the folder that takes its place inside. */
  replacement?: string;
}

const ORDER = Object.keys(PATH_REASONS);

export const isHidden = (row: PathRow | undefined): boolean => !!row && PATH_REASONS[row.reason].access === "hidden";

export function rowsOf(reason: PathReason, paths: Iterable<string>): PathRow[] {
  return [...new Set(paths)].map((path) => ({ path, reason }));
}

/** The rows that follow from the settings alone. The sandbox adds those that it finds on the disk. */
export function rowsFromSettings(
  settings: Settings,
  home: string | undefined,
  resolve: (path: string) => string,
): PathRow[] {
  const paths: [PathReason, string[]][] = [
    ["workspace", settings.workspace],
    ["protected", settings.protectedFiles],
    ["credentials", home ? CREDENTIAL_STORES.map((store) => `${home}/${store}`) : []],
    ["setting", settings.hidden],
    ["own", settings.ownFolders],
  ];
  return paths.flatMap(([reason, some]) =>
    rowsOf(
      reason,
      some.map((path) => resolve(path)),
    ),
  );
}

export class PathTable {
  /** Innermost first. A row that takes something away holds in any case of its name, as macOS's disks ignore case. */
  readonly #index: { row: PathRow; folded?: string }[];

  constructor(readonly rows: readonly PathRow[]) {
    this.#index = rows
      .toSorted((a, b) => b.path.length - a.path.length || ORDER.indexOf(a.reason) - ORDER.indexOf(b.reason))
      .map((row) => ({ row, folded: isHidden(row) || row.reason === "protected" ? foldCase(row.path) : undefined }));
  }

  get hidden(): string[] {
    return [...new Set(this.rows.filter(isHidden).map(({ path }) => path))];
  }

  pathsOf(reason: PathReason): string[] {
    return [...new Set(this.rows.flatMap((row) => (row.reason === reason ? row.path : [])))];
  }

  /** The row that decides about a resolved path. */
  rowAt(path: string): PathRow | undefined {
    const anyCase = foldCase(path);
    const covering = this.#index.filter(({ row, folded }) =>
      folded ? isWithin(anyCase, folded) : isWithin(path, row.path),
    );
    const unprotected = covering.find(({ row }) => row.reason !== "protected")?.row;
    return isHidden(unprotected) ? unprotected : covering[0]?.row;
  }

  /** The hidden and the protected rows in a folder, that of the folder itself included. */
  limitsIn(folder: string): PathRow[] {
    const anyCase = foldCase(folder);
    return this.#index.flatMap(({ row, folded }) => (folded && isWithin(folded, anyCase) ? row : []));
  }
}
