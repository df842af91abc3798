// The secrets that a command may load from files, found before it can print them. Only small regular files are read, and
// none that the sandbox keeps from commands.
import * as fs from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { CLOCK_TICK_MS, realPath, statOf } from "../../files/disk";
import { attempt } from "../../files/errors";
import { isWithin } from "../../files/path-names";
import { isPattern, patternTest } from "../../files/path-patterns";
import { findSecrets } from "./find";
import { expandWord, loadedFiles, namedIn, type NamedFile } from "./named-files";
import { isSecretName, looksLikePassword } from "./names-and-values";
import type { TextKind } from "./text";

const MAX_FILE_BYTES = 256 * 1024;
/** For one command. */
const MAX_PATHS = 512;
const MAX_BYTES_READ = 4 * MAX_FILE_BYTES;
const MAX_SECRETS_OF_A_FILE = 128;
const MAX_CACHED_FILES = 256;
/** Programs are not searched: what they hold is masked only where it is printed beside its name. */
const SOURCE_CODE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cc|cpp|cs|php|md|html|css|lock|map)$/;
const CONFIG_FILE = /\.(?:json[c5]?|ya?ml|toml|ini|cfg|cnf|conf|properties|tfvars)$/i;
/** These have messages under names such as `password`. */
const TRANSLATIONS = /\/(?:i18n|l10n|locales?|langs?|translations|messages)\b/i;
const SHELL_FILE = /(?:\.(?:ba|z)?sh|rc|profile)$/;
const SHELL_SCRIPT = /^#!.*sh\b/;

/** Where the secrets of a command may come from. */
export interface SecretSources {
  cwd: string;
  /** The workspace's folders. */
  folders: readonly string[];
  /** The shell's variables, for a path such as `$CONFIG/secrets.env`. */
  variables?: ReadonlyMap<string, string>;
  /**
   * Present whenever the sandbox is on: the paths that it hides. Then only the workspace's other files are read, since a
   * command could test guesses at any value that is masked.
   */
  hidden?: readonly string[];
}

type Secret = readonly [label: string, value: string];

interface FileSecrets {
  secrets: Secret[];
  /** The files that this one loads, if it is a shell script. */
  loads: NamedFile[];
}

export class SecretFiles {
  readonly #envFiles = new EnvFileFinder();
  readonly #cache = new Map<string, FileSecrets & { version?: string }>();

