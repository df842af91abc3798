// The programs that only read, each with the flags that are known to keep it so. The notation is in flags.ts.
import { refineAwk } from "./awk";
import { given, type Reading } from "./flags";
import { program, table, type Usage, use } from "./program";
import { refineSed } from "./sed";

const GREP = `-EFGPiyvwxcLloqsbHhnTZzaIrU -# -R~ -e= -f< -mABCdD= --extended-regexp --fixed-strings --basic-regexp
  --perl-regexp --regexp= --file< --ignore-case --no-ignore-case --word-regexp --line-regexp --null-data --no-messages
  --invert-match --max-count= --byte-offset --line-number --line-buffered --with-filename --no-filename --label=
  --only-matching --quiet --silent --binary-files= --text --directories= --devices= --recursive --dereference-recursive~
  --include% --exclude= --exclude-from< --exclude-dir= --files-without-match --files-with-matches --count --initial-tab
  --null --before-context= --after-context= --context= --group-separator= --no-group-separator --color? --colour? -V`;

const RG = `-sFivxUPwaSubnNopqHIlc0.Vh -L~ -e= -f< -g% -ABCmMjdtTrE= --regexp= --file< --case-sensitive --crlf --encoding=
  --engine= --fixed-strings --ignore-case --invert-match --line-regexp --max-count= --multiline --multiline-dotall
  --no-unicode --null-data --pcre2 --smart-case --stop-on-nonmatch --text --threads= --word-regexp --binary --follow~
  --glob% --iglob% --glob-case-insensitive --hidden --no-hidden --ignore-file< --max-depth= --maxdepth= --max-filesize=
  --no-ignore --no-ignore-dot --no-ignore-exclude --no-ignore-files --no-ignore-global --no-ignore-parent --no-ignore-vcs
  --no-require-git --one-file-system --type= --type-not= --type-add= --type-clear= --type-list --unrestricted
  --after-context= --before-context= --context= --byte-offset --color= --colors= --column --no-column --context-separator=
  --no-context-separator --field-match-separator= --heading --no-heading --include-zero --line-buffered --line-number
  --no-line-number --max-columns= --max-columns-preview --null --only-matching --path-separator= --passthru --pretty
  --quiet --replace= --sort= --sortr= --sort-files --trim --vimgrep --with-filename --no-filename --count --count-matches
  --files-with-matches --files-without-match --json --files --no-config --no-messages --stats`;

const FD = `-HIusiFgalp01q -L~ -dtESoc= -e% --hidden --no-ignore --no-ignore-vcs --unrestricted --case-sensitive
  --ignore-case --glob --regex --fixed-strings --absolute-path --follow~ --full-path --print0 --max-depth= --min-depth=
  --exact-depth= --exclude= --prune --type= --extension% --size= --changed-within= --changed-before= --color=
  --max-results= --strip-cwd-prefix? --quiet`;

const DIFF = `-qscuenyptTNaiEZbwBd -# -r~ -CUWFxIS= -L= -X< --normal --brief --report-identical-files --context? --unified?
  --side-by-side --width= --left-column --suppress-common-lines --show-c-function --label= --expand-tabs --initial-tab
  --recursive~ --no-dereference --new-file --exclude= --exclude-from< --from-file< --to-file< --ignore-case
  --ignore-tab-expansion --ignore-trailing-space --ignore-space-change --ignore-all-space --ignore-blank-lines
  --ignore-matching-lines= --text --strip-trailing-cr --minimal --color?`;

const LS = `-aAbBcCdDfFgGhHiklmnNopqQrRsStuUvxXZ1eO -L~ -IwT= --all --almost-all --author --escape --block-size=
  --ignore-backups --color? --directory --classify? --file-type --format= --full-time --group-directories-first --no-group
  --human-readable --si --hide= --inode --ignore= --dereference~ --numeric-uid-gid --literal --indicator-style= --quote-name
  --quoting-style= --reverse --recursive --size --sort= --time= --time-style= --width=`;

