// git's subcommands. Flags that write (`--output`) or start a program (`--ext-diff`, `grep -O`) are not harmless.
import { literal, shorten, type Arg } from "../arg";
import { under, type PathResolver } from "../path-resolver";
import { given, type ParsedArgs } from "./flags";
import { addPath, notHarmless, program, table, writer } from "./program";
import type { ProgramRow, ProgramUsage, Refine } from "./program";

const DIFF = `-pusRawbWzrD -U? -MCB? -SGI= --patch --no-patch --unified? --raw --patch-with-stat --minimal --patience
  --histogram --diff-algorithm= --stat? --stat-width= --compact-summary --numstat --shortstat --dirstat? --summary --name-only
  --name-status --submodule? --color? --no-color --color-moved? --color-words? --word-diff? --word-diff-regex= --no-renames
  --check --full-index --binary --abbrev? --find-renames? --find-copies? --diff-filter= --pickaxe-all --pickaxe-regex
  --relative? --text --ignore-cr-at-eol --ignore-space-at-eol --ignore-space-change --ignore-all-space --ignore-blank-lines
  --function-context --exit-code --quiet --no-ext-diff --no-textconv --ignore-submodules? --src-prefix= --dst-prefix=
  --no-prefix --cc --output> --find-copies-harder --patch-with-raw --stat-name-width= --stat-graph-width= --stat-count=
  --dirstat-by-file? --cumulative --ws-error-highlight= --inter-hunk-context= --irreversible-delete --break-rewrites?
  --ignore-matching-lines= --indent-heuristic --color-moved-ws= --no-color-moved --find-object= --line-prefix= --default-prefix`;

const LOG = `${DIFF} -# -iEFPgmcq -n= -L% --max-count= --skip= --since= --after= --until= --before= --author= --committer= --grep=
  --all-match --invert-grep --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp --merges --no-merges
  --first-parent --not --all --branches? --tags? --remotes? --exclude= --reflog --cherry --cherry-pick --cherry-mark
  --left-right --left-only --right-only --walk-reflogs --merge --boundary --simplify-by-decoration --full-history
  --ancestry-path? --date-order --author-date-order --topo-order --reverse --no-walk? --pretty? --format? --abbrev-commit
  --no-abbrev-commit --no-abbrev --oneline --notes? --no-notes --relative-date --date= --parents --children --graph --follow
  --decorate? --no-decorate --source --full-diff --count --objects --diff-merges= --root --use-mailmap --mailmap
  --decorate-refs= --decorate-refs-exclude= --min-parents? --max-parents? --simplify-merges --basic-regexp --glob= --encoding=
  --no-show-signature --no-diff-merges --expand-tabs?`;

const REFS = `--list --contains? --no-contains? --merged? --no-merged? --points-at= --sort= --format= --color? --no-color
  --column? --no-column --ignore-case`;

const GREP = `-aiIwvhHEGPFnlLzocpWqr -# -e= -f< -ABCm= --cached --untracked --no-index --text --ignore-case --word-regexp
  --invert-match --full-name --extended-regexp --perl-regexp --fixed-strings --line-number --column --files-with-matches
  --name-only --files-without-match --only-matching --count --color? --no-color --break --heading --show-function
  --function-context --context= --after-context= --before-context= --max-count= --max-depth= --and --or --not --all-match
  --quiet --recurse-submodules --exclude-standard --recursive --basic-regexp --null --threads=`;

/** An operand is a revision, a pattern for paths, or both: `HEAD:.env`, `:(top)src`. */
function refineRevisions({ flags, operands }: ParsedArgs, usage: ProgramUsage): void {
  // Subcommands share lists of flags, and one that takes a value in most may take none in another.
  if (flags.some(({ arg, valueArg }) => valueArg !== arg && /^--(output|ext-diff|textconv)/.test(valueArg.text))) {
    usage.whyNotRead ??= "has a value that may be read as a flag";
  }
  for (const arg of operands.splice(0)) {
    if (/^:([!^]|\(exclude)/.test(arg.text)) continue;
    const path = arg.text.replace(/^:\([^)]*\)|^:\d:|^:\/?|^[^:]*:/, "");
    addPath(usage, arg, "read");
    addPath(usage, arg, "name", path);
    if (path !== arg.text) addPath(usage, arg, "read", path);
  }
}

function reads(flags: string): ProgramRow {
  return program("read", flags, { refine: refineRevisions });
}

const LISTING_FLAGS = ["-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"];

/** With a name and none of the flags that list, `git branch` and `git tag` make one. */
function refineRefs(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const lists = given(parsedArgs, ...LISTING_FLAGS);
  if (parsedArgs.operands.length && !lists) usage.whyNotRead ??= "makes or changes a branch or tag";
}

function refineGrep(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  if (!given(parsedArgs, "-e", "-f")) parsedArgs.operands.shift();
  refineRevisions(parsedArgs, usage);
}

