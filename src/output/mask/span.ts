/** A stretch of text that holds a secret, and what to call it. */
export interface Span {
  start: number;
  end: number;
  label: string;
}

/**
 * What kind of text is searched for secrets:
 * - `command`: a value ends where bash ends it, since a mask must never hide what else the line runs;
 * - `output`: it may be source code, which must be left as it is;
 * - `config file`: it is no source code, so `{ password: value }` counts too;
 * - `env file`: it holds only variables, so each value with a secret's name counts.
 */
export type TextKind = "command" | "output" | "config file" | "env file";
