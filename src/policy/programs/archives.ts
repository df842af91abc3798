// The programs for archives, which only read when they list or print. The notation is in flags.ts.
import { given, type Reading } from "./flags";
import { NOT_A_READ, program, type Usage, use } from "./program";

/** With one of these flags the operands are only read. */
function readsWith(...flags: string[]): (reading: Reading, usage: Usage) => void {
  return (reading, usage) => {
    if (!given(reading, ...flags) || reading.strange.length) usage.doubt ??= NOT_A_READ;
    else for (const operand of reading.operands.splice(0)) use(usage, operand, "read");
  };
}

function refineTar(reading: Reading, usage: Usage): void {
  const { args, operands } = reading;
  // The first word needs no dash: `tar tzf a.tgz`.
  if (args.length === 2 && /^[vzjJ]*t[vzjJ]*f$/.test(args[0]?.text ?? "") && operands.length === 2)
    for (const archive of operands.splice(0).slice(1)) use(usage, archive, "read");
  else if (operands[0] === args[0]) usage.doubt ??= NOT_A_READ;
  else readsWith("-t", "--list")(reading, usage);
  if (args.some(({ text }) => text.includes(":"))) usage.doubt ??= "may name an archive on another machine";
  const archive = given(reading, "-f", "--file");
  if (usage.doubt && archive?.value) use(usage, archive.holder, "write", archive.value.text);
}

/** After the archive, unzip takes no word for a flag that lists. */
function refineUnzip(reading: Reading, usage: Usage): void {
  if (reading.operands.some(({ text }) => text.startsWith("-")) || reading.args.some(({ text }) => text === "--"))
    usage.doubt ??= NOT_A_READ;
  else readsWith("-l", "-p", "-t", "-v")(reading, usage);
}

export const ARCHIVE_READERS = {
  "zcat bzcat xzcat zipinfo": program("read"),
  "gzip gunzip": program("unknown", "-cdltqv --stdout --decompress --list --test", {
    ordered: true,
    refine: readsWith("-c", "--stdout", "-l", "--list", "-t", "--test"),
  }),
  tar: program("unknown", "-tvzjJ -f< --list --verbose --gzip --bzip2 --xz --file<", { refine: refineTar }),
  unzip: program("unknown", "-lptvq", { ordered: true, refine: refineUnzip }),
};
