// The programs that search files, with the flags that keep them reads. The notation is in flags.ts.
import { given, type ParsedArgs } from "./flags";
import { program, type ProgramUsage, type Refine } from "./program";

/** To BSD's grep, `--context` takes a value only after `=`. */
const GREP = `-EFGPiyvwxcLloqsbHhnTZzaIrU -# -R~ -e= -f< -mABCdD= --extended-regexp --fixed-strings --basic-regexp
  --perl-regexp --regexp= --file< --ignore-case --no-ignore-case --word-regexp --line-regexp --null-data --no-messages
  --invert-match --max-count= --byte-offset --line-number --line-buffered --with-filename --no-filename --label=
  --only-matching --quiet --silent --binary-files= --text --directories= --devices= --recursive --dereference-recursive~
  --include% --exclude= --exclude-from< --exclude-dir= --files-without-match --files-with-matches --count --initial-tab
  --null --before-context= --after-context= --context? --group-separator= --no-group-separator --color? --colour? -V
  --binary`;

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
  --files-with-matches --files-without-match --json --files --no-config --no-messages --stats --debug --mmap --no-mmap
  --auto-hybrid-regex --block-buffered --field-context-separator= --no-ignore-messages --ignore --ignore-vcs --unicode
  --no-pcre2 --no-follow --no-multiline --no-fixed-strings --no-text`;

const FD = `-HIusiFgalp01q -L~ -dtESoc= -e% --hidden --no-ignore --no-ignore-vcs --unrestricted --case-sensitive
  --ignore-case --glob --regex --fixed-strings --absolute-path --follow~ --full-path --print0 --max-depth= --min-depth=
  --exact-depth= --exclude= --prune --type= --extension% --size= --changed-within= --changed-before= --color=
  --max-results= --strip-cwd-prefix? --quiet --and= --list-details --newer= --older= --changed-after= --owner= -j=
  --threads= --no-ignore-parent --no-require-git --one-file-system --path-separator= --show-errors --ignore-file<
  --search-path< -xX=! --exec=! --exec-batch=!`;

/** The first operand is a pattern, unless one of these flags says otherwise. */
function patternUnless(...flags: string[]): Refine {
  return (parsedArgs) => void (given(parsedArgs, ...flags) ?? parsedArgs.operands.shift());
}

/** fd hands the names that it finds to the command after `-x`, which ends at a `;`. */
function refineFd(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const { args, flags } = parsedArgs;
  const exec = flags.find(({ name }) => /^(-[xX]|--exec)/.test(name));
  if (!exec?.value) return;
  const rest = args.slice(args.indexOf(exec.valueArg) + 1);
  const end = rest.findIndex(({ text }) => text === ";");
  const found = { text: "", source: "what fd finds", unknown: "words" } as const;
  usage.runs = [{ args: [exec.value, ...(end < 0 ? rest : rest.slice(0, end)), found] }];
  if (end >= 0 && rest.slice(end).some(({ text }) => /^(-\w*[xX]|--exec)/.test(text)))
    usage.whyRunsUnknown = "runs several commands";
}

export const SEARCH_READERS = {
  "grep egrep fgrep": program("read", GREP, {
    flagsAnywhere: true,
    refine: patternUnless("-e", "--regexp", "-f", "--file"),
  }),
  rg: program("read", RG, { flagsAnywhere: true, refine: patternUnless("-e", "--regexp", "-f", "--file", "--files") }),
  "fd fdfind": program("pattern", FD, { flagsAnywhere: true, refine: refineFd }),
};
