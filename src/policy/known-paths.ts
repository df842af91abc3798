// Well-known files, folders and variables: those that hold secrets, grant trust or steer programs. The policy and the
// sandbox both go by these lists.
import { foldCase } from "../files/path-names";

/** The folders in which agents keep their settings, hooks and MCP servers. Their `worktrees` are ordinary files. */
export const AGENT_FOLDERS: readonly string[] = [".claude", ".codex", ".cursor", ".gemini"];

/** What decides, at the top of a workspace folder, what the editor or an agent runs. So do `*.code-workspace` files. */
export const PROTECTED_NAMES: readonly string[] = [
  ...[".vscode", ".mcp.json", ".devcontainer", ".devcontainer.json", ".idea", ...AGENT_FOLDERS],
  ...inFolder(".github", ["hooks", "agents", "copilot", "mcp.json"]),
];

export const isWorkspaceFile = (name: string): boolean => foldCase(name).endsWith(".code-workspace");

const GIT_SETTINGS = /(^|\/)\.git(\/?$|(\/.*)?\/(hooks(\/|$)|config(\.worktree)?$|commondir$))/;

/** Whether the path is a `.git`, or its hooks or its configuration. Case is ignored, as macOS's disks ignore it. */
export const isGitSetting = (path: string): boolean => GIT_SETTINGS.test(foldCase(path));

/** Whether a path has a protected name in it, at any depth. */
export function grantsTrust(path: string): boolean {
  const names = AGENT_FOLDERS.reduce((rest, one) => rest.replaceAll(`/${one}/worktrees/`, "/"), `/${foldCase(path)}/`);
  return (
    isGitSetting(path) ||
    names.includes(".code-workspace/") ||
    PROTECTED_NAMES.some((name) => names.includes(`/${name}/`))
  );
}

function inFolder(folder: string, paths: string[]): string[] {
  return paths.map((path) => `${folder}/${path}`);
}

/**
 * Well-known stores of credentials, relative to the home folder. The sandbox never shows one unless `readable` names it,
 * also where it lies in a folder that is shown.
 */
export const CREDENTIAL_STORES: readonly string[] = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".pgpass", ".pypirc"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".config/doctl", ".config/rclone", ".fly"],
  ...[".config/gh", ".config/glab-cli", ".config/hub", ".config/github-copilot"],
  ...[".vault-token", ".terraform.d/credentials.tfrc.json", ".cargo/credentials", ".cargo/credentials.toml"],
  ...[".gem/credentials", ".cache/huggingface/token", ".pulumi/credentials.json", ".claude.json", ...AGENT_FOLDERS],
  ...[".password-store", ".config/op", ".config/sops", ".local/share/keyrings", "Library/Keychains"],
  ...[".bash_history", ".zsh_history"],
  // Browsers' profiles.
  ...[".mozilla", "snap/firefox", "snap/chromium", "Library/Cookies", "Library/Safari"],
  ...inFolder(".config", ["google-chrome", "chromium", "BraveSoftware", "microsoft-edge"]),
  ...inFolder("Library/Application Support", [
    "Google/Chrome",
    "Chromium",
    "BraveSoftware",
    "Microsoft Edge",
    "Firefox",
  ]),
  // Editors' storage.
  ...["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf"].flatMap((name) => [
    `.config/${name}`,
    `Library/Application Support/${name}`,
  ]),
  ...[".vscode-server/data", ".vscode-server-insiders/data", ".local/share/code-server", ".config/code-server"],
];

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

export function isSecretFile(path: string): boolean {
  return SECRET_FILE.test(foldCase(path)) && !NO_SECRET.test(path);
}

/** Whether a name pattern that a program matches itself (`--include='.en*'`) is aimed at a secrets file. */
export function aimsAtSecret(pattern: string): boolean {
  const plain = pattern.slice(-256).replace(/\[(.)\]/g, "$1");
  return isSecretFile(plain.replaceAll("*", "")) || /(^|\/|\*)\.(en?\*|en\?|e\?v|\?nv|\*n?v)\**$/i.test(plain);
}

export function isHarmlessVariable(name: string): boolean {
  return /^(CI|TZ|LANG|LC_\w+|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|NODE_ENV|DEBUG|RUST_LOG|RUST_BACKTRACE)$/.test(name);
}

const STEERING_VARIABLES = [
  /^((LD|DYLD|BASH|GIT)_\w+|PATH|CDPATH|ENV|IFS|HOME|PWD|OLDPWD|SHELL|PS[0-4]|PROMPT_COMMAND|NODE_OPTIONS)$/,
  /^(SHELLOPTS|BASHOPTS|GLOBIGNORE|GLOBSORT|EXECIGNORE|POSIXLY_CORRECT|TMPDIR|HISTFILE|PAGER|EDITOR|VISUAL)$/,
  // Bash evaluates what is assigned to these as arithmetic.
  /^(S?RANDOM|SECONDS|OPTIND|HISTCMD|LINENO|BASHPID|MAILCHECK|DIRSTACK|FUNCNEST|TMOUT)$/,
];

/** Whether the variable decides which code runs, or how bash reads the commands that follow. */
export function steersShell(name: string): boolean {
  return STEERING_VARIABLES.some((pattern) => pattern.test(name));
}
