// Well-known files and folders. The policy, the sandbox and Undo all go by these lists.
import { foldCase } from "../files/path-names";

/** Names in a workspace that decide what the editor and agents trust. A `*` stands for any text. */
const TRUSTED_NAMES: readonly string[] = [".vscode", ".mcp.json", "*.code-workspace"];

/** Whether one file name is among `TRUSTED_NAMES`. Case is ignored, as macOS's disks ignore it. */
export function isTrustedName(name: string): boolean {
  const lower = foldCase(name);
  return TRUSTED_NAMES.some((known) => (known.startsWith("*") ? lower.endsWith(known.slice(1)) : lower === known));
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
  ...["google-chrome", "chromium", "BraveSoftware", "microsoft-edge"].map((name) => `.config/${name}`),
  ...["Google/Chrome", "Chromium", "BraveSoftware", "Microsoft Edge", "Firefox"].map(
    (name) => `Library/Application Support/${name}`,
  ),
  // Editors' storage.
  ...EDITORS.flatMap((name) => [`.config/${name}`, `Library/Application Support/${name}`]),
  ...[".vscode-server/data", ".vscode-server-insiders/data", ".local/share/code-server", ".config/code-server"],
];

/** Package managers' download caches, relative to the home folder. The sandbox has its own copy of each. */
export const DOWNLOAD_CACHES: readonly string[] = [
  ...[".npm", ".yarn/berry", ".local/share/pnpm/store", ".bun/install/cache"],
  ...[".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".gradle/caches", ".nuget/packages"],
  ...[
    ".gradle/wrapper",
    ".m2/wrapper",
    ".cache/node/corepack",
    ".cache/typescript",
    ".cache/pre-commit",
    ".cache/ccache",
  ],
  ...["pip", "uv", "pypoetry", "yarn", "pnpm", "node-gyp", "deno", "go-build", "composer"].map(
    (name) => `.cache/${name}`,
  ),
];

/** Where tools, their libraries and other caches lie, relative to the home folder. Reading there reveals nothing personal. */
export const INSTALLED_TOOLS: readonly string[] = [
  ...[
    ".cache",
    "Library/Caches",
    ".local/bin",
    ".local/lib",
    ".local/share/uv",
    ".local/share/mise",
    ".local/share/fnm",
  ],
  ...[".nvm", ".volta", ".bun", ".deno", ".pyenv", ".rbenv", ".asdf", ".sdkman", ".rustup", ".cargo/bin", "go/bin"],
  ...[".virtualenvs", ".local/share/virtualenvs", "miniconda3", "anaconda3", "miniforge3", ".conda/envs"],
];
