// What a line may do, as the walk finds it. Each action gets a verdict of its own.
import { type Arg, enter } from "./arg";
import type { Usage } from "./programs/program";
import type { Part } from "./syntax/tree";

export interface Variable {
  name: string;
  value: Arg;
}

interface Located {
  part: Part;
  /** The directory that it happens in, if that can be known. */
  cwd: string | undefined;
  /** It is only a guess, or an allowed launcher answers for it: a ban or a refusing rule counts, and nothing else. */
  refusalsOnly: boolean;
}

export interface Command extends Located {
  kind: "command";
  /** The program's base name. Empty where variables are only set. */
  name: string;
  /** The program and its arguments. */
  args: Arg[];
  /** The words of the wrappers before it. */
  wrappers: Arg[];
  variables: Variable[];
  usage: Usage;
  /** It only passes on to commands that are judged themselves. */
  transparent: boolean;
  /** Text is fed to its standard input. */
  fed: boolean;
}

/** A redirection, or another place where bash itself opens or looks up a file. */
export interface Opening extends Located {
  kind: "file";
  target: Arg;
  writes: boolean;
}

/** A place that cannot be seen into. An `unlisted` one hides no command, but no rule can cover it. */
export interface Obstacle extends Located {
  kind: "unknown" | "syntax" | "limit" | "unlisted";
  why: string;
}

export type Action = Command | Opening | Obstacle;

/** The directory that an action works in, with a flag such as `git -C` followed. */
export function folderOf(action: Action): string | undefined {
  return action.kind === "command" ? action.usage.folders.reduce(enter, action.cwd) : action.cwd;
}