  /** The secrets in the files that `line` sources or names, in the workspace's env files, and in what those source. */
  secretsFor(line: string, sources: SecretSources): Secret[] {
    const { directories, files } = namedIn(line, sources.cwd, sources.variables);
    // A pattern such as `config/*.env` stands for the env files of its folder.
    const globbed = files.filter(({ path }) => /[*?]/.test(basename(path))).map(({ path }) => dirname(path));
    const envFiles = this.#envFiles.find([...directories, ...globbed.slice(0, 4)], sources.folders);
    const queue: NamedFile[] = [...envFiles.slice(0, MAX_PATHS / 8).map((path) => ({ path })), ...files];

    const secrets: Secret[] = [];
    const budget = { bytes: MAX_BYTES_READ };
    const visited = new Set<string>();
    for (const file of queue) {
      const key = JSON.stringify([file.path, file.sourced, file.variable]);
      if (visited.has(key)) continue;
      visited.add(key);
      if (visited.size > MAX_PATHS) break;
      const contents = this.#contentsOf(file, key, sources, budget);
      secrets.push(...(contents?.secrets ?? []));
      for (const loaded of contents?.loads ?? []) {
        // A script mostly names a file beside itself through a variable of its own, as in `"$here/secrets.sh"`.
        const name = expandWord(loaded.path, sources.cwd, sources.variables).replace(/^\$[^/]*\//, "");
        for (const folder of [dirname(file.path), sources.cwd]) queue.push({ ...loaded, path: resolve(folder, name) });
      }
    }
    return secrets;
  }

  #contentsOf(
    file: NamedFile,
    key: string,
    sources: SecretSources,
    budget: { bytes: number },
  ): FileSecrets | undefined {
    const stats = SOURCE_CODE.test(file.path) ? undefined : statOf(file.path);
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const version = versionOf(stats);
    const cached = this.#cache.get(key);
    if (version && cached?.version === version) return cached;
    if (stats.size > budget.bytes) return undefined;

    budget.bytes -= stats.size;
    const text = readSmallFile(file.path, sources);
    if (text === undefined) return undefined;
    const contents = { version, ...parse(text.includes("\0") ? "" : text.replaceAll("\r\n", "\n"), file) };
    if (this.#cache.size >= MAX_CACHED_FILES) this.#cache.clear();
    this.#cache.set(key, contents);
    return contents;
  }
}

function parse(text: string, file: NamedFile): FileSecrets {
  const { path, sourced, variable } = file;
  const isScript = SHELL_FILE.test(path) || SHELL_SCRIPT.test(text.slice(0, 128));
  const secrets = kindsOf(file, isScript)
    .flatMap((kind) => findSecrets(text, kind).slice(0, MAX_SECRETS_OF_A_FILE))
    .flatMap(({ label, start, end }): Secret[] => {
      const value = text.slice(start, end);
      const unescaped = value.replace(/\\(["$\\`])/g, "$1");
      return [...new Set([value, unescaped])].map((form) => [label, form]);
    });

  // A file may hold one secret and nothing else.
  const whole = text.trim();
  const fileName = basename(path).replace(/^\.|\.txt$/g, "");
  if (secrets.length === 0 && !/\s|=[^=]/.test(whole)) {
    if (variable) secrets.push([variable, whole]);
    else if (/^[\w.-]+$/.test(fileName) && isSecretName(fileName) && looksLikePassword(whole)) {
      secrets.push([fileName, whole]);
    }
  }
  // Copied, since a slice would keep the file's whole text in the cache.
  return structuredClone({ secrets, loads: isScript || sourced || isEnvFile(path) ? loadedFiles(text) : [] });
}

/** The ways in which to read a file. Bash and the dotenv libraries end a value in different places. */
function kindsOf({ path, sourced }: NamedFile, isScript: boolean): TextKind[] {
  if (sourced || isEnvFile(path)) return [isScript ? "output" : "env file", "command"];
  return [CONFIG_FILE.test(path) && !TRANSLATIONS.test(path) ? "config file" : "output"];
}

/** Text that changes when the file does. Undefined if it changed so lately that the next change might not show. */
function versionOf({ dev, ino, size, ctimeMs }: fs.Stats): string | undefined {
  return Math.abs(Date.now() - ctimeMs) < CLOCK_TICK_MS ? undefined : `${dev} ${ino} ${size} ${ctimeMs}`;
}

export function readSmallFile(path: string, sources: SecretSources): string | undefined {
  return attempt(() => {
    // The caller saw a regular file, but a job may have put a FIFO or a link in its place since.
    const descriptor = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOCTTY);
    try {
      const stats = fs.fstatSync(descriptor);
      if (!stats.isFile() || stats.size > MAX_FILE_BYTES || isHidden(path, descriptor, sources)) return undefined;
      const bytes = Buffer.allocUnsafe(stats.size);
      return new TextDecoder().decode(bytes.subarray(0, fs.readSync(descriptor, bytes)));
    } finally {
      fs.closeSync(descriptor);
    }
  });
}

function isHidden(path: string, descriptor: number, { folders, hidden }: SecretSources): boolean {
  if (!hidden) return false;
  // Linux says which file is open, whatever has become of its links. Elsewhere the path must still lead to that file.
  const real = fs.realpathSync.native(process.platform === "linux" ? `/proc/self/fd/${descriptor}` : path);
  const [opened, found] = [fs.fstatSync(descriptor), fs.lstatSync(real)];
  if (opened.dev !== found.dev || opened.ino !== found.ino) return true;
  const holds = (folder: string): boolean => isWithin(real, realPath(folder));
  const folder = folders.find(holds);
  if (folder === undefined || hidden.some((entry) => !isPattern(entry) && holds(entry))) return true;
  return patternTest(hidden)(real.slice(realPath(folder).length + 1));
}

const ENV_FILE = /(?:^|\/)(?:\.env(?:rc|[._-][^/]*)?|[^/]+\.env|\.dev\.vars|\.flaskenv|\.secrets)$/i;
const EXAMPLE_FILE = /[._-](?:example|sample|template|dist|defaults|d\.ts|js|ts)$/i;
const NOT_A_PROJECT = /^(?:\.|node_modules$|vendor$|venv$|dist$|build$|target$)/;

const MAX_ENTRIES = 1000;
const MAX_LISTINGS = 256;
/** The search for projects inside a workspace folder, such as `apps/api`. */
const NESTED = { depth: 2, folders: 64, repeatAfterMs: 10_000 };

interface FolderListing {
  version?: string;
  envFiles: string[];
  subfolders: string[];
}

function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path) && !EXAMPLE_FILE.test(path);
}

/** Finds the env files that a program may load without being told to. A folder is listed again only if it changed. */
class EnvFileFinder {
  readonly #home = realPath(homedir());
  readonly #listings = new Map<string, FolderListing>();
  readonly #nested = new Map<string, { at: number; envFiles: string[] }>();