function refineConfig(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  const { operands, unknownFlags } = parsedArgs;
  const [first] = operands;
  const gets =
    given(parsedArgs, "--get", "--get-all", "--get-regexp", "-l", "--list") ?? /^(get|list)$/.test(first?.text ?? "");
  // After `get` or `list`, flags go on: `git config list --file x`.
  const late = operands.find(({ text }) => /^-(?!-(all|local|show-origin|show-scope|name-only|regexp)$)/.test(text));
  if (late) usage.whyNotRead ??= notHarmless(late);
  const scope = given(parsedArgs, "--global", "--system");
  const file = !scope ? ".git/config" : scope.name === "--global" ? "~/.gitconfig" : "/etc/gitconfig";
  if (!unknownFlags.length && (gets || (operands.length === 1 && first?.text.includes(".")))) {
    if (scope) addPath(usage, scope.arg, "read", file);
    return;
  }
  const key = operands.find(({ text }) => text.includes(".")) ?? first ?? unknownFlags[0];
  if (key) addPath(usage, key, "write", file);
}

function atMost(count: number): Refine {
  return ({ operands }, usage) => {
    const extra = operands[count];
    if (extra) usage.whyNotRead ??= `has ${shorten(extra.source)}, with which it writes`;
  };
}

function inShell(line: Arg): Arg[] {
  return [literal("sh"), literal("-c"), line];
}

function refineForeach({ operands }: ParsedArgs, usage: ProgramUsage): void {
  const [line] = operands;
  usage.runs = [{ args: line && operands.length === 1 ? inShell(line) : operands }];
}

function refineBisectRun({ operands }: ParsedArgs, usage: ProgramUsage): void {
  usage.runs = [{ args: operands }];
}

function refineRebase({ flags }: ParsedArgs, usage: ProgramUsage): void {
  usage.runs = flags.flatMap(({ value }) => (value ? [{ args: inShell(value) }] : []));
}

/** `--template` copies hooks into the repository, and `--separate-git-dir` moves them. Either may be shortened. */
function refineInit({ unknownFlags }: ParsedArgs, usage: ProgramUsage): void {
  for (const flag of unknownFlags) addPath(usage, flag, "write", ".git/hooks");
}

function refineWorktreeRemove({ operands }: ParsedArgs, usage: ProgramUsage): void {
  for (const path of operands.splice(0)) addPath(usage, path, "deleteTree");
}

function refineWorktreeAdd({ operands }: ParsedArgs, usage: ProgramUsage): void {
  for (const arg of operands.splice(0, 1))
    usage.paths.push({ arg, text: arg.text, access: "write", isNewFolder: true });
}

function refineClean(parsedArgs: ParsedArgs, usage: ProgramUsage): void {
  if (given(parsedArgs, "-n", "--dry-run")) return;
  const operands = parsedArgs.operands.splice(0);
  for (const path of operands.length ? operands : [literal(".")]) addPath(usage, path, "overwriteTree");
}

/** An operand that is a branch's name is no file, so nothing is lost there. */
function refineCheckout({ operands }: ParsedArgs, usage: ProgramUsage): void {
  for (const arg of operands) usage.paths.push({ arg, text: arg.text, access: "overwrite", mayBeBranch: true });
}

const MESSAGE = "-m= -F< --message= --file<";

