// The sandbox on macOS: a Seatbelt profile that sandbox-runtime writes. `/tmp` and the loopback are the user's own
// there, and since nothing can be mounted, caches move by their variables.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { realPath } from "../files/disk";
import { isWithin, isWithinAny } from "../files/path-names";
import type { PathTable } from "../policy";
import type { Confinement } from "../shell/execution";
import { quote } from "../shell/shell-code";
import type { Backend, BackendOptions, SandboxFolders } from "./backend";
import { proxyVariables, serveProxy } from "./proxy";

const CACHE_VARIABLES = {
  npm_config_cache: "npm",
  npm_config_store_dir: "pnpm",
  npm_config_devdir: "node-gyp",
  YARN_CACHE_FOLDER: "yarn",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  CARGO_HOME: "cargo",
  GOCACHE: "go-build",
  GOMODCACHE: "go-mod",
  GRADLE_USER_HOME: "gradle",
  XDG_CACHE_HOME: "",
};
const DEVICES = ["/dev/null", "/dev/tty", "/dev/stdout", "/dev/stderr", "/dev/fd", "/dev/dtracehelper"];
/** Closes the descriptors above $1, which can be the terminals of jobs, then runs the shell code $2. */
const ENTER = 'for p in /dev/fd/*; do [ "${p##*/}" -le "$1" ] || eval "exec ${p##*/}>&-"; done; eval "exec $2"';

/** Seatbelt's rule for the loopback does not match the IPv6 sockets with which Java reaches 127.0.0.1 by default. */
const JAVA_IPV4 = "-Djava.net.preferIPv4Stack=true";

/** Resolves the links above a folder. A link in the place of the folder itself could be a command's work. */
const withRealParent = (folder: string): string => join(realPath(dirname(folder)), basename(folder));

/** The replacement of `~/.cache`, which is the first of the caches. It holds them all here. */
const cacheFolderOf = ({ rows }: PathTable): string | undefined =>
  rows.find(({ replacement }) => replacement)?.replacement;

function cacheVariables(paths: PathTable): Record<string, string> {
  const caches = cacheFolderOf(paths);
  if (!caches) return {};
  const entries = Object.entries(CACHE_VARIABLES).map(([name, folder]) => [name, join(caches, folder)]);
  return Object.fromEntries(entries) as Record<string, string>;
}

/** What the library needs to write the profile. Paths are given as literals, since a name may hold `*` or `[`. */
function profileSettings(paths: PathTable, folders: SandboxFolders): Omit<MacOSSandboxParams, "command"> {
  const own = [folders.shellFiles, folders.tmp].map(withRealParent);
  const { hidden } = paths;
  const writable = [...paths.pathsOf("workspace"), cacheFolderOf(paths) ?? [], ...own].flat();
  const shown = [...writable, ...paths.pathsOf("needed")].filter((path) => !hidden.includes(path));
  return {
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowPty: true,
    // A command's own sockets are in its TMPDIR. Those in /tmp and in the workspace may be the user's.
    allowUnixSockets: [withRealParent(folders.tmp)],
    allowMachLookup: ["com.apple.FSEvents"],
    readConfig: {
      denyOnly: [],
      literalDenyOnly: hidden,
      literalAllowWithinDeny: shown.filter((path) => isWithinAny(path, hidden)),
    },
    writeConfig: {
      allowOnly: DEVICES,
      literalAllowOnly: [...writable, "/private/tmp"],
      denyWithinAllow: ["/private/tmp/bash-mcp-*"],
      literalDenyWithinAllow: [
        ...paths.pathsOf("protected"),
        // The library forbids removing the folders above a denied path. So no writable folder can become a link.
        ...writable.map((folder) => join(folder, ".bash-mcp-reserved")),
        ...hidden.filter((folder) => !writable.some((path) => isWithin(path, folder))),
      ],
    },
    binShell: "/bin/sh",
  };
}

export async function startMacOS(options: BackendOptions): Promise<Backend> {
  const { wrapCommandWithSandboxMacOS } = await import("./sandbox-library");
  const token = randomUUID();
  const listener = createServer().listen(0, "127.0.0.1").unref();
  await once(listener, "listening");
  serveProxy(listener, { ...options, token });
  const { port } = listener.address() as AddressInfo;

  const confine = (paths: PathTable, searchPath: string): Confinement => {
    const settings = profileSettings(paths, options.folders);
    const variables = {
      ...proxyVariables(`http://srt:${token}@127.0.0.1:${port}`),
      ...cacheVariables(paths),
      TMPDIR: options.folders.tmp,
      // The library sets these two in any case. They are named here so that they never leave the sandbox.
      SANDBOX_RUNTIME: "1",
      JAVA_TOOL_OPTIONS: `${options.userEnv().JAVA_TOOL_OPTIONS ?? ""} ${JAVA_IPV4}`.trim(),
    };
    return {
      key: JSON.stringify([port, settings]),
      coveredSockets: [],
      variables,
      forks: 0,
      wrap({ program, args, cwd, env, lastDescriptor = 2 }) {
        // The library's line starts with `env`, which must not be looked for on the command's own PATH.
        const exports = Object.entries({ ...variables, PATH: env.PATH ?? searchPath }).map(([name, value]) =>
          quote(`${name}=${value}`),
        );
        const command = `export ${exports.join(" ")}; exec ${[program, ...args].map(quote).join(" ")}`;
        const line = wrapCommandWithSandboxMacOS({ ...settings, command });
        const wrapper = ["-pc", ENTER, "bash-mcp-sandbox", `${lastDescriptor}`, line];
        return { program: "/bin/sh", args: wrapper, cwd, env: { ...env, PATH: "/usr/bin:/bin" } };
      },
      shellFiles: options.folders.shellFiles,
      pathInside: (path) => path,
    };
  };
  return {
    get alive() {
      return listener.listening;
    },
    hasPrivateTmp: false,
    confine,
    hasOnlyShells: () => false,
    refreshPorts: () => Promise.resolve(),
    leaderBehind: () => undefined,
    // All connections here go to the proxy, whose clients never end their side before they have an answer.
    closedAmong: (clients) => clients.filter(({ destroyed, readableEnded }) => destroyed || readableEnded),
    close: () => void listener.close(),
  };
}
