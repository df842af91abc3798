// The settings of git that a sandboxed command may change: those that run no program and send nothing to a new address.

/** A key is as `git config --list` prints it. Its middle part, such as a branch's name, may hold dots. */
const HARMLESS_KEY = new RegExp(
  `^(${[
    String.raw`core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)`,
    String.raw`core\.(autocrlf|eol|safecrlf|quotepath|sparsecheckout(cone)?|longpaths|whitespace|abbrev|untrackedcache)`,
    String.raw`core\.sharedrepository|receive\.denynonfastforwards`,
    String.raw`extensions\.(worktreeconfig|objectformat|refstorage|relativeworktrees)|init\.defaultbranch`,
    String.raw`(advice|color|column|index|rerere|status)\..*|user\.(name|email)|(commit|tag)\.gpgsign|gc\.auto`,
    String.raw`branch\..+\.(merge|rebase|description|vscode-merge-base)`,
    String.raw`remote\..+\.(fetch|tagopt|prune|promisor|partialclonefilter)`,
    String.raw`pull\.(rebase|ff)|push\.(autosetupremote|followtags)|fetch\.prune|merge\.(ff|conflictstyle)`,
    String.raw`rebase\.(autostash|autosquash|updaterefs)|diff\.(renames|algorithm|submodule)|log\.(date|decorate)`,
    String.raw`submodule\.(active|.+\.(active|branch|ignore))|lfs\.(repositoryformatversion|.+\.(access|locksverify))`,
  ].join("|")})$`,
  "i",
);

/** Keys that are harmless with these values. */
const HARMLESS_VALUES: [key: RegExp, value: RegExp][] = [
  [/^submodule\..+\.update$/i, /^(checkout|rebase|merge|none)$/],
  [/^push\.default$/i, /^(simple|current|upstream|nothing)$/],
  [/^core\.fsmonitor$/i, /^false$/],
  [/^filter\.lfs\.(clean|smudge|process|required)$/, /^(git-lfs ((clean|smudge) -- %f|filter-process)|true)$/],
];

/** Where a branch is pushed to. Git takes a value that is no remote's name for an address. */
const NAMES_A_REMOTE = /^(branch\..+\.(push)?remote|remote\.pushdefault)$/i;

/** `values` are those that the key is left with, and none if it is removed. */
export function isHarmlessGitSetting(key: string, values: string[], isRemote: (name: string) => boolean): boolean {
  if (NAMES_A_REMOTE.test(key)) return values.every((name) => name === "." || isRemote(name));
  const allowed = HARMLESS_VALUES.find(([pattern]) => pattern.test(key))?.[1];
  return allowed ? values.every((value) => allowed.test(value)) : HARMLESS_KEY.test(key);
}
