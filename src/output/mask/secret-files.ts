// The secrets that a command may load from files, found before it can print them.
import { basename, dirname, resolve } from "node:path";
import { statOf } from "../../files/disk";
import { EnvFileFinder, isEnvFile } from "./env-files";
import { findSecrets } from "./find";
import { expandWord, loadedFiles, type NamedFile, namedIn } from "./named-files";
import { isSecretName } from "./names";
import { type CommandPlace, MAX_FILE_BYTES, readSmallFile, versionOf } from "./read-file";
import type { TextKind } from "./span";
import { looksLikePassword } from "./values";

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

export type Secret = readonly [label: string, value: string];

interface FileSecrets {
  secrets: Secret[];
  /** The files that this one loads, if it is a shell script. */
  loads: NamedFile[];
}

export class SecretFiles {
  readonly #envFiles = new EnvFileFinder();
  readonly #cache = new Map<string, FileSecrets & { version?: string }>();

  /** The secrets in the files that `line` sources or names, in the workspace's env files, and in what those source. */
  secretsFor(line: string, place: CommandPlace): Secret[] {
    const { directories, files } = namedIn(line, place.cwd, place.variables);
    // A pattern such as `config/*.env` stands for the env files of its folder.
    const globbed = files.filter(({ path }) => /[*?]/.test(basename(path))).map(({ path }) => dirname(path));
    const envFiles = this.#envFiles.find([...directories, ...globbed.slice(0, 4)], place.folders);
    const queue: NamedFile[] = [...envFiles.slice(0, MAX_PATHS / 8).map((path) => ({ path })), ...files];

    const secrets: Secret[] = [];
    const budget = { bytes: MAX_BYTES_READ };
    const visited = new Set<string>();
    for (const file of queue) {
      const key = JSON.stringify([file.path, file.sourced, file.variable]);
      if (visited.has(key)) continue;
      if (visited.add(key).size > MAX_PATHS) break;
      const contents = this.#contentsOf(file, key, place, budget);
      secrets.push(...(contents?.secrets ?? []));
      for (const loaded of contents?.loads ?? []) {
        // A script mostly names a file beside itself through a variable of its own, as in `"$here/secrets.sh"`.
        const name = expandWord(loaded.path, place.cwd, place.variables).replace(/^\$[^/]*\//, "");
        for (const folder of [dirname(file.path), place.cwd]) queue.push({ ...loaded, path: resolve(folder, name) });
      }
    }
    return secrets;
  }

  #contentsOf(file: NamedFile, key: string, place: CommandPlace, budget: { bytes: number }): FileSecrets | undefined {
    const stats = SOURCE_CODE.test(file.path) ? undefined : statOf(file.path);
    if (!stats?.isFile() || stats.size > MAX_FILE_BYTES) return undefined;
    const version = versionOf(stats);
    const cached = this.#cache.get(key);
    if (version && cached?.version === version) return cached;
    if (stats.size > budget.bytes) return undefined;

    budget.bytes -= stats.size;
    const text = readSmallFile(file.path, place);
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
