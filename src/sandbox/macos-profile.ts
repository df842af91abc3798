// Turns the table of paths into Seatbelt's rules for files. Of the rules that match, the last holds.
import { entryAt } from "../files/disk";
import { isWithinAny, parentsOf } from "../files/path-names";
import { accessOf, type PathTable } from "../policy";

const DEVICES = String.raw`^/dev/(null|zero|tty|stdout|stderr|dtracehelper|ptmx|ttys[0-9]+|fd/[0-9]+)$`;
/** Apple's `mktemp` ignores TMPDIR. Its names end in a dot and at least eight random characters. */
const MKTEMP = String.raw`^/private/var/folders/[^/]+/[^/]+/T/[^/]+\.${"[A-Za-z0-9]".repeat(8)}+(/|$)`;

const text = (value: string): string => `"${value.replace(/["\\]/g, "\\$&")}"`;

/** `own` are the server's folders that commands can write to, and `readable` those that they can only read. */
export function fileRules(paths: PathTable, own: string[], readable: string[]): string {
  const rows = paths.effective;
  const privateFolders = rows.flatMap((row) => (accessOf(row) === "private" && row.replacement) || []);
  const writable = [...paths.pathsWith("writable"), ...privateFolders, ...own, "/private/tmp"];
  const rule = (verdict: "allow" | "deny", operations: string, path: string, how = "subpath"): string =>
    `(${verdict} ${operations} (${how} ${text(path)}))`;
  const ofRows = rows.flatMap((row): string[] => {
    const { path, reason, content, linkTo } = row;
    const access = accessOf(row);
    if (linkTo !== undefined) return [];
    if (access === "writable") return [rule("allow", "file-read* file-write*", path)];
    if (access === "locked" || (access === "shown" && content === undefined))
      return [rule("allow", "file-read*", path), rule("deny", "file-write*", path)];
    if (reason === "cache") return [];
    // Git takes a tracked file for unchanged if it can see its size and time.
    const isInWorkspace = isWithinAny(path, paths.pathsWith("writable"));
    return [
      rule("deny", "file-read* file-write*", path),
      ...(isInWorkspace ? [rule("allow", "file-read-metadata", path)] : []),
    ];
  });
  // A rule goes by a path's name. So what holds a limited path, and a writable folder itself, must keep its name.
  const limited = rows.flatMap((row) =>
    /hidden|locked/.test(accessOf(row) ?? "") && entryAt(row.path) ? parentsOf(row.path) : [],
  );
  const fixed = new Set([...limited.filter((folder) => isWithinAny(folder, writable)), ...writable]);
  return [
    "(deny file-write*)",
    `(allow file-write* (regex #"${DEVICES}") (regex #"${MKTEMP}") (subpath "/private/tmp"))`,
    '(deny file-read* file-write* (regex #"^/private/tmp/bash-mcp-"))',
    ...ofRows,
    ...readable.map((path) => rule("allow", "file-read*", path)),
    ...[...privateFolders, ...own].map((path) => rule("allow", "file-read* file-write*", path)),
    // Programs look at each folder and link on the way to a file.
    "(allow file-read-metadata (vnode-type DIRECTORY) (vnode-type SYMLINK))",
    ...[...fixed].map((path) => rule("deny", "file-write-unlink", path, "literal")),
  ].join("\n");
}
