// The programs that only read, each with the flags that are known to keep it so. The notation is in flags.ts.
import { ARCHIVE_READERS } from "./archives";
import { refineAwk } from "./awk";
import { given, type GivenFlag, type ParsedArgs } from "./flags";
import { program, table, type ProgramUsage, addPath } from "./program";
import { SEARCH_READERS } from "./searches";
import { refineSed } from "./sed";
import { SYSTEM_READERS } from "./system";

const DIFF = `-qscuenyptTNaiEZbwBd -# -r~ -CUWFxIS= -L= -X< --normal --brief --report-identical-files --context? --unified?
  --side-by-side --width= --left-column --suppress-common-lines --show-c-function --label= --expand-tabs --initial-tab
  --recursive~ --no-dereference --new-file --exclude= --exclude-from< --from-file< --to-file< --ignore-case
  --ignore-tab-expansion --ignore-trailing-space --ignore-space-change --ignore-all-space --ignore-blank-lines
  --ignore-matching-lines= --text --strip-trailing-cr --minimal --color? --show-function-line= --tabsize= --ed --rcs
  --suppress-blank-empty --unidirectional-new-file --speed-large-files --line-format= --old-line-format= --new-line-format=
  --unchanged-line-format= --changed-group-format= --unchanged-group-format=`;

/** To BSD's ls, `-I`, `-w` and `-T` take no value, so the next word is checked as a path. `-D` takes one, and is left out. */
const LS = `-aAbBcCdfFgGhHiklmnNopqQrRsStuUvxXZ1eO -L~ -IwT? --all --almost-all --author --escape --block-size=
  --ignore-backups --color? --directory --classify? --file-type --format= --full-time --group-directories-first --no-group
  --human-readable --si --hide= --inode --ignore= --dereference~ --numeric-uid-gid --literal --indicator-style= --quote-name
  --quoting-style= --reverse --recursive --size --sort= --time= --time-style= --width= --kibibytes --tabsize= --zero --context
  --hide-control-chars --show-control-chars --dereference-command-line --hyperlink?`;

const SORT = `-bdfgiMhnRrVcCmsuz -ktS= -o> --ignore-leading-blanks --dictionary-order --ignore-case --general-numeric-sort
  --month-sort --human-numeric-sort --numeric-sort --random-sort --reverse --sort= --version-sort --check? --key= --merge
  --stable --buffer-size= --field-separator= --parallel= --unique --zero-terminated --output> --ignore-nonprinting --debug`;

const JQ = `-nRscrjaSCMe0 --null-input --raw-input --slurp --compact-output --raw-output --raw-output0 --join-output
  --ascii-output --sort-keys --color-output --monochrome-output --tab --indent= --unbuffered --stream --seq --exit-status
  --arg== --argjson== --slurpfile=< --rawfile=< --args --jsonargs -V`;

/** The second operand is a file to write. */
function refineOutputOperand({ operands }: ParsedArgs, usage: ProgramUsage): void {
  for (const output of operands.splice(1)) addPath(usage, output, "overwrite");
}

/** tree takes each value from a word of its own, so to it `-Lo 2 x` is two flags. */
function refineTree({ flags }: ParsedArgs, usage: ProgramUsage): void {
  const suspicious = flags.some(
    ({ name, value, arg, valueArg }) => name.length === 2 && arg === valueArg && /\D/.test(value?.text ?? ""),
  );
  if (suspicious) usage.whyNotRead ??= "has a flag with a value among other flags";
}

/** xxd reads one flag from a word, so to it `-ps` takes no value. */
function refineXxd(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  if (parsedArgs.flags.some(({ takes, arg }) => takes && !/^-.\d*$/.test(arg.text)))
    usage.whyNotRead ??= "has a flag with a value among other flags";
  refineOutputOperand(parsedArgs, usage);
}

function refineTee(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  if (given(parsedArgs, "-a", "--append")) return;
  for (const output of parsedArgs.operands.splice(0)) addPath(usage, output, "overwrite");
}

function refineStrings({ args }: ParsedArgs, usage: ProgramUsage): void {
  if (args.some(({ text }) => text.startsWith("@"))) usage.whyNotRead ??= "takes more arguments from a file";
}

/** iconv takes an encoding with a slash in it for a file. */
function refineIconv({ flags }: ParsedArgs, usage: ProgramUsage): void {
  const mayBeFile = ({ takes, value }: GivenFlag): boolean =>
    takes === "=" && Boolean(value?.unknown ?? !/^[\w-]+(\/\/[A-Z]+)*$/.test(value?.text ?? ""));
  if (flags.some(mayBeFile)) usage.whyNotRead ??= "may read an encoding from a file";
}

function refineJq({ operands }: ParsedArgs, usage: ProgramUsage): void {
  const filter = operands[0]?.text ?? "";
  // A comment or an interpolation makes it hard to say where a string ends.
  const code = /#|\\\(/.test(filter) ? filter : filter.replace(/"(?:\\.|[^"\\])*"?/gs, '""');
  if (/(?<![.\w])(env\b(?!:)|(import|include|modulemeta)\b)|(?<!\.)\bENV\b/.test(code))
    usage.whyNotRead ??= "reads more than its files";
}

