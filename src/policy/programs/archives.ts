// The programs for archives, which only read when they list or print. The notation is in flags.ts.
import { refineCompressor } from "./writers";
import { given, type ParsedArgs } from "./flags";
import { NOT_A_READ, program, type ProgramUsage, type Refine, addPath } from "./program";

/** With one of these flags the operands are only read. */
function readsWith(...flags: string[]): Refine {
  return (parsedArgs, usage) => {
    if (!given(parsedArgs, ...flags) || parsedArgs.unknownFlags.length) usage.whyNotRead ??= NOT_A_READ;
    else for (const operand of parsedArgs.operands.splice(0)) addPath(usage, operand, "read");
  };
}

function refineGzip(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  readsWith("-c", "--stdout", "-l", "--list", "-t", "--test")(parsedArgs, usage);
  refineCompressor(parsedArgs, usage);
}

function refineTar(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const { args, operands } = parsedArgs;
  // The first word needs no dash: `tar tzf a.tgz`.
  if (args.length === 2 && /^[vzjJ]*t[vzjJ]*f$/.test(args[0]?.text ?? "") && operands.length === 2)
    for (const archive of operands.splice(0).slice(1)) addPath(usage, archive, "read");
  else if (operands[0] === args[0]) usage.whyNotRead ??= NOT_A_READ;
  else readsWith("-t", "--list")(parsedArgs, usage);
  if (args.some(({ text }) => text.includes(":"))) usage.whyNotRead ??= "may name an archive on another machine";
  const creates = /^(-?[a-zA-Z]*c[a-zA-Z]*|--create)$/.test(args[0]?.text ?? "");
  const archive = given(parsedArgs, "-f", "--file");
  if (usage.whyNotRead && archive?.value)
    addPath(usage, archive.valueArg, creates ? "overwrite" : "guess", archive.value.text);
}

/** After the archive, unzip takes no word for a flag that lists. */
function refineUnzip(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  if (parsedArgs.operands.some(({ text }) => text.startsWith("-")) || parsedArgs.args.some(({ text }) => text === "--"))
    usage.whyNotRead ??= NOT_A_READ;
  else readsWith("-l", "-p", "-t", "-v")(parsedArgs, usage);
}

export const ARCHIVE_READERS = {
  "zcat bzcat xzcat zipinfo": program("read"),
  "gzip gunzip": program("unknown", "-cdltqv --stdout --decompress --list --test", {
    ordered: true,
    refine: refineGzip,
  }),
  tar: program("unknown", "-tvzjJ -f< --list --verbose --gzip --bzip2 --xz --file<", {
    flagsAnywhere: true,
    refine: refineTar,
  }),
  unzip: program("unknown", "-lptvq", { ordered: true, refine: refineUnzip }),
};
