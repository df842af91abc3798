// The sandbox on macOS: a Seatbelt profile that sandbox-runtime writes. `/tmp` and the loopback are the user's own
// there, and since nothing can be mounted, caches move by their variables.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { basename, dirname, join } from "node:path";
import type { MacOSSandboxParams } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { realPath } from "../files/disk";
import { isWithinAny } from "../files/path-names";
import { quote } from "../shell/shell-code";
import type { Backend, BackendOptions, Confinement, FileAccess, SandboxFolders } from "./confinement";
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

function cacheVariables({ caches: [general] }: FileAccess): Record<string, string> {
  if (!general) return {};
  const entries = Object.entries(CACHE_VARIABLES).map(([name, folder]) => [name, join(general.replacement, folder)]);
  return Object.fromEntries(entries) as Record<string, string>;
}

/** What the library needs to write the profile. Paths are given as literals, since a name may hold `*` or `[`. */
function profileSettings(access: FileAccess, folders: SandboxFolders): Omit<MacOSSandboxParams, "command"> {
  const own = [folders.shellFiles, folders.tmp].map(withRealParent);
  const caches = access.caches.slice(0, 1).map(({ replacement }) => replacement);
  const writable = [...access.writable, ...caches, ...own];
  const shown = [...writable, ...access.readable].filter((path) => !access.hidden.includes(path));
  return {
    needsNetworkRestriction: true,
    allowLocalBinding: true,
    allowPty: true,
    // A command's own sockets are in its TMPDIR. Those in /tmp and in the workspace may be the user's.
    allowUnixSockets: [withRealParent(folders.tmp)],
    allowMachLookup: ["com.apple.FSEvents"],
    readConfig: {
      denyOnly: [],
      literalDenyOnly: access.hidden,
      literalAllowWithinDeny: shown.filter((path) => isWithinAny(path, access.hidden)),
    },
    writeConfig: {
      allowOnly: DEVICES,
      literalAllowOnly: [...writable, "/private/tmp"],
      denyWithinAllow: ["/private/tmp/bash-mcp-*"],
      literalDenyWithinAllow: [
        ...access.protected,
        // The library forbids removing the folders above a denied path. So no writable folder can become a link.
        ...writable.map((folder) => join(folder, ".bash-mcp-reserved")),
        ...access.hidden.filter((hidden) => !writable.some((path) => isWithinAny(path, [hidden]))),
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

  const confine = (access: FileAccess, searchPath: string): Confinement => {
    const settings = profileSettings(access, options.folders);
    const variables = {
      ...proxyVariables(`http://srt:${token}@127.0.0.1:${port}`),
      ...cacheVariables(access),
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
    sessionBehind: () => undefined,
    close: () => void listener.close(),
  };
}