export const READERS = table({
  ...SYSTEM_READERS,
  ...SEARCH_READERS,
  ...ARCHIVE_READERS,
  ls: program("read", LS),
  tree: program(
    "read",
    "-adfxiqNQpugshDFvtcUrnCJXA -l~ -LPI= -o> --dirsfirst --noreport --prune --gitignore --du --charset= --filelimit= --matchdirs --filesfirst --ignore-case --inodes --si --sort= --timefmt=",
    { flagsAnywhere: true, refine: refineTree },
  ),
  cat: program(
    "read",
    "-AbeEnstTuv --show-all --number-nonblank --show-ends --number --squeeze-blank --show-tabs --show-nonprinting",
  ),
  tac: program("read", "-br -s= --before --regex --separator="),
  "rev tsort": program("read"),
  sum: program("read", "-rs"),
  bc: program("read", "-lqs --mathlib --quiet"),
  shuf: program("read", "-erz -in= -o> --echo --input-range= --head-count= --repeat --output>"),
  pr: program("read", "-adJmtT -# -hlowW= -ns? --merge --omit-header --width="),
  iconv: program("read", "-cls -ft= -o> --from-code= --to-code= --output>", { refine: refineIconv }),
  nl: program(
    "read",
    "-p -bdfhilnsvw= --body-numbering= --number-format= --number-separator= --number-width= --starting-line-number= --line-increment= --no-renumber",
  ),
  head: program("read", "-qvz -# -cn= --bytes= --lines= --quiet --silent --verbose --zero-terminated"),
  tail: program(
    "read",
    "-qvzfFr -# -cns= --bytes= --lines= --follow? --retry --sleep-interval= --pid= --quiet --silent --verbose --zero-terminated",
  ),
  wc: program("read", "-cmlLw --bytes --chars --lines --max-line-length --words --total="),
  cut: program(
    "read",
    "-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --only-delimited --output-delimiter= --zero-terminated",
  ),
  paste: program("read", "-sz -d= --delimiters= --serial"),
  join: program("read", "-iz -aejotv12= --ignore-case --header --check-order --nocheck-order"),
  comm: program("read", "-123z --check-order --nocheck-order --output-delimiter= --total"),
  sort: program("read", SORT),
  uniq: program(
    "read",
    "-cdDiuz -fsw= --count --repeated --all-repeated? --skip-fields= --ignore-case --skip-chars= --unique --check-chars= --group?",
    {
      refine: refineOutputOperand,
    },
  ),
  tee: program("write", "-aip --append --ignore-interrupts", { refine: refineTee }),
  column: program("read", "-txdeJL -n? -scoNRHW= --table --separator= --output-separator= --table-columns= --json"),
  fold: program("read", "-bs -# -w= --bytes --spaces --width="),
  // To BSD's fmt, `-p` takes no value.
  fmt: program("read", "-cstu -# -p? -wg= --width="),
  "expand unexpand": program("read", "-ia -t= --tabs="),
  od: program(
    "read",
    "-abcdfilosxv -AjNt= -w? --address-radix= --skip-bytes= --read-bytes= --format= --width? --endian= --output-duplicates",
  ),
  hexdump: program("read", "-bcCdoxv -nse= --canonical --length= --skip= --no-squeezing"),
  xxd: program("read", "-abCdEeipru -cglos=", { ordered: true, refine: refineXxd }),
  strings: program("read", "-adfw -# -nte= --all --data --bytes= --radix= --encoding=", { refine: refineStrings }),
  // To macOS's base64, `-i` takes the next word, so the word after `-i -w` is a file.
  "base64 base32": program("read", "-dDi -w? --decode --ignore-garbage --wrap?"),
  "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum": program(
    "read",
    "-btz --binary --text --tag --zero",
  ),
  shasum: program("read", "-bt -a= --algorithm= --binary --text --tag"),
  file: program(
    "read",
    "-bhikLNE0 --brief --mime --mime-type --mime-encoding --dereference --no-dereference --extension --keep-going --no-pad -r -F= --separator=",
  ),
  // To BSD's stat, `-f` and `-t` take the next word, so the word after `-f -c` is a file.
  stat: program("read", "-Lftx -c? --dereference --file-system --format? --printf? --terse"),
  du: program(
    "read",
    "-0abchHklmPsSx -L~ -dBt= --all --apparent-size --bytes --total --max-depth= --human-readable --si --summarize --exclude= --threshold= --time? --inodes --one-file-system --block-size= --null --separate-dirs --time-style= -X< --exclude-from<",
  ),
  df: program(
    "read",
    "-ahHiklmPT -Btx= --human-readable --inodes --total --print-type --output? --all --local --si --portability --block-size= --type= --exclude-type=",
  ),
  realpath: program(
    "read",
    "-eLmPqsz --relative-to< --relative-base< --canonicalize-existing --canonicalize-missing --no-symlinks --logical --physical --quiet --strip",
  ),
  readlink: program("read", "-femnqsvz --canonicalize --canonicalize-existing --canonicalize-missing --no-newline"),
  diff: program("read", DIFF, { flagsAnywhere: true }),
  cmp: program("read", "-bls -in= --print-bytes --verbose --quiet --silent --bytes= --ignore-initial="),

  jq: program("pattern", JQ, { flagsAnywhere: true, refine: refineJq }),
  // macOS's awk skips a long flag, and would take its value for the program.
  "awk gawk mawk nawk": program("read", "-Fv= -f<! --file<!", {
    ordered: true,
    refine: refineAwk,
  }),
  "sed gsed": program(
    "read",
    `-nErsuz -e= -f<! -i? --quiet --silent --debug --expression= --file<! --follow-symlinks --in-place? --line-length=
     --null-data --zero-terminated --posix --regexp-extended --separate --sandbox --unbuffered --binary`,
    { complete: true, refine: refineSed },
  ),
});
