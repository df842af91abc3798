// What the sandbox hides on this machine beside the home folder: the stores of credentials that variables have moved, what
// the user's patterns match, and in WSL the files of Windows and of the other distributions.
import { join, relative, resolve } from "node:path";
import { entriesOf, entryAt, realPath } from "../files/disk";
import type { SystemMount } from "../files/mount-info";
import { isWithin } from "../files/path-names";
import { isPattern, patternTest } from "../files/path-patterns";
import { CREDENTIAL_STORES } from "../policy";
import { DiskCache } from "./stamps";

/** Variables that move a folder out of the home folder, and with it the credentials that it holds. */
const MOVED_FOLDERS = {
  XDG_CONFIG_HOME: ".config",
  XDG_CACHE_HOME: ".cache",
  XDG_DATA_HOME: ".local/share",
  CARGO_HOME: ".cargo",
  HF_HOME: ".cache/huggingface",
  GNUPGHOME: ".gnupg",
  DOCKER_CONFIG: ".docker",
  GH_CONFIG_DIR: ".config/gh",
  CLOUDSDK_CONFIG: ".config/gcloud",
  AZURE_CONFIG_DIR: ".azure",
  PASSWORD_STORE_DIR: ".password-store",
  CLAUDE_CONFIG_DIR: ".claude",
  CODEX_HOME: ".codex",
};

/** Variables that name one file of credentials. */
const FILE_VARIABLES = [
  "AWS_SHARED_CREDENTIALS_FILE",
  "AWS_CONFIG_FILE",
  "GOOGLE_APPLICATION_CREDENTIALS",
  "NETRC",
  "PGPASSFILE",
  "RCLONE_CONFIG",
  "SOPS_AGE_KEY_FILE",
  "HF_TOKEN_PATH",
];

function movedStores(env: NodeJS.ProcessEnv): string[] {
  return Object.entries(MOVED_FOLDERS).flatMap(([variable, usual]) => {
    const folder = env[variable] ?? "";
    const stores = folder ? CREDENTIAL_STORES.filter((store) => isWithin(store, usual)) : [];
    return stores.map((store) => join(folder, store.slice(usual.length)));
  });
}

function namedFiles(env: NodeJS.ProcessEnv): string[] {
  const kubeConfigs = env.KUBECONFIG?.split(":") ?? [];
  const paths = [...kubeConfigs, ...FILE_VARIABLES.map((variable) => env[variable] ?? "")].filter(Boolean);
  // People turn such a file off by naming /dev/null, which must stay in sight. A missing file may be made later.
  return paths.filter((path) => entryAt(realPath(path))?.isFile() ?? true);
}

/** The paths are absolute, and need not exist. */
export function movedCredentials(env: NodeJS.ProcessEnv): string[] {
  return [...movedStores(env), ...namedFiles(env)].map((path) => resolve(path));
}

/** These hold other distributions' files, Docker Desktop's socket, the display's sockets, and this system once more. */
const SHARED_FOLDERS = ["/mnt/wsl", "/mnt/wslg"];
/** The type is `drvfs` or `9p`, or `virtiofs` with a source that starts with `drvfs`. */
const WINDOWS_DRIVE = /drvfs|^9p [A-Z]:/;

/** The paths need not exist. On a Windows drive, `Users` holds each user's keys and browsers. */
export function wslFoldersToHide(mounts: SystemMount[]): string[] {
  const drives = mounts.filter(({ description }) => WINDOWS_DRIVE.test(description));
  return [...SHARED_FOLDERS, ...drives.map(({ point }) => join(point, "Users"))];
}

/** Finds what the patterns of the `hidden` setting match. A folder is read again only if its list of names has changed. */
export class PatternMatches {
  #patterns = "";
  #folders = new DiskCache<{ matches: string[]; inner: string[] }>();

  find(workspace: readonly string[], hidden: readonly string[]): string[] {
    const patterns = hidden.filter(isPattern).join("\n");
    if (patterns === "") return [];
    if (patterns !== this.#patterns) [this.#patterns, this.#folders] = [patterns, new DiskCache()];
    const matches = patternTest(hidden);
    const isSearched = (name: string): boolean =>
      name !== ".git" && (name !== "node_modules" || patterns.includes(name));
    const search = (top: string, folder: string): string[] => {
      const found = this.#folders.get(folder, (stamps) => {
        const entries = entriesOf(stamps.add(folder)).map((entry) => ({ entry, path: join(folder, entry.name) }));
        const matching = entries.filter(({ path }) => matches(relative(top, path)));
        const inner = entries.filter(
          (one) => one.entry.isDirectory() && isSearched(one.entry.name) && !matching.includes(one),
        );
        return { matches: matching.map(({ path }) => realPath(path)), inner: inner.map(({ path }) => path) };
      });
      return [...found.matches, ...found.inner.flatMap((inner) => search(top, inner))];
    };
    return workspace.flatMap((top) => search(top, top));
  }
}
