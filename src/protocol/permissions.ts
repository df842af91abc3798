// A permission is something that the user allows for longer than one command: a rule, a host or a folder. It is one entry
// of a setting. The panel's bundle holds no schema, so this file imports nothing.

interface PermissionKindRow {
  /** The list setting that it is an entry of. */
  setting: string;
  /** The label of its value on a card. */
  noun: string;
  /** The title of a question that is about it alone. */
  question: string;
  /** The words before its value on the button that saves it. */
  button: string;
  /** What it lets commands do. The value follows. */
  allows: string;
}

export const PERMISSION_KINDS = {
  /** The user may edit its pattern before it is saved. */
  rule: {
    setting: "rules",
    noun: "Rule",
    question: "Allow these commands?",
    button: "Always allow",
    allows: "run unasked if they match",
  },
  host: {
    setting: "hosts",
    noun: "Host",
    question: "Connect to this host?",
    button: "Always allow",
    allows: "connect to",
  },
  folder: {
    setting: "folders",
    noun: "Folder",
    question: "Use this folder?",
    button: "Add folder",
    allows: "work as in the workspace in",
  },
} as const satisfies Record<string, PermissionKindRow>;

export type PermissionKind = keyof typeof PERMISSION_KINDS;
