// What the model and the user are told when a command meets a limit of the sandbox, and when the guard has acted.
import { entriesOf, entryAt } from "../files/disk";
import { isWithin } from "../files/path-names";
import { noteOf, type SandboxNote } from "../protocol/sandbox-note";
import type { CommandOutcome } from "../shell/execution";
import type { Repository } from "./guard/repositories";
import type { GuardEvent } from "./guard/review";
import { pathLimitsIn, WRITE_ERROR, type PathContext, type PathLimit } from "./path-notes";

const MAX_NAMED = 3;
const OUTSIDE = "If the command needs that, run it again with outside: true, which asks the user";

/** The limits that no `access` lifts. */
const OTHER_LIMITS: { sign: RegExp; limit: string }[] = [
  {
    sign: /network is unreachable|ENETUNREACH|query(Srv|Txt|Mx)|DNS (query|response)/i,
    limit:
      "another machine is reached only over TCP, and by its name or through the proxy in HTTPS_PROXY. DNS gives only addresses",
  },
  {
    sign: /connect to (the docker daemon|(system scope |user scope )?bus)|connecti(on to your authentication|ng to) agent|open display|\.s\.PGSQL\.|mysqld?\.sock|docker\.sock/i,
    limit: "the user's sockets, such as Docker's, a database's or the SSH agent's, are out of reach",
  },
  {
    sign: /gpg failed to sign|failed to write commit object|could not read Username|Permission denied \(publickey|Host key verification failed/,
    limit: "the user's keys and git credentials are out of reach",
  },
  { sign: /kill:.*no such process/i, limit: "only processes that were started in the sandbox can be signalled" },
  { sign: /"no new privileges" flag/, limit: "no program can gain another user's rights" },
  { sign: /bootstrap_check_in|MachPortRendezvous/, limit: "Chromium can start only with --single-process on macOS" },
];
const NOT_AUTHORIZED = /\b(E?40[13]|ENEEDAUTH|unauthori[sz]ed|authentication (failed|required))\b/i;

export interface NoteContext extends PathContext {
  withheld: readonly string[];
  /** The configuration files that are shown without their secrets. */
  filtered: readonly string[];
  findsProcesses?: boolean;
  /** The workspace's own. */
  repositories: Repository[];
}

function accessNote({ text, access, setting }: Omit<PathLimit, "setting"> & { setting?: string }): SandboxNote {
  if (!access) return noteOf(`in the sandbox ${text}`, OUTSIDE);
  const forGood = setting ? `. The user can also add it to bashMcp.${setting}` : "";
  const advice = `If the command needs it, run it again with access: ${JSON.stringify([access])}, which asks the user`;
  return noteOf(`in the sandbox ${text}`, advice + forGood);
}

export function limitNotes({ stdout, stderr, failed }: CommandOutcome, context: NoteContext): SandboxNote[] {
  const output = `${stderr}\n${stdout}`;
  const foundNone = context.findsProcesses && failed !== undefined && !/^\s*\d|\s\d+\s/m.test(stdout);
  const ofProcesses = foundNone
    ? [accessNote({ text: "only its own processes can be seen, and none of the user's" })]
    : [];
  if (failed === false) {
    // husky exits 0 when it cannot write git's configuration, and prints the error to its stdout.
    // It tries at each install, also where its hooks are in place and there is nothing to write.
    const here = context.repositories.findLast(({ top }) => isWithin(context.endCwd, top));
    const hasHusky = !!here?.hookFolders.some((folder) => entryAt(`${folder}/h`));
    const isNeedless = (line: string): boolean => hasHusky && /\bhusky\b/.test(output) && line.includes(".git/config");
    const errors = output.split("\n").filter((line) => WRITE_ERROR.test(line) && !isNeedless(line));
    const limits = errors.length > 0 ? pathLimitsIn(errors.join("\n"), context) : [];
    return [
      ...limits
        .filter(({ isProtected }) => isProtected)
        .slice(0, MAX_NAMED)
        .map(accessNote),
      ...ofProcesses,
    ];
  }

  // A job that runs well prints many paths.
  const told = failed
    ? output
    : output
        .split("\n")
        .filter((line) => /error|fail|not |no such|denied|busy|read-only/i.test(line))
        .join("\n");
  const words = new Set(told.match(/\w+/g));
  const variables = context.withheld.filter((name) => words.has(name));
  const limits: Parameters<typeof accessNote>[0][] = [
    ...variables.map((name) => ({
      text: `${name} is withheld, as it may hold a secret`,
      access: `variable ${name}`,
      setting: "variables",
    })),
    ...pathLimitsIn(told, context),
  ];
  const others = OTHER_LIMITS.filter(({ sign }) => sign.test(output)).map(({ limit }) => accessNote({ text: limit }));
  const notes = [...limits.slice(0, MAX_NAMED).map(accessNote), ...others, ...ofProcesses];
  if (limits.length > 0) return notes;
  if (/^(?!.*['" ]\/tmp\/).*(read-only file system|resource busy)/im.test(told)) {
    const text =
      "writes reach only the workspace, and neither its protected files nor the folders that hold them can be replaced";
    notes.push(accessNote({ text, access: `write ${context.areas.usersEntryInTmp(context.endCwd) ?? "PATH"}` }));
  }
  const secrets = [
    ...context.filtered.map((path) => `read ${path}`),
    ...context.withheld.map((name) => `variable ${name}`),
  ];
  if (secrets.length > 0 && NOT_AUTHORIZED.test(told)) {
    const choices = secrets
      .slice(0, 8)
      .map((one) => JSON.stringify(one))
      .join(", ");
    notes.push(
      noteOf(
        "in the sandbox the user's tokens are withheld",
        `If the command needs one, run it again with the access that gives it, which asks the user: ${choices}`,
      ),
    );
  }
  return notes;
}

/** LFS installs its hooks when it first stores a file, and says nothing if it cannot. */
export function lfsNotes(repositories: Repository[]): SandboxNote[] {
  const lacksHook = ({ commonDir, hookFolders }: Repository): boolean =>
    !!entryAt(`${commonDir}/lfs/objects`) &&
    hookFolders.length === 0 &&
    !entryAt(`${commonDir}/hooks/pre-push`) &&
    entriesOf(`${commonDir}/lfs/objects`).length > 0;
  const note = noteOf(
    "in the sandbox Git LFS cannot install its hooks, and without them a push uploads none of its files",
    "Run `git lfs install --local` before you push, which asks the user",
  );
  return repositories.some(lacksHook) ? [note] : [];
}

/** A sentence for the user and the model alike. `name` is the path as it is shown. */
export function describeGuardEvent(event: GuardEvent, name: string): string {
  if (event.type === "failed") {
    return `${name} was changed in the sandbox and could not be put back (${event.why}). Until it is mended, every command is asked about`;
  }
  if (event.type === "stashed") {
    return `${name} stays in place though it is in the stash, as it decides what the editor or an agent runs. A later pop works all the same`;
  }
  if (event.type === "unclear") {
    return `${name} changed while something ran in the sandbox, and was left as it is. Unless the user changed it, it needs a look`;
  }
  const keys = event.keys?.length ? ` (${event.keys.slice(0, MAX_NAMED).join(", ")})` : "";
  const undone = event.change === "made" ? "removed" : "put back";
  return `${name} was ${event.change} in the sandbox${keys}, and has been ${undone}, as it decides what git, the editor or an agent runs`;
}

export function guardNote(event: GuardEvent, name: string): SandboxNote {
  const text = describeGuardEvent(event, name);
  if (event.type !== "rejected") return noteOf(text);
  const access = JSON.stringify([`write ${name}`]);
  const fromGit = event.wasInGitLine ? ", with `git restore` for a version that git has checked out" : "";
  const kept = event.keptAt ? `. The rejected version is in ${event.keptAt}` : "";
  const advice = `The rest of the command has taken effect. To make this change too, use access: ${access}, which asks the user`;
  return noteOf(text, advice + fromGit + kept);
}
