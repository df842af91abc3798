// Which names need more than a plain `allow`: files that hold secrets or grant trust, and variables that steer programs.
import { foldCase } from "../files/path-names";

const SECRET_FILE = new RegExp(
  `(^|/)(${[
    String.raw`\.env([._-][^/]*|rc)?`,
    String.raw`[^/]*\.(env|pem|key|p12|pfx|p8|ppk|jks|keystore|kdbx|tfvars|tfstate)`,
    String.raw`id_(rsa|dsa|ecdsa|ed25519)[^/]*`,
    String.raw`\.(netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd|dev\.vars|vault-token)`,
    String.raw`\.?(secrets?|credentials)\.(json|ya?ml|toml|ini|txt)|\.credentials|\.secrets`,
    String.raw`\.(ssh|aws|gnupg)(/.*)?|\.kube/config|\.docker/config\.json`,
  ].join("|")})/?$`,
);
const NO_SECRET = /\.(example|sample|template|dist|defaults|pub|d\.ts)$|(^|\/)(process|import\.meta)\.env$/i;
const GRANTS_TRUST =
  /(^|\/)(\.vscode(\/|$)|\.git(\/?$|\/(.*\/)?(hooks(\/|$)|config(\.worktree)?$|commondir$))|\.mcp\.json$)|\.code-workspace$/;

export function isSecretFile(path: string): boolean {
  return SECRET_FILE.test(foldCase(path)) && !NO_SECRET.test(path);
}

/** Whether a name pattern that a program matches itself (`--include='.en*'`) is aimed at a secrets file. */
export function aimsAtSecret(pattern: string): boolean {
  const plain = pattern.slice(-256).replace(/\[(.)\]/g, "$1");
  return isSecretFile(plain.replaceAll("*", "")) || /(^|\/|\*)\.(en?\*|en\?|e\?v|\?nv|\*n?v)\**$/i.test(plain);
}

export function grantsTrust(path: string): boolean {
  return GRANTS_TRUST.test(foldCase(path));
}

export function isHarmlessVariable(name: string): boolean {
  return /^(CI|TZ|LANG|LC_\w+|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|NODE_ENV|DEBUG|RUST_LOG|RUST_BACKTRACE)$/.test(name);
}

/** Whether the variable decides which code runs, or how bash reads the commands that follow. */
export function steersShell(name: string): boolean {
  return (
    /^((LD|DYLD|BASH|GIT)_\w+|PATH|CDPATH|ENV|IFS|HOME|PWD|OLDPWD|SHELL|PS[0-4]|PROMPT_COMMAND|NODE_OPTIONS)$/.test(
      name,
    ) ||
    /^(SHELLOPTS|BASHOPTS|GLOBIGNORE|GLOBSORT|EXECIGNORE|POSIXLY_CORRECT|TMPDIR|HISTFILE|PAGER|EDITOR|VISUAL)$/.test(
      name,
    ) ||
    // Bash evaluates what is assigned to these as arithmetic.
    /^(S?RANDOM|SECONDS|OPTIND|HISTCMD|LINENO|BASHPID|MAILCHECK|DIRSTACK|FUNCNEST|TMOUT)$/.test(name)
  );
}