const SUBCOMMANDS = table({
  status: reads(
    "-sbvz -u? --short --branch --show-stash --porcelain? --long --verbose --untracked-files? --ignored? --ignore-submodules? --column? --no-column --ahead-behind --no-ahead-behind --renames --no-renames --null -M? --find-renames?",
  ),
  "diff diff-tree diff-index diff-files": reads(
    `${DIFF} --cached --staged --merge-base --no-index --no-commit-id --root --pretty? -ctm`,
  ),
  "log show whatchanged rev-list": reads(LOG),
  shortlog: reads(`${LOG} -nsec --committer --numbered --summary --email --group=`),
  "blame annotate": reads(
    "-blstwefnpc -MC? -L= --root --porcelain --line-porcelain --date= --show-name --show-number --show-email --abbrev? --reverse --first-parent --ignore-rev= --ignore-revs-file< --incremental --minimal --since= --color-lines --color-by-age",
  ),
  grep: program("read", GREP, { refine: refineGrep }),
  "ls-files": reads(
    "-cdmoisukztvf -x= --cached --deleted --modified --others --ignored --stage --unmerged --directory --no-empty-directory --eol --exclude= --exclude-standard --error-unmatch --full-name --recurse-submodules --deduplicate --format= --killed --abbrev? --with-tree= --sparse -X< --exclude-from<",
  ),
  "ls-tree": reads("-drtlz --long --name-only --name-status --object-only --full-name --full-tree --abbrev? --format="),
  "cat-file": reads("-tsep"),
  "rev-parse": reads(
    "-q --verify --quiet --short? --abbrev-ref? --symbolic --symbolic-full-name --all --branches? --tags? --remotes? --git-dir --git-common-dir --absolute-git-dir --git-path= --show-toplevel --show-prefix --show-cdup --show-superproject-working-tree --is-inside-work-tree --is-inside-git-dir --is-bare-repository --is-shallow-repository",
  ),
  "merge-base": reads("-a --all --octopus --independent --is-ancestor --fork-point"),
  describe: reads(
    "--all --tags --contains --abbrev? --exact-match --long --match= --exclude= --always --first-parent --dirty? --candidates=",
  ),
  "name-rev": reads("--tags --refs= --all --name-only --always"),
  "show-ref": reads("-dsq --head --heads --tags --dereference --hash? --verify --abbrev? --quiet"),
  "for-each-ref": program("text", `${REFS} --count=`),
  "check-ignore": reads("-qvnz --quiet --verbose --non-matching --no-index"),
  "check-attr": reads("-az --all --cached"),
  "count-objects": program("none", "-vH --verbose --human-readable"),
  cherry: reads("-v --verbose --abbrev?"),
  "range-diff": reads(`${DIFF} --creation-factor= --no-dual-color --left-only --right-only`),
  "show-branch": reads("-ar --all --remotes --current --list --more? --topo-order --no-color --color?"),
  "hash-object": program("read", "-t= --stdin --no-filters"),
  var: program("text"),
  version: program("none", "--build-options"),
  "symbolic-ref": program("text", "-q --quiet --short", { refine: atMost(1) }),
  branch: program("text", `${REFS} -arvli --all --remotes --verbose --show-current --abbrev? --no-abbrev`, {
    refine: refineRefs,
  }),
  tag: program("text", `${REFS} -li -n? -m=! --message=! -as!`, { refine: refineRefs }),
  config: program(
    "text",
    "-lz --list --get --get-all --get-regexp --local --global --system --show-origin --show-scope --name-only --null --bool --int --path --worktree --includes --type= --default=",
    { ordered: true, refine: refineConfig },
  ),
  remote: program("none", "-v --verbose", { subcommands: table({ "get-url": program("text", "--push --all") }) }),
  reflog: program("none", LOG, { subcommands: table({ "show HEAD": reads(LOG) }) }),
  stash: writer("unknown", "-uakq -m= --message= --include-untracked", {
    subcommands: table({
      list: reads(LOG),
      show: reads(`${DIFF} --include-untracked`),
      push: writer("write", "-uakq -m= --message= --include-untracked"),
    }),
  }),
  worktree: writer("unknown", "", {
    subcommands: table({
      list: program("none", "-vz --porcelain --verbose"),
      add: writer("unknown", "-qd -f! -b= -B=! --quiet --detach --track --no-track", { refine: refineWorktreeAdd }),
      remove: writer("unknown", "-f --force", { refine: refineWorktreeRemove }),
    }),
  }),
  submodule: program("none", "-q --quiet", {
    subcommands: table({
      status: reads("--cached --recursive"),
      foreach: writer("unknown", "-q --quiet --recursive", { ordered: true, refine: refineForeach }),
    }),
  }),
  bisect: writer("unknown", "", {
    subcommands: table({
      log: program("none"),
      run: writer("unknown", "", { ordered: true, refine: refineBisectRun }),
    }),
  }),
  notes: writer("unknown", MESSAGE, {
    subcommands: table({ "list show": reads(""), "add append": writer("unknown", MESSAGE) }),
  }),

  init: writer("unknown", "-q -b= --quiet --initial-branch= --bare --object-format= --ref-format= --shared?", {
    refine: refineInit,
  }),
  add: writer("read", "-AunvfN --all --update --dry-run --verbose --force! --intent-to-add"),
  commit: writer(
    "read",
    `${MESSAGE} -aqvs -n! --all --quiet --verbose --signoff --amend! --no-verify! --no-edit --allow-empty --author= --date= --trailer= --fixup=`,
  ),
  clean: writer("unknown", "-nq -dfxXi! -e=! --dry-run --quiet --force! --exclude=!", { refine: refineClean }),
  "checkout restore rm": writer("unknown", "", { refine: refineCheckout }),
  rebase: writer("unknown", "-qv -i! -x=! --quiet --verbose --exec=!", { refine: refineRebase }),
  merge: writer("unknown", `${MESSAGE} -q --quiet --no-edit --no-ff --ff-only`),
  "push pull fetch": writer("unknown", "-qvu --quiet --verbose --set-upstream --dry-run --progress"),
});

export const GIT = program(
  "none",
  `-Pv -C@ --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects -p! --paginate! --bare! -c=! --config-env=!
   --git-dir<! --work-tree>! --namespace=! --exec-path?!`,
  { subcommands: SUBCOMMANDS },
);

/**
 * The repository that git would use in a folder: its `.git`, or a folder laid out as a bare repository. git obeys the
 * `config` of a bare one, which a clone can bring along as plain files.
 */
export function findRepository(cwd: string, resolver: PathResolver): { path: string; bare: boolean } | undefined {
  for (let folder = resolver.resolve(cwd); folder; folder = folder.slice(0, folder.lastIndexOf("/"))) {
    const has = (name: string): boolean => resolver.kind(under(folder, name)) !== undefined;
    if (has("HEAD") && (has("commondir") || (has("objects") && has("refs")))) return { path: folder, bare: true };
    const dotGit = under(folder, ".git");
    if (has(".git/HEAD") || resolver.isFile(dotGit)) return { path: dotGit, bare: false };
  }
  return undefined;
}