const SORT = `-bdfgiMhnRrVcCmsuz -ktS= -o> --ignore-leading-blanks --dictionary-order --ignore-case --general-numeric-sort
  --month-sort --human-numeric-sort --numeric-sort --random-sort --reverse --sort= --version-sort --check? --key= --merge
  --stable --buffer-size= --field-separator= --parallel= --unique --zero-terminated --output>`;

const JQ = `-nRscrjaSCMe0 --null-input --raw-input --slurp --compact-output --raw-output --raw-output0 --join-output
  --ascii-output --sort-keys --color-output --monochrome-output --tab --indent= --unbuffered --stream --seq --exit-status
  --arg== --argjson== --slurpfile=< --rawfile=< --args --jsonargs -V`;

/** The first operand is a pattern, unless one of these flags says otherwise. */
function patternUnless(...flags: string[]): (reading: Reading) => void {
  return (reading) => void (given(reading, ...flags) ?? reading.operands.shift());
}

function writesSecondOperand({ operands }: Reading, usage: Usage): void {
  for (const output of operands.splice(1)) use(usage, output, "write");
}

/** xxd and tree have parsers of their own, to which `-ps` and `-Lo` mean something else. */
function lonelyValues({ flags }: Reading, usage: Usage): void {
  const odd = flags.find(({ takes, arg }) => takes && !/^(--.*|-.\d*)$/.test(arg.text));
  if (odd) usage.doubt ??= "has a flag with a value among other flags";
}

function refineXxd(reading: Reading, usage: Usage): void {
  lonelyValues(reading, usage);
  writesSecondOperand(reading, usage);
}

