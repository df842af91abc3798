// The sandbox on macOS: a Seatbelt profile. sandbox-runtime writes its rules for processes and the network, and ours for
// files follow them. Nothing can be mounted, so HOME names the private home, and `/tmp` and the loopback are the user's own.
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, type AddressInfo } from "node:net";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { entryAt, realPath } from "../files/disk";
import { sha256 } from "../files/hashes";
import { isWithin } from "../files/path-names";
import { accessOf, type PathTable } from "../policy";
import type { Confinement } from "../shell/execution";
import type { Backend, BackendOptions, Limits } from "./backend";
import { makeEntry } from "./home/entries";
import { fileRules } from "./macos-profile";
import { Gateway } from "./network/gateway";
import { isFromOwnProcess } from "./network/own-clients";
import { hasPassword, proxyVariables, serveProxy } from "./network/proxy";
import { fileWith } from "./text-files";

const PROXY_USER = "sandbox";
const SANDBOX_EXEC = "/usr/bin/sandbox-exec";
/** Closes the descriptors above $1, which can be the terminals of jobs, then runs the rest. */
const ENTER = 'for p in /dev/fd/*; do [ "${p##*/}" -le "$1" ] || eval "exec ${p##*/}>&-"; done; shift; exec "$@"';

/** Resolves the links above a folder. A link in the place of the folder itself could be a command's work. */
const withRealParent = (folder: string): string => join(realPath(dirname(folder)), basename(folder));

/** The library's profile with no limit on files, so that none of its own lists of paths holds. */
async function baseProfile(tmp: string): Promise<string> {
  const { wrapCommandWithSandboxMacOS } = await import("./sandbox-library");
  const line = wrapCommandWithSandboxMacOS({
    command: "true",
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowPty: true,
    // A command's own sockets are in its TMPDIR. Those in /tmp and in the workspace may be the user's.
    allowUnixSockets: [tmp],
    // pip and Go verify certificates through trustd.
    allowMachLookup: ["com.apple.FSEvents", "com.apple.trustd.agent"],
    readConfig: undefined,
    writeConfig: undefined,
    binShell: "/bin/sh",
  });
  // The library gives only a whole command line.
  const words = execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8", env: {} }).split("\0");
  return words[words.indexOf(SANDBOX_EXEC) + 2]!;
}

/** Puts links to what is shown into the private home. Returns the variables that lead programs there. */
function preparePrivateHome(paths: PathTable, env: NodeJS.ProcessEnv, copies: string): Record<string, string> {
  const { path: home, replacement } = paths.home ?? {};
  if (home === undefined || replacement === undefined) return {};
  for (const row of paths.effective) {
    const { path, content, linkTo } = row;
    const isShown = /shown|writable|absent/.test(accessOf(row) ?? "") && entryAt(path);
    if (!isShown || paths.rowAt(dirname(path))?.reason !== "home") continue;
    const target = content === undefined ? (linkTo ?? path) : fileWith(content, copies);
    makeEntry(replacement, relative(home, path), { kind: "link", target });
  }
  const moved = Object.entries(env).flatMap(([name, value = ""]): [string, string][] => {
    const isPath = isAbsolute(value) && !value.includes(":") && !/^(OLD)?PWD$/.test(name);
    const row = isPath ? paths.rowAt(realPath(value)) : undefined;
    if (row?.reason === "cache" && row.replacement)
      return [[name, join(row.replacement, relative(row.path, realPath(value)))]];
    const isPrivate = (row?.reason === "home" || row?.reason === "configuration") && isWithin(realPath(value), home);
    return isPrivate ? [[name, join(replacement, relative(home, realPath(value)))]] : [];
  });
  return {
    ...Object.fromEntries(moved),
    HOME: replacement,
    // Apple's frameworks do not go by HOME.
    CFFIXED_USER_HOME: replacement,
    CLANG_MODULE_CACHE_PATH: join(replacement, ".cache/clang"),
  };
}

/** Java goes by neither HOME nor the proxy's variables. Gradle's daemon outlives its parent, and gives the password. */
function javaOptions(paths: PathTable, proxyPort: number, password: string): string[] {
  const home = paths.home?.replacement;
  const proxy = ["Host=127.0.0.1", `Port=${proxyPort}`, `User=${PROXY_USER}`, `Password=${password}`];
  return [
    ...["http", "https"].flatMap((scheme) => proxy.map((setting) => `-D${scheme}.proxy${setting}`)),
    // Without this, Maven 3.9 ignores those.
    "-Daether.connector.http.useSystemProperties=true",
    // Seatbelt's rule for the loopback does not match the IPv6 sockets with which Java reaches 127.0.0.1 by default.
    "-Djava.net.preferIPv4Stack=true",
    ...(home ? [`"-Duser.home=${home}"`] : []),
  ];
}

export async function startMacOS(options: BackendOptions): Promise<Backend> {
  const { root, shellFiles } = options.folders;
  const tmp = options.tmp.tmpdir;
  const copies = join(realPath(root), "copies");
  mkdirSync(copies, { recursive: true });
  const base = await baseProfile(tmp);
  const token = randomUUID();
  const listener = createServer().listen(0, "127.0.0.1").unref();
  await once(listener, "listening");
  const gateway = new Gateway(options.network, () => options.userEnv());
  serveProxy(
    listener,
    (...args) => gateway.open(...args),
    async (request) => hasPassword(request, token) || isFromOwnProcess(request.socket),
  );
  const { port } = listener.address() as AddressInfo;

  const confinementOf = ({ paths, env, variables: more }: Limits): Confinement => {
    const profile = `${base}\n${fileRules(paths, [withRealParent(shellFiles)], [copies])}\n`;
    const variables = {
      ...more,
      ...proxyVariables(`http://${PROXY_USER}:${token}@127.0.0.1:${port}`),
      ...preparePrivateHome(paths, env, copies),
      JAVA_TOOL_OPTIONS: [env.JAVA_TOOL_OPTIONS ?? [], javaOptions(paths, port, token)].flat().join(" "),
      TMPDIR: tmp,
    };
    return {
      key: sha256(JSON.stringify([profile, variables])),
      coveredSockets: [],
      variables,
      forks: 0,
      wrap({ program, args, cwd, env, lastDescriptor = 2 }) {
        const file = fileWith(Buffer.from(profile).toString("latin1"), root);
        const wrapper = [
          "-pc",
          ENTER,
          "bash-mcp-sandbox",
          `${lastDescriptor}`,
          SANDBOX_EXEC,
          "-f",
          file,
          program,
          ...args,
        ];
        return { program: "/bin/bash", args: wrapper, cwd, env: { ...env, ...variables } };
      },
      shellFiles,
      pathInside: (path) => path,
    };
  };
  const confinements = new WeakMap<Limits, Confinement>();
  return {
    get alive() {
      return listener.listening && !!entryAt(copies);
    },
    canEndDaemons: false,
    confine(limits) {
      if (!confinements.has(limits)) confinements.set(limits, confinementOf(limits));
      return confinements.get(limits)!;
    },
    pathInside: (path) => path,
    // A rule holds for whatever file has that name.
    lockInRunning: () => Promise.resolve(true),
    commandProcesses: () => [],
    mountInTmp: () => Promise.resolve(false),
    refreshPorts: () => Promise.resolve(),
    publishPorts: () => Promise.resolve(),
    notesOnNames: () => [],
    processBehind: () => undefined,
    // All connections here go to the proxy, whose clients never end their side before they have an answer.
    closedAmong: (clients) => clients.filter(({ destroyed, readableEnded }) => destroyed || readableEnded),
    close: () => void listener.close(),
  };
}
