// The shape of a row in the tables of programs, and of what a row makes of a command.
import { type Arg, PIPE, shorten } from "../arg";
import { Flags, type ParsedArgs } from "./flags";

export const NOT_A_READ = "runs a program that no rule covers";

export interface PathUse {
  /** The word that names it, which a pattern has to spell out. */
  arg: Arg;
  text: string;
  /**
   * - `name`: a pattern for names, which the program matches itself;
   * - `guess`: a word that no table describes, which may be a path and may be written;
   * - `write` creates, appends or changes a mode. `overwrite` and the rest lose what was there.
   */
  access: "name" | "read" | "guess" | "write" | "overwrite" | "overwriteTree" | "delete" | "deleteTree" | "move";
  /** The word may as well be the name of a branch. */
  mayBeBranch?: boolean;
  /** The program makes a folder there, and takes an empty one just as well. */
  isNewFolder?: boolean;
  /** Of `find -delete` with tests: the patterns that a deleted name must fit. Empty if the tests are of other kinds. */
  onlyNames?: string[] | undefined;
}

/** What one command does with its arguments. */
export interface ProgramUsage {
  /** Why it is not known to only read. Missing if it is. */
  whyNotRead?: string | undefined;
  paths: PathUse[];
  /** Of a program whose table has subcommands, the first one and the words after it. */
  subcommand?: { name: string; args: Arg[] };
  /** The folders that it changes to first, in order: `git -C src`. */
  folders: Arg[];
  /** It follows the links that it meets below its paths. */
  follows: boolean;
  /** The words that may be unknown without harm. */
  texts: Set<Arg>;
  /** All its words may be unknown, and may even turn into several words. */
  anyWords?: boolean;
  /** For each word made of known flags, how many words it takes up. */
  spans: Map<Arg, number>;
  /** The words among `spans` whose flags do more than read. */
  harmful: Set<Arg>;
  /** Why it may run commands that the line does not show. */
  whyRunsUnknown?: string | undefined;
  /** The commands that it runs, as `find -exec` does. `elsewhere` is in a folder that cannot be known. */
  runs: { args: Arg[]; elsewhere?: boolean }[];
}

export interface ProgramRow {
  flags: Flags;
  /**
   * What its operands are:
   * - `text`: no paths. `any` is the same, and no flag or unknown word can do harm either;
   * - `none`: it takes none as a read;
   * - `read`, `write`, `overwrite`: files. `pattern` is one text and then files to read;
   * - `unknown`: they may be paths, and may be written.
   */
  operands: "any" | "text" | "none" | "read" | "pattern" | "write" | "overwrite" | "unknown";
  /** It does more than read, whatever its flags. */
  writes?: boolean;
  /** Its description holds every long flag, so that a shortened one can be recognised. */
  complete?: boolean;
  /** Its flags end at the first operand. */
  ordered?: boolean;
  /** It takes flags after an operand on macOS too, where most programs read such a flag as a file name. */
  flagsAnywhere?: boolean;
  /** Its flags end at the first operand, which picks one of these. */
  subcommands?: ReadonlyMap<string, ProgramRow>;
  refine?: Refine;
}

/** Adds what a row's flags and `operands` cannot say. The operands that it removes from the list get no other handling. */
export type Refine = (parsedArgs: ParsedArgs, usage: ProgramUsage) => void;

export function program(operands: ProgramRow["operands"], flags = "", more: Partial<ProgramRow> = {}): ProgramRow {
  return { operands, flags: new Flags(flags), ...more };
}

/** A program that does more than read. Its flags are listed to tell text from paths, and to stand within a pattern. */
export function writer(operands: ProgramRow["operands"], flags = "", more: Partial<ProgramRow> = {}): ProgramRow {
  return program(operands, flags, { writes: true, ...more });
}

/** A key may hold several names, with blanks between them. */
export function table<Row>(rows: Record<string, Row>): ReadonlyMap<string, Row> {
  const all = new Map<string, Row>();
  for (const [key, row] of Object.entries(rows)) for (const name of key.split(" ")) all.set(name, row);
  return all;
}

export function emptyUsage(): ProgramUsage {
  return { paths: [], runs: [], folders: [], follows: false, texts: new Set(), spans: new Map(), harmful: new Set() };
}

export function addPath(usage: ProgramUsage, arg: Arg, access: PathUse["access"], text = arg.text): void {
  usage.paths.push({ arg, text, access });
}

/** Why a command with this word is no read. */
export function notHarmless({ source }: Arg): string {
  return `has ${shorten(source)}, which is not known to be harmless`;
}

export function changesFiles({ access }: PathUse): boolean {
  return access !== "read" && access !== "name";
}

/** Whether the path is a stream such as `/dev/null`, whose use touches no file. */
export function isStream({ text, access }: PathUse): boolean {
  if (text === PIPE || /^\/dev\/(null|stdout|stderr|fd\/[12])$/.test(text)) return true;
  return access === "read" && /^(-|\/dev\/(stdin|fd\/0))$/.test(text);
}

/** As `isStream`, but false for a word of which only the start is known. */
export function isSurelyStream(use: PathUse): boolean {
  return !use.arg.unknown && isStream(use);
}

/** The path that the program will open. Many programs expand a tilde that the shell left alone, but not `rm` or readers. */
export function pathText({ arg, text, access }: PathUse, home: string | undefined): string {
  const isLiteral = text === arg.text && (access === "read" || access === "deleteTree");
  return isLiteral ? text : text.replace(/^~(?=\/|$)/, () => home ?? "/~");
}