function refineJq({ operands }: Reading, usage: Usage): void {
  const filter = operands[0]?.text ?? "";
  if (/(?<![.\w"])(env|import|include|modulemeta)\b|\$\s*ENV\b/.test(filter))
    usage.doubt ??= "reads more than its files";
}

function refineDate({ operands }: Reading, usage: Usage): void {
  if (operands.some(({ text }) => !text.startsWith("+"))) usage.doubt ??= "may set the clock";
}

/** A BSD-style `e` prints the environment of every process. */
function refinePs({ operands }: Reading, usage: Usage): void {
  if (operands.some(({ text }) => !/^[auxwfjlr\d,]+$/.test(text)))
    usage.doubt ??= "may print other processes' variables";
}

function refinePrintenv({ operands }: Reading, usage: Usage): void {
  if (!operands.length) usage.doubt ??= "prints every variable";
}

export const READERS = table({
  "echo true false : basename dirname sleep seq expr tr which type whoami uname nproc tty": program("any"),
  "exit return break continue shift wait": program("text"),
  arch: program("none"),
  pwd: program("none", "-LP"),
  dirs: program("none", "-lpv"),
  jobs: program("text", "-lnprs"),
  "id groups": program("text", "-gGnruz"),
  hostname: program("none", "-sfdiI --short --fqdn"),
  uptime: program("none", "-ps"),
  free: program("none", "-bkmghtw --human --si --total"),
  locale: program("none", "-am"),
  getconf: program("text", "-a"),
  printenv: program("text", "-0", { refine: refinePrintenv }),
  date: program(
    "text",
    "-uRj -I? -dv= -r< --utc --universal --date= --iso-8601? --rfc-3339= --rfc-email --reference<",
    {
      refine: refineDate,
    },
  ),
  ps: program("text", "-AaefFHjlwx -opuUC= --sort= --forest --no-headers --pid= --ppid=", { refine: refinePs }),
  pgrep: program("text", "-aflcinovx -uUP= --full --list-full --list-name --count --exact"),

  ls: program("read", LS),
  tree: program(
    "read",
    "-adfxiqNQpugshDFvtcUrnCJXA -l~ -LPI= -o> --dirsfirst --noreport --prune --gitignore --du --charset= --filelimit= --matchdirs",
    { refine: lonelyValues },
  ),
  cat: program(
    "read",
    "-AbeEnstTuv --show-all --number-nonblank --show-ends --number --squeeze-blank --show-tabs --show-nonprinting",
  ),
  tac: program("read", "-br -s= --before --regex --separator="),
  rev: program("read"),
  nl: program(
    "read",
    "-p -bdfhilnsvw= --body-numbering= --number-format= --number-separator= --number-width= --starting-line-number=",
  ),
  head: program("read", "-qvz -# -cn= --bytes= --lines= --quiet --silent --verbose --zero-terminated"),
  tail: program(
    "read",
    "-qvzfFr -# -cns= --bytes= --lines= --follow? --retry --pid= --quiet --silent --verbose --zero-terminated",
  ),
  wc: program("read", "-cmlLw --bytes --chars --lines --max-line-length --words --total="),
  cut: program(
    "read",
    "-nsz -bcdf= --bytes= --characters= --delimiter= --fields= --complement --only-delimited --output-delimiter=",
  ),
  paste: program("read", "-sz -d= --delimiters= --serial"),
  join: program("read", "-iz -aejotv12= --ignore-case --header --check-order --nocheck-order"),
  comm: program("read", "-123z --check-order --nocheck-order --output-delimiter= --total"),
  sort: program("read", SORT),
  uniq: program(
    "read",
    "-cdDiuz -fsw= --count --repeated --all-repeated? --skip-fields= --ignore-case --skip-chars= --unique --check-chars=",
    {
      refine: writesSecondOperand,
    },
  ),
  tee: program("write", "-aip --append --ignore-interrupts"),
  column: program("read", "-txn -scoN= --table --separator= --output-separator="),
  fold: program("read", "-bs -# -w= --bytes --spaces --width="),
  fmt: program("read", "-cstu -# -wpg= --width="),
  "expand unexpand": program("read", "-ia -t= --tabs="),
  od: program("read", "-abcdfilosxv -AjNt= -w? --address-radix= --skip-bytes= --read-bytes= --format= --width?"),
  hexdump: program("read", "-bcCdoxv -nse="),
  xxd: program("read", "-abCEeipu -cglos=", { ordered: true, refine: refineXxd }),
  strings: program("read", "-afw -# -nte= --all --bytes= --radix="),
  "base64 base32": program("read", "-d -w= --decode --wrap="),
  "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum": program(
    "read",
    "-btz --binary --text --tag --zero",
  ),
  shasum: program("read", "-bt -a= --algorithm="),
  file: program(
    "read",
    "-bhikLNE0 --brief --mime --mime-type --mime-encoding --dereference --no-dereference --extension",
  ),
  stat: program("read", "-Lftx -c= --dereference --file-system --format= --printf= --terse"),
  du: program(
    "read",
    "-0abchHklmPsSx -L~ -dBt= --all --apparent-size --bytes --total --max-depth= --human-readable --si --summarize --exclude= --threshold= --time? --inodes --one-file-system",
  ),
  df: program("read", "-ahHiklmPT -Btx= --human-readable --inodes --total --print-type --output?"),
  realpath: program(
    "read",
    "-eLmPqsz --relative-to< --relative-base< --canonicalize-existing --canonicalize-missing --no-symlinks",
  ),
  readlink: program("read", "-femnqsvz --canonicalize --canonicalize-existing --canonicalize-missing --no-newline"),
  diff: program("read", DIFF),
  cmp: program("read", "-bls -in= --print-bytes --verbose --quiet --silent --bytes= --ignore-initial="),

  "grep egrep fgrep": program("read", GREP, { refine: patternUnless("-e", "--regexp", "-f", "--file") }),
  rg: program("read", RG, { refine: patternUnless("-e", "--regexp", "-f", "--file", "--files") }),
  "fd fdfind": program("pattern", FD),
  jq: program("pattern", JQ, { refine: refineJq }),
  "awk gawk mawk nawk": program("read", "-Fv= -f<! --field-separator= --assign= --file<!", {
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
