// A permission is something that the user allows for longer than one command: a rule, a host, a path or a variable. It is
// one entry of a setting. The panel's bundle holds no schema, so this file imports nothing.

interface PermissionKindRow {
  /** The list setting that it is an entry of. */
  setting: string;
  /** The label of its value on a card. */
  noun: string;
  /** The words before its value on the button that saves it. */
  button: string;
  /** What it lets commands do. The value follows. */
  allows: string;
}

export const PERMISSION_KINDS = {
  rule: { setting: "rules", noun: "Rule", button: "Always allow", allows: "run unasked if they match" },
  outsideRule: {
    setting: "rules",
    noun: "Rule",
    button: "Always allow outside",
    allows: "run outside the sandbox if they match",
  },
  host: { setting: "hosts", noun: "Host", button: "Always allow", allows: "connect to" },
  folder: { setting: "folders", noun: "Folder", button: "Always allow writing to", allows: "write to" },
  readable: { setting: "readable", noun: "Path", button: "Always allow reading", allows: "read" },
  variable: { setting: "variables", noun: "Variable", button: "Always allow", allows: "use the variable" },
} as const satisfies Record<string, PermissionKindRow>;

export type PermissionKind = keyof typeof PERMISSION_KINDS;

/** The value of a rule is its pattern, which the user may edit before it is saved. */
export const isRule = (kind: PermissionKind): boolean => PERMISSION_KINDS[kind].setting === "rules";

/** Such as "a, b and c". With more than `most` items, the rest are counted: "a, b and 3 more". */
export function listed(items: readonly string[], most = Infinity): string {
  const shown = items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join();
}

/** Such as "write to ../a and ../b and read ../notes". `show` writes a value. */
export function describePermissions(
  permissions: readonly { kind: PermissionKind; value: string }[],
  show = (value: string): string => value,
): string {
  const valuesOf = (kind: PermissionKind): string[] =>
    permissions.flatMap((one) => (one.kind === kind ? show(one.value) : []));
  const kinds = [...new Set(permissions.map(({ kind }) => kind))];
  return kinds.map((kind) => `${PERMISSION_KINDS[kind].allows} ${listed(valuesOf(kind))}`).join(" and ");
}

/** A path in the directory `cwd` or beside it, as it would be typed there. Any other value stays as it is. */
export function shortPath(value: string, cwd: string): string {
  const parent = cwd.slice(0, cwd.lastIndexOf("/") + 1);
  if (value.startsWith(`${cwd}/`)) return value.slice(cwd.length + 1);
  return parent.length > 1 && value.startsWith(parent) ? `../${value.slice(parent.length)}` : value;
}
