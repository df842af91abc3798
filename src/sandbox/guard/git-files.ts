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
/** The mode of a submodule, as the index stores it. */
const SUBMODULE_MODE = Buffer.from([0, 0, 0xe0, 0]);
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

  /** The folders that the index names as submodules. `git status` enters those, wherever they are. */
  submodulesOf(top: string, gitDir: string): string[] {
    return this.#submodules.get(gitDir, (stamps) => {
      const index = readRegularFile(stamps.add(join(gitDir, "index")));
      const isSplit = index && entriesOf(gitDir).some(({ name }) => name.startsWith("sharedindex."));
      if (!isSplit && !index?.includes(SUBMODULE_MODE)) return [];
      const listing = this.listFiles(top, gitDir, ["--stage"]);
      return Array.from(listing.matchAll(/(?:^|\0)160000 [^\t]*\t([^\0]*)/g), ([, name = ""]) => join(top, name));
    });
  }

  /** What `git ls-files -z` prints. */
  listFiles(top: string, gitDir: string, args: string[]): string {
    const settings = ["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "--literal-pathspecs"];
    return (
      this.#run([...settings, "-C", top, "ls-files", "-z", ...args], { GIT_DIR: gitDir, GIT_WORK_TREE: top }) ?? ""
    );
  }

  #run(args: string[], variables: NodeJS.ProcessEnv, input?: Buffer): string | undefined {
    if (this.program === undefined) return undefined;
    const env = { HOME: homedir(), LC_ALL: "C", GIT_NO_LAZY_FETCH: "1", GIT_ALLOW_PROTOCOL: "none", ...variables };
    const options = { cwd: "/", env, input, timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES };
    const { status, stdout } = spawnSync(this.program, args, options);
    return status === 0 ? stdout.toString() : undefined;
  }
}
