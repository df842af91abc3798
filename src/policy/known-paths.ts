// Well-known files, folders and variables: those that hold secrets, grant trust or steer programs. The policy and the
// sandbox both go by these lists.
import { foldCase } from "../files/path-names";

/** Names in a workspace that decide what git, the editor or an agent runs. A `*` stands for any text. */
const PROTECTED_NAMES: readonly string[] = [".git", ".vscode", ".mcp.json", "*.code-workspace"];
/** What decides that within a `.git`, after the folder's name. */
const GIT_SETTINGS = /^$|(^|\/)(hooks(\/|$)|config(\.worktree)?$|commondir$)/;

/** Whether one file name is among `PROTECTED_NAMES`. Case is ignored, as macOS's disks ignore it. */
export function isProtectedName(name: string): boolean {
  const lower = foldCase(name);
  return PROTECTED_NAMES.some((known) => (known.startsWith("*") ? lower.endsWith(known.slice(1)) : lower === known));
}

/** Whether a path has a protected name in it. Of a `.git`, only the folder itself, its hooks and its settings count. */
export function grantsTrust(path: string): boolean {
  const names = foldCase(path).split("/");
  return names.some((name, i) =>
    name === ".git" ? GIT_SETTINGS.test(names.slice(i + 1).join("/")) : isProtectedName(name),
  );
}

function inFolder(folder: string, paths: string[]): string[] {
  return paths.map((path) => `${folder}/${path}`);
}

const EDITORS = ["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf"];

/** Files and folders that hold credentials, relative to the home folder. The sandbox hides them. */
export const CREDENTIAL_STORES: readonly string[] = [
  ...[".ssh", ".gnupg", ".netrc", ".git-credentials", ".config/git/credentials", ".pgpass", ".pypirc"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".config/doctl", ".config/rclone", ".fly"],
  ...[".config/gh", ".config/glab-cli", ".config/hub", ".config/github-copilot"],
  ...[".vault-token", ".terraform.d/credentials.tfrc.json", ".cargo/credentials", ".cargo/credentials.toml"],
  ...[".gem/credentials", ".cache/huggingface/token", ".claude/.credentials.json", ".codex/auth.json"],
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
  ...EDITORS.flatMap((name) => [`.config/${name}`, `Library/Application Support/${name}`]),
  ...[".vscode-server/data", ".vscode-server-insiders/data", ".local/share/code-server", ".config/code-server"],
];

/** Package managers' download caches, relative to the home folder. The sandbox has its own copy of each. */
export const DOWNLOAD_CACHES: readonly string[] = [
  ...[".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".nuget/packages"],
  ...[".gradle/wrapper", ".m2/wrapper"],
  ...inFolder(".cache", ["node/corepack", "typescript", "pre-commit", "ccache"]),
  ...inFolder(".cache", ["pip", "uv", "pypoetry", "yarn", "pnpm", "node-gyp", "deno", "go-build", "composer"]),
];

/** Where tools, their libraries and other caches lie, relative to the home folder. Reading there reveals nothing personal. */
export const INSTALLED_TOOLS: readonly string[] = [
  ...[".cache", "Library/Caches"],
  ...inFolder(".local", ["bin", "lib", "share/uv", "share/mise", "share/fnm"]),
  ...[".nvm", ".volta", ".bun", ".deno", ".pyenv", ".rbenv", ".asdf", ".sdkman", ".rustup", ".cargo/bin", "go/bin"],
  ...[".virtualenvs", ".local/share/virtualenvs", "miniconda3", "anaconda3", "miniforge3", ".conda/envs"],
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
