// Reads git's configuration and index with git itself, outside the sandbox. None of these commands runs a program that a
// repository names.
import { spawnSync } from "node:child_process";
import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { entriesOf, realPath } from "../../files/disk";
import { attempt } from "../../files/errors";
import { DiskCache, type Stamps } from "../stamps";

const TIMEOUT_MS = 10_000;
const MAX_BYTES = 2 ** 28;
/** The modes of a file, a program and a link, as the index stores them. */
const PLAIN_MODES = [0o100644, 0o100755, 0o120000];
/** The settings that the sandbox goes by. Git is not started for a file that mentions none. */
const MATTERS = /hookspath|include|gpgsign/i;

export type GitSetting = [key: string, value: string];

/** Undefined for anything but a regular file. A command may have put a FIFO there, whose opening would never return. */
export function readRegularFile(path: string, maxBytes = MAX_BYTES, flags = 0): Buffer | undefined {
  return attempt(() => {
    const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | flags);
    try {
      const stats = fstatSync(descriptor);
      return stats.isFile() && stats.size <= maxBytes ? readFileSync(descriptor) : undefined;
    } finally {
      closeSync(descriptor);
    }
  });
}

/** The configuration that git reads for every repository. */
export function sharedConfigurationFiles(env: NodeJS.ProcessEnv = process.env): string[] {
  const inConfigFolder = join(env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config");
  const user = env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : [inConfigFolder, join(homedir(), ".gitconfig")];
  return [env.GIT_CONFIG_SYSTEM || "/etc/gitconfig", ...user].map((file) => resolve(file));
}

export const pathOfSetting = (from: string, value: string): string =>
  resolve(from, value.replace(/^~(?=\/)/, homedir()));

/** Spares a start of git for an index in the usual form, version 2 with SHA-1. False or an error for any other. */
function hasOnlyPlainEntries(index: Buffer): boolean {
  if (index.readUInt32BE(4) !== 2) return false;
  for (let [left, at] = [index.readUInt32BE(8), 12]; left > 0; left--) {
    const nameLength = index.readUInt16BE(at + 60) & 0x4fff;
    if (!PLAIN_MODES.includes(index.readUInt32BE(at + 24)) || index.indexOf(0, at + 62) !== at + 62 + nameLength)
      return false;
    at += (62 + nameLength + 8) & ~7;
  }
  return true;
}

export class GitFiles {
  readonly #settings = new DiskCache<GitSetting[]>();
  readonly #submodules = new DiskCache<string[]>();

  /** `program` is undefined if git is not installed. */
  constructor(private readonly program: string | undefined) {}

  /** The settings in a file's text, with no include followed. Undefined if git cannot read it. */
  parse(content: Buffer): GitSetting[] | undefined {
    const listing = this.#run(
      ["config", "--file", "-", "--no-includes", "--list", "-z"],
      { GIT_DIR: "/dev/null" },
      content,
    );
    return listing?.split("\0").flatMap((entry): GitSetting[] => {
      const [, key, value = "true"] = /^([^\n]+)(?:\n(.*))?$/s.exec(entry) ?? [];
      return key ? [[key, value]] : [];
    });
  }

  /**
   * The settings of these files and of all that they include, whatever the condition. `files` are all those files, and
   * need not exist. With `onlyThatMatter`, settings that the sandbox does not go by may be left out.
   */
  read(first: string[], stamps?: Stamps, onlyThatMatter = true): { files: string[]; settings: GitSetting[] } {
    const files = new Set(first);
    const settings: GitSetting[] = [];
    for (const file of files) {
      stamps?.add(realPath(stamps.add(file)));
      const parse = (): GitSetting[] => {
        const content = readRegularFile(file);
        return (content && (!onlyThatMatter || MATTERS.test(content.toString())) && this.parse(content)) || [];
      };
      const found = onlyThatMatter
        ? this.#settings.get(file, (own) => (own.add(realPath(own.add(file))), parse()))
        : parse();
      settings.push(...found);
      for (const [key, value] of found)
        if (/^include(if\..*)?\.path$/s.test(key) && files.size < 100) files.add(pathOfSetting(dirname(file), value));
    }
    return { files: [...files], settings };
  }

  /**
   * The names that the index has for submodules. `git status` enters those, wherever they are. Throws for a name that
   * cannot be followed.
   */
  submodulesOf(top: string, gitDir: string, stamps: Stamps): string[] {
    const file = stamps.add(join(gitDir, "index"));
    return this.#submodules.get(gitDir, (own) => {
      const index = readRegularFile(own.add(file));
      const isSplit = entriesOf(gitDir).some(({ name }) => name.startsWith("sharedindex."));
      if (!isSplit && index && attempt(() => hasOnlyPlainEntries(index))) return [];
      const listing = this.listFiles(top, gitDir, ["--stage"]);
      const names = Array.from(listing.matchAll(/(?:^|\0)\d*[1357]6\d{4} [^\t]*\t([^\0]*)/g), ([, name = ""]) => name);
      const unreadable = names.find((name) => name.includes("\uFFFD"));
      if (unreadable) throw new Error(`its index has a submodule whose name is not UTF-8: ${join(top, unreadable)}`);
      return names;
    });
  }

  /** What `git ls-files -z` prints. */
  listFiles(top: string, gitDir: string, args: string[]): string {
    const settings = ["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "--literal-pathspecs", "-C", top];
    return this.#run([...settings, "ls-files", "-z", ...args], { GIT_DIR: gitDir, GIT_WORK_TREE: top }) ?? "";
  }

  #run(args: string[], variables: NodeJS.ProcessEnv, input?: Buffer): string | undefined {
    if (this.program === undefined) return undefined;
    const env = { HOME: homedir(), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none", ...variables };
    const options = { cwd: "/", env, input, timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES };
    const { error, status, stdout } = spawnSync(this.program, args, options);
    if (status === null) throw new Error(`git could not read its own files: ${error?.message ?? "it was killed"}`);
    return status === 0 ? stdout.toString() : undefined;
  }
}
