// The shape of a row in the tables of programs, and of what a row makes of a command.
import type { Arg } from "../arg";
import { Flags, type Reading } from "./flags";

export const NOT_A_READ = "is not known to only read";

export interface PathUse {
  /** The word that names it, which a pattern has to spell out. */
  arg: Arg;
  text: string;
  /** `name` is a pattern that the program matches itself. `remove` takes all that lies below it too. */
  access: "name" | "read" | "write" | "remove";
}

/** What one command does with its arguments. */
export interface Usage {
  /** Why it is not known to only read. Missing if it is. */
  doubt?: string | undefined;
  paths: PathUse[];
  /** The folders that it changes to first, in order: `git -C src`. */
  folders: Arg[];
  /** It follows the links that it meets below its paths. */
  follows: boolean;
  /** The words that may be unknown without harm. */
  texts: Set<Arg>;
  /** They may even turn into several words. */
  anyWords?: boolean;
  /** For each word made of known flags, how many words it takes up. */
  spans: Map<Arg, number>;
  /** Those of them that do more than read. */
  harmful: Set<Arg>;
  /** Why it may run commands that the line does not show. */
  hidden?: string;
  /** The commands that it runs, as `find -exec` does. `elsewhere` is in a folder that cannot be known. */
  runs?: { args: Arg[]; elsewhere: boolean }[];
}

export interface Program {
  flags: Flags;
  /**
   * `text` operands are no paths, and with `any` no word at all can do harm. After the first of `pattern`'s, which is
   * text, come files to read. `unknown` ones may be paths, and may be written.
   */
  operands: "any" | "text" | "none" | "read" | "pattern" | "write" | "unknown";
  /** It does more than read, whatever its flags. */
  acts?: boolean;
  /** Its description holds every long flag, so that a shortened one can be recognised. */
  complete?: boolean;
  /** Its flags end at the first operand. */
  ordered?: boolean;
  /** Its flags end at the first operand, which picks one of these. */
  subcommands?: Table;
  /** What flags and operands alone cannot say. It takes over the operands that it removes from the reading. */
  refine?: (reading: Reading, usage: Usage) => void;
}

export type Table = ReadonlyMap<string, Program>;

export function program(operands: Program["operands"], flags = "", more: Partial<Program> = {}): Program {
  return { operands, flags: new Flags(flags), ...more };
}

/** A program that does more than read. Its flags are listed to tell text from paths, and to stand within a pattern. */
export function actor(operands: Program["operands"], flags = "", more: Partial<Program> = {}): Program {
  return program(operands, flags, { acts: true, ...more });
}

/** A key may hold several names, with blanks between them. */
export function table<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  const all = new Map<string, Row>();
  for (const [key, row] of Object.entries(rows)) for (const name of key.split(" ")) all.set(name, row);
  return all;
}

export function emptyUsage(doubt?: string): Usage {
  return { doubt, paths: [], folders: [], follows: false, texts: new Set(), spans: new Map(), harmful: new Set() };
}

export function use(usage: Usage, arg: Arg, access: PathUse["access"], text = arg.text): void {
  usage.paths.push({ arg, text, access });
}
