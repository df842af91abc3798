// What the model and the user are told when a command meets a limit of the sandbox. The kernel does not report that to
// us, so it is recognized in what the command printed.
import { basename } from "node:path";
import { isHidden, PATH_REASONS, type PathTable } from "../policy";
import type { PermissionOutcome } from "../protocol/events";
import type { NewPath } from "./new-paths";

const WAY_OUT = "If the command needs that, run it again with outside: true, which asks the user";

const LIMITS: { sign: RegExp; limit: string }[] = [
  {
    sign: /read-only file system/i,
    limit: "writes reach only the workspace and /tmp, and .git and the editor's settings are read-only",
  },
  {
    sign: /(device or )?resource busy/i,
    limit: "a protected path, such as .git or .mcp.json, cannot be removed or renamed, nor can a folder that holds one",
  },
  {
    sign: /could not resolve host|EAI_AGAIN|failure in name resolution|network is unreachable|ENETUNREACH|UnknownHostException/i,
    limit: "the network is reached only through the proxy in HTTP_PROXY and HTTPS_PROXY, and there is no DNS",
  },
  {
    sign: /connect to (the docker daemon|(system scope |user scope )?bus)|connecti(on to your authentication|ng to) agent|open display|\.s\.PGSQL\.|mysqld?\.sock|docker\.sock/i,
    limit: "the user's sockets, such as Docker's, a database's or the SSH agent's, are out of reach",
  },
  { sign: /kill:.*no such process/i, limit: "only processes that were started in the sandbox can be signalled" },
  { sign: /"no new privileges" flag/, limit: "no program can gain another user's rights" },
];
const MACOS_LIMIT = {
  sign: /operation not permitted/i,
  limit: "writes reach only the workspace and /tmp, and credentials and the user's sockets are out of reach",
};
const UNREADABLE = /^.*(no such file|permission denied|not found|does not exist|ENOENT|EACCES).*$/gim;

export function limitNotes(output: string, paths: PathTable, platform = process.platform): string[] {
  const limits = [...LIMITS, ...(platform === "darwin" ? [MACOS_LIMIT] : [])];
  const met = limits.filter(({ sign }) => sign.test(output)).map(({ limit }) => limit);
  const failures = output.match(UNREADABLE)?.join("\n") ?? "";
  const isNamed = (path: string): boolean =>
    failures.includes(path) || ["/", ":"].some((after) => failures.includes(` ${basename(path)}${after}`));
  const named = failures ? paths.rows.filter((row) => isHidden(row) && isNamed(row.path)) : [];
  const unreadable = new Map(
    named.map(({ path, reason }) => [path, `${path} cannot be read, as it ${PATH_REASONS[reason].why}`]),
  );
  if (unreadable.size > 0) met.push([...unreadable.values()].slice(0, 3).join("; "));
  return met.map((limit) => `this ran in the sandbox, where ${limit}. ${WAY_OUT}`);
}

/** Undefined for a host that was allowed. */
export function hostNote(host: string, { verdict, by, why }: PermissionOutcome): string | undefined {
  if (verdict === "allow") return undefined;
  const refused = `the sandbox refused a connection to ${host}`;
  const noRetry = "Do not retry it, also not with outside: true, unless the user agrees";
  const noDenial = "That is no denial, and the next connection asks again. There is no need for outside: true";
  switch (by) {
    case "user":
      return `${refused}, which the user denied. ${noRetry}${why ? `. Their note: ${why}` : ""}`;
    case "rule":
      return `${refused}, since the command is now denied. ${why}. ${noRetry}`;
    case "nobody":
      return `${refused}, since nobody answered the question about it: ${why}. ${noDenial}. The user can also add it to the hosts setting`;
    case "cancel":
      return `the connection to ${host} was closed before the user had answered about it, so nothing was sent. ${noDenial}`;
  }
}

export function newPathNote({ path, replaced }: NewPath, when: string): string {
  return (
    `${path} was ${replaced ? "replaced" : "made"} ${when}, and git or the editor trusts it outside the sandbox. ` +
    "Unless the user made it, it needs a look. It is read-only for later commands"
  );
}