  /** Those in `directories`, in their parents within the workspace, and near the top of the workspace. */
  find(directories: readonly string[], workspace: readonly string[]): string[] {
    // A folder often has two names on macOS, where /tmp and /var are links.
    const tops = workspace.map(realPath);
    const folders = new Set([...directories.map((one) => tops[workspace.indexOf(one)] ?? realPath(one)), ...tops]);
    for (const folder of folders) {
      if (tops.some((top) => isWithin(dirname(folder), top))) folders.add(dirname(folder));
    }
    return [
      ...[...folders].flatMap((folder) => this.#list(folder).envFiles),
      ...tops.flatMap((top) => this.#findNested(top)),
    ];
  }

  #findNested(top: string): string[] {
    // These hold no one project, and macOS asks the user before a program may list some of their folders.
    if (isWithin(this.#home, top)) return [];
    const last = this.#nested.get(top);
    if (last && performance.now() - last.at < NESTED.repeatAfterMs) return last.envFiles;
    const envFiles: string[] = [];
    let level = this.#list(top).subfolders;
    for (let depth = 0, left = NESTED.folders; depth < NESTED.depth; depth++) {
      const listings = level.slice(0, left).map((folder) => this.#list(folder));
      left -= listings.length;
      envFiles.push(...listings.flatMap((listing) => listing.envFiles));
      level = listings.flatMap((listing) => listing.subfolders);
    }
    this.#nested.set(top, { at: performance.now(), envFiles });
    return envFiles;
  }

  #list(folder: string): FolderListing {
    const stats = statOf(folder);
    if (!stats?.isDirectory()) return { envFiles: [], subfolders: [] };
    const version = versionOf(stats);
    const last = this.#listings.get(folder);
    if (version && last?.version === version) return last;

    const entries = attempt(() => firstEntries(folder)) ?? [];
    const names = entries.filter(({ name }) => isEnvFile(name)).map(({ name }) => name);
    if (entries.length === MAX_ENTRIES) names.push(".env", ".env.local");
    const projects = entries.filter((entry) => entry.isDirectory() && !NOT_A_PROJECT.test(entry.name));
    const listing = {
      version,
      envFiles: names.map((name) => join(folder, name)),
      subfolders: projects.slice(0, NESTED.folders).map(({ name }) => join(folder, name)),
    };
    if (this.#listings.size >= MAX_LISTINGS) this.#listings.clear();
    this.#listings.set(folder, listing);
    return listing;
  }
}

function firstEntries(folder: string): fs.Dirent[] {
  const directory = fs.opendirSync(folder);
  try {
    const entries: fs.Dirent[] = [];
    for (let entry = directory.readSync(); entry && entries.length < MAX_ENTRIES; entry = directory.readSync())
      entries.push(entry);
    return entries;
  } finally {
    directory.closeSync();
  }
}
