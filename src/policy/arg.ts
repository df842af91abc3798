import { absolute } from "./path-resolver";

/** A word as the program will receive it, as far as that can be known beforehand. */
export interface Arg {
  /** Of an unknown word, the start that is known. */
  text: string;
  /** How it is written in the line. */
  source: string;
  /** What it can turn into, when its text is not known. */
  unknown?: "number" | "word" | "words";
  /** Of an unknown word, all its text with a stand-in for what is unknown: enough to find a banned command in it. */
  approximation?: string;
  /** The glob that it came from. */
  glob?: string;
  /** It holds `find`'s `{}`, so it stands for any name under a starting point. */
  found?: boolean;
  /** Of such a word, the patterns of `-name`, if every found name must fit one of them. */
  foundNames?: string[] | undefined;
}

/** What `<(…)` becomes. No line can write this name, so it cannot be a descriptor that is open on a file. */
export const PIPE = "/dev/fd/\0";

export function literal(text: string): Arg {
  return { text, source: text };
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function isFlag(text: string): boolean {
  return text.length > 1 && text.startsWith("-");
}

/** A set from a list of names with blanks between them. */
export function names(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

/** Text of any length, short enough for a reason. */
export function shorten(text: string): string {
  return text.length > 80 ? `${text.slice(0, 79)}…` : text;
}

/** The folder that a flag such as `-C` leads to. */
export function enter(cwd: string | undefined, folder: Arg): string | undefined {
  return folder.unknown || folder.found ? undefined : absolute(cwd, folder.text);
}

/** The folder whose names a glob reveals. */
export function globFolder({ glob, text, unknown }: Arg): string[] {
  if (glob === undefined || unknown) return [];
  const fixed = glob.slice(0, glob.search(/[*?[]/));
  return [
    fixed.slice(0, fixed.lastIndexOf("/") + 1) || ".",
    text.slice(0, text.replace(/\/$/, "").lastIndexOf("/") + 1) || ".",
  ];
}
