// What a line may do, as the walk finds it. Each action gets a verdict of its own.
import { baseName, enter, type Arg } from "./arg";
import { isHarmlessVariable } from "./known-paths";
import { changesFiles, emptyUsage, isStream, isSurelyStream } from "./programs/program";
import type { PathUse, ProgramUsage } from "./programs/program";
import type { LinePart } from "./syntax/tree";

export interface AssignedVariable {
  name: string;
  value: Arg;
}

export interface ActionBase {
  part: LinePart;
  /** The directory that it happens in, if that can be known. */
  cwd: string | undefined;
  /** Only a ban or a refusing rule applies to it, since it is a guess or a launcher's rule covers it. */
  refusalsOnly: boolean;
}

export interface CommandAction extends ActionBase {
  kind: "command";
  /** The program's base name in lower case, since `CURL` finds curl on macOS. Empty where variables are only set. */
  name: string;
  /** The program and its arguments. */
  args: Arg[];
  /** The words of the wrappers before it. */
  wrappers: Arg[];
  variables: AssignedVariable[];
  usage: ProgramUsage;
  /** It is a wrapper such as `timeout`, which only runs commands that are judged themselves. */
  transparent: boolean;
  /** Text is fed to its standard input. */
  hasInput: boolean;
}

/** A redirection, or another place where bash itself opens or looks up a file. */
export interface FileAction extends ActionBase {
  kind: "file";
  use: PathUse;
}

/**
 * A part of the line that no rule can cover:
 * - `unknown`: it runs a command that cannot be known beforehand;
 * - `evaluation`: bash evaluates a variable's value, and a value made for the purpose can run a command;
 * - `unlisted`: it runs nothing unseen, as a function's definition does not;
 * - `syntax` and `limit`: it could not be read.
 */
export interface UnclearAction extends ActionBase {
  kind: "unknown" | "evaluation" | "syntax" | "limit" | "unlisted";
  why: string;
}

export type Action = CommandAction | FileAction | UnclearAction;

/** A command with no words, wrappers, variables or input, but for what `fields` gives. */
export function commandAction({ part, cwd, refusalsOnly }: ActionBase, fields: Partial<CommandAction>): CommandAction {
  const empty = { name: "", args: [], wrappers: [], variables: [], transparent: false, hasInput: false };
  return { kind: "command", part, cwd, refusalsOnly, usage: emptyUsage(), ...empty, ...fields };
}

/** The program's base name as the line writes it. What allows a program goes by this, and what refuses one by `name`. */
export function writtenName({ args }: CommandAction): string {
  return baseName(args[0]?.text ?? "");
}

/** The directory that an action works in, with a flag such as `git -C` followed. */
export function folderOf(action: Action): string | undefined {
  return action.kind === "command" ? action.usage.folders.reduce(enter, action.cwd) : action.cwd;
}

/** The first file that the command is known to write. */
export function writtenFile({ usage }: CommandAction): PathUse | undefined {
  return usage.paths.find((use) => changesFiles(use) && !isStream(use));
}

/** Whether the word is unknown, and stands where its text could change what the command does. */
export function isUnknownAndMatters(arg: Arg, { anyWords, texts }: ProgramUsage): boolean {
  return Boolean(arg.unknown) && !anyWords && (arg.unknown === "words" || !texts.has(arg));
}

/** Whether the action is known to change no file, wherever it reads. */
export function onlyReads(action: Action): boolean {
  if (action.kind === "file") return action.use.access === "read" || isSurelyStream(action.use);
  if (action.kind !== "command") return false;
  const { name, args, usage, variables, transparent } = action;
  // On a terminal, nohup writes nohup.out.
  if (transparent) return name !== "nohup";
  const known = !args.some((arg) => isUnknownAndMatters(arg, usage));
  const isRead = !usage.whyNotRead && !writtenFile(action);
  return known && isRead && variables.every((variable) => isHarmlessVariable(variable.name));
}
