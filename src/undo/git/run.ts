// Runs git's plumbing. This happens outside the sandbox, in repositories that a sandboxed command may have written, so
// neither the choice of the program nor a repository's configuration may lead to running that command's code.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { homedir } from "node:os";
import { realPath } from "../../files/disk";
import { findProgram, withoutWritable } from "../../files/programs";
import { isWithin } from "../../files/path-names";
import { toText } from "../paths";
import type { GitSearch } from "../types";
import type { Repository } from "./locate";

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 2 ** 28;

/** The whole environment of git, but for PATH. Nothing is inherited. */
const ENVIRONMENT = {
  // The user's git may be a script that finds the real one from here.
  HOME: homedir(),
  LC_ALL: "C",
  GIT_CONFIG_GLOBAL: "/dev/null",
  GIT_CONFIG_NOSYSTEM: "1",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
  GIT_GRAFT_FILE: "/dev/null/none",
  // A partial clone would fetch a missing object, with the ssh command or the helper that its configuration names.
  GIT_NO_LAZY_FETCH: "1",
  GIT_ALLOW_PROTOCOL: "none",
  GIT_COMMITTER_NAME: "Bash MCP",
  GIT_COMMITTER_EMAIL: "undo@bash-mcp.invalid",
};

const SETTINGS = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=",
  "log.showSignature=false",
  // A forged one could give a commit other parents.
  "core.commitGraph=false",
  // Otherwise git shows an index entry as inside the sparse set whenever its file is on the disk now.
  "sparse.expectFilesOutsideOfPatterns=true",
];

/** Settings that switch off one filter or one configured hook. Git runs a `clean` filter when it writes the index. */
const SWITCH_OFF = { filter: ["clean=", "smudge=", "process=", "required=false"], hook: ["enabled=false"] };

export class GitNotFound extends Error {
  constructor() {
    super("git is not on the PATH, outside the folders that sandboxed commands can write");
  }
}

interface GitProgram {
  path: string;
  /** For the programs that it starts. */
  PATH: string;
}

/** As the latest request to this worker thread gave it. */
let search: GitSearch = { writable: [] };

export function setGitSearch(latest: GitSearch): void {
  search = latest;
}

/** The user's git: the first on the PATH that no sandboxed command can write, now or when `roots` were the workspace. */
function findGit(roots: string[]): GitProgram {
  const home = realPath(homedir());
  // There is no sandbox for a folder that holds the home.
  const writable = [...roots.map(toText), ...search.writable.map(realPath)].filter((one) => !isWithin(home, one));
  const PATH = withoutWritable(search.searchPath ?? process.env.PATH ?? "", writable);
  const path = findProgram("git", PATH, writable);
  if (path === undefined) throw new GitNotFound();
  return { path, PATH };
}

interface RunOptions {
  /** With one character for each byte, like the output. */
  input?: string;
  /** An index file to read in place of the repository's own. */
  indexFile?: string;
  /** An exit code that only means "none", and gives empty output. */
  noneCode?: number;
}

/** Runs git outside any repository. */
export function runPlainGit(roots: string[], args: string[], maxBuffer: number): SpawnSyncReturns<Buffer> {
  const { path, PATH } = findGit(roots);
  const env = { ...ENVIRONMENT, PATH, GIT_DIR: "/dev/null" };
  return spawnSync(path, args, { cwd: "/", env, maxBuffer, timeout: TIMEOUT_MS });
}

export class Git {
  /** What the commands that succeeded have printed as warnings, such as the names of broken refs. */
  warnings = "";
  private readonly program: GitProgram;
  private writeSettings: string[] | undefined;

  constructor(
    readonly repository: Repository,
    roots: string[],
  ) {
    this.program = findGit(roots);
  }

  /** For a command that changes nothing. Returns its output with one character for each byte. */
  read(args: string[], options: RunOptions = {}): string {
    return this.run(SETTINGS, args, options);
  }

  write(args: string[], input?: string): void {
    this.writeSettings ??= [...SETTINGS, ...this.settingsAgainstPrograms()];
    this.run(this.writeSettings, args, { input });
  }

  forgetConfiguration(): void {
    this.writeSettings = undefined;
  }

  private settingsAgainstPrograms(): string[] {
    const keys = this.read(["config", "--null", "--name-only", "--get-regexp", "^(filter|hook)\\..*\\."], {
      noneCode: 1,
    });
    const sections = new Set(keys.split("\0").map((key) => key.slice(0, key.lastIndexOf(".") + 1)));
    sections.delete("");
    return [...sections].flatMap((section) => {
      // `git -c` could not name such a section.
      if (/[^ -~]|=/.test(section))
        throw new Error("git's configuration has a filter or hook that cannot be switched off");
      return SWITCH_OFF[section.startsWith("filter.") ? "filter" : "hook"].map((setting) => section + setting);
    });
  }

  private run(settings: string[], args: string[], { input = "", indexFile, noneCode }: RunOptions): string {
    const [top, gitDir] = [toText(this.repository.top), toText(this.repository.gitDir)];
    const { path, PATH } = this.program;
    const all = [...settings.flatMap((setting) => ["-c", setting]), ...args.map(toText)];
    const { error, status, stdout, stderr } = spawnSync(path, all, {
      cwd: top,
      env: {
        ...ENVIRONMENT,
        PATH,
        GIT_DIR: gitDir,
        GIT_WORK_TREE: top,
        ...(indexFile && { GIT_INDEX_FILE: indexFile }),
      },
      input: Buffer.from(input, "latin1"),
      maxBuffer: MAX_OUTPUT_BYTES,
      timeout: TIMEOUT_MS,
    });
    if (status === 0) {
      this.warnings += stderr.toString();
      return stdout.toString("latin1");
    }
    if (status === noneCode) return "";
    const reason = status === null ? (error?.message ?? "it was killed") : stderr.toString().trim().split("\n")[0];
    throw new Error(`git ${args[0]} failed: ${reason}`);
  }
}
