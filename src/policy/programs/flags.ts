// Reads a program's arguments by a short description of its flags.
import { type Arg, isFlag } from "../arg";

/**
 * A description is a list such as `-alh --all -n= -f<`. `-alh` is three flags. Marks after a flag say what it takes:
 *
 * - `=` text, `==` two texts, `?` text only if it is attached;
 * - `<` a file that it reads, `=<` a name and such a file, `>` a file that it writes;
 * - `%` a pattern for file names, `@` a folder to work in;
 * - then `~` if it makes the program follow links, or `!` if it is known but does more than read.
 *
 * `-#` stands for a number, as in `head -20`.
 */
type FlagValueKind = "" | "=" | "==" | "?" | "<" | "=<" | ">" | "%" | "@";

interface Flag {
  name: string;
  takes: FlagValueKind;
  follows: boolean;
  harmless: boolean;
}

export interface GivenFlag extends Flag {
  /** The word that holds the flag, and the word that holds its value: the same one if that is attached. */
  arg: Arg;
  valueArg: Arg;
  value: Arg | undefined;
}

export interface ParsedArgs {
  args: readonly Arg[];
  flags: GivenFlag[];
  operands: Arg[];
  /** Flags that the description lacks, and unknown words that may be any flag. */
  unknownFlags: Arg[];
  /** For each word made of known flags, how many words it takes up. */
  spans: Map<Arg, number>;
}

interface FlagSyntax {
  /** Flags end at the first operand. */
  ordered?: boolean | undefined;
  /** A long flag may be shortened. Safe only where the description is complete: `--pre` is not `--pretty`. */
  abbreviated?: boolean | undefined;
}

export class Flags {
  private parsed: Map<string, Flag> | undefined;

  /** The description is parsed on first use, since most programs are never met. */
  constructor(private readonly description: string) {}

  read(args: readonly Arg[], { ordered, abbreviated }: FlagSyntax = {}): ParsedArgs {
    const parsedArgs: ParsedArgs = { args, flags: [], operands: [], unknownFlags: [], spans: new Map() };
    let open = true;
    for (let i = 0, arg = args[0]; arg; arg = args[++i]) {
      if (open && arg.text === "--" && !arg.unknown) {
        open = false;
      } else if (!open || !isFlag(arg.text)) {
        parsedArgs.operands.push(arg);
        if (ordered) open = false;
      } else {
        const { flags, attached, complete } = this.split(arg.text, abbreviated);
        const takes = flags.at(-1)?.takes ?? "";
        const hasValue = attached !== undefined || Boolean(arg.unknown && takes && !arg.text.startsWith("--"));
        const wanted = takes === "" || takes === "?" ? 0 : takes.length - Number(hasValue);
        const values = complete ? args.slice(i + 1, i + 1 + wanted) : [];
        const value = values.at(-1) ?? (hasValue ? { ...arg, text: attached ?? "" } : undefined);
        const valueArg = values.at(-1) ?? arg;
        for (const flag of flags)
          parsedArgs.flags.push({ ...flag, arg, valueArg, value: flag.takes ? value : undefined });
        if (!complete || (arg.unknown && !hasValue)) parsedArgs.unknownFlags.push(arg);
        else parsedArgs.spans.set(arg, 1 + values.length);
        i += values.length;
      }
    }
    return parsedArgs;
  }

  private get table(): Map<string, Flag> {
    if (this.parsed) return this.parsed;
    const parsed = new Map<string, Flag>();
    for (const [, dashes, body = "", takes, mark] of this.description.matchAll(/(--?)([\w#.-]+)([=?<>%@]*)([~!]?)/g)) {
      for (const name of dashes === "--" ? [`--${body}`] : [...body].map((letter) => `-${letter}`)) {
        parsed.set(name, { name, takes: takes as FlagValueKind, follows: mark === "~", harmless: mark !== "!" });
      }
    }
    return (this.parsed = parsed);
  }

  private split(text: string, abbreviated = false): { flags: Flag[]; attached?: string; complete: boolean } {
    if (text.startsWith("--")) {
      const [name = ""] = text.split("=", 1);
      const longer = abbreviated ? [...this.table.values()].filter((flag) => flag.name.startsWith(name)) : [];
      const flag = this.table.get(name) ?? (longer.length === 1 ? longer[0] : undefined);
      const attached = name === text ? undefined : text.slice(name.length + 1);
      if (!flag || (attached !== undefined && !flag.takes)) return { flags: [], complete: false };
      return { flags: [flag], attached, complete: true };
    }
    const flags = new Set<Flag>();
    let complete = true;
    for (let i = 1; i < text.length; i++) {
      const letter = text.charAt(i);
      const flag = this.table.get(`-${letter}`) ?? (/\d/.test(letter) ? this.table.get("-#") : undefined);
      if (flag) flags.add(flag);
      else complete = false;
      if (flag?.takes) return { flags: [...flags], attached: text.slice(i + 1) || undefined, complete };
    }
    return { flags: [...flags], complete };
  }
}

/** The last of these flags that was given. */
export function given({ flags }: ParsedArgs, ...wanted: string[]): GivenFlag | undefined {
  return flags.findLast(({ name }) => wanted.includes(name));
}
