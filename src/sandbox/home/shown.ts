// The parts of the user's home folder that commands see in their private one: installed tools, configuration, and what
// the user has made readable. All else is absent, so no list of credentials has to be complete.
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { disk, entriesOf, entryAt, existingRealPath, realPath, statOf, nearestExisting } from "../../files/disk";
import { isWithin, isWithinAny, parentsOf, pathsOverlap } from "../../files/path-names";
import { leadsThroughLinkIn, linksOnTheWay } from "../../files/links";
import type { PathRow } from "../../policy";
import type { Stamps } from "../stamps";
import { readConfiguration } from "./configuration";

/** Folders that many programs share. Being the parent of a folder on the PATH does not show one. */
const SHARED = /^(\.local(\/(share|state))?|\.config|\.cache|Library(\/[^/]+)?|Documents|Desktop|Downloads|snap)?$/;

/** What tools need and no PATH leads to. Of a path that ends in `/`, each entry is shown, so that more can be added. */
const TOOLS = [
  ...[".rustup", ".nvm", ".pyenv", ".rbenv", ".asdf", ".local/lib/", ".local/share/mise", ".local/share/uv/python/"],
  ...[".local/share/direnv/allow", ".local/state/mise/trusted-configs", ".virtualenvs/", ".conda/envs/"],
  ...[".cache", "Library/Caches"].flatMap((folder) => ["ms-playwright", "Cypress"].map((name) => `${folder}/${name}/`)),
  ...[".cache/puppeteer/", ".cache/huggingface/hub/", ".cache/torch/hub/checkpoints/", ".cache/whisper/"],
];

/** Caches that lie in a folder which may be shown, and the variables that move each. They stay private and writable. */
const CACHES: [path: string, variable?: string, below?: string][] = [
  [".cargo/registry", "CARGO_HOME", "registry"],
  [".cargo/git", "CARGO_HOME", "git"],
  ["go/pkg", "GOPATH", "pkg"],
  [".local/share/pnpm/store", "PNPM_HOME", "store"],
  ["Library/pnpm/store"],
  [".bun/install/cache", "BUN_INSTALL", "install/cache"],
  [".yarn/berry"],
  ["micromamba/pkgs", "MAMBA_ROOT_PREFIX", "pkgs"],
  [".gradle", "GRADLE_USER_HOME"],
  [".m2"],
  [".npm", "npm_config_cache"],
  [".cache", "XDG_CACHE_HOME"],
];
const CACHE_VARIABLE = /_CACHE(_DIR|_FOLDER)?$|^GO(MOD)?CACHE$|^(DENO_DIR|NUGET_PACKAGES|COREPACK_HOME)$/;
const TOOL_VARIABLE =
  /^(?!XDG_).+(_HOME|ROOT|_PREFIX|_SDK|_BROWSERS_PATH)$|^VIRTUAL_ENV$|CA_?(CERTS|BUNDLE|INFO)$|^SSL_CERT_/;
const SYSTEM_PROGRAMS = /^(\/usr)?\/s?bin$/;

export interface HomeRequest {
  home: string;
  /** The environment that sessions start with. */
  env: NodeJS.ProcessEnv;
  /** The folders in which programs are looked for. */
  programFolders: string[];
  /** The workspace's folders as they were opened, and all that is writable or hidden, as real paths. */
  opened: readonly string[];
  writable: readonly string[];
  hidden: readonly string[];
  readable: readonly string[];
  holdsSecret: (line: string) => boolean;
}

export interface HomeView {
  rows: PathRow[];
  /** The caches that variables have moved out of the home folder. */
  movedCaches: string[];
  /** The configuration files that are shown with less than they hold. */
  filtered: string[];
  /** What tells tools about the private home. */
  variables: Record<string, string>;
}

export function viewOfHome(request: HomeRequest, stamps: Stamps): HomeView {
  const { home, env, writable, hidden } = request;
  const valueOf = (name = ""): string | undefined => (isAbsolute(env[name] ?? "") ? env[name] : undefined);
  const valuesLike = (pattern: RegExp): string[] =>
    Object.keys(env).flatMap((name) => (pattern.test(name) && valueOf(name)) || []);
  const caches = [
    ...CACHES.flatMap(([path, variable, below = ""]) => [
      join(home, path),
      ...(valueOf(variable) ? [join(valueOf(variable)!, below)] : []),
    ]),
    ...valuesLike(CACHE_VARIABLE),
  ].map(realPath);
  const configuration = readConfiguration(home, env, request, stamps).filter(
    ({ path }) => !isWithinAny(path, writable) && !isWithinAny(realPath(path), hidden),
  );
  const shown = new ShownPaths(request, [...caches, ...configuration.map(({ path }) => path)], stamps);

  // A line may name the workspace as the user does, and a write there must not land in the private home.
  const shortcuts = entriesOf(stamps.add(home)).flatMap((entry) =>
    entry.isSymbolicLink() ? join(home, entry.name) : [],
  );
  const otherNames = [...shortcuts, process.env.PWD ?? "/"].filter((path) =>
    writable.some((one) => pathsOverlap(one, realPath(path))),
  );
  for (const path of [...request.opened, ...otherNames]) shown.showLinksTo(path);
  for (const path of request.readable) shown.show(path, "readable");
  for (const folder of request.programFolders) shown.showPrograms(folder);
  for (const path of [
    ...valuesLike(TOOL_VARIABLE),
    ...configuration.flatMap((one) => (one.content === undefined ? one.path : [])),
  ])
    if (shown.isSmallEnough(path)) shown.show(path, "tool");
  for (const name of TOOLS) shown.show(join(home, name), "tool", { byEntry: name.endsWith("/") });

  const isSmall = (folder: string): boolean =>
    isWithin(folder, home) && !SHARED.test(relative(home, folder)) && !caches.some((cache) => isWithin(cache, folder));
  return {
    rows: [
      ...shown.rows,
      ...configuration.flatMap(({ path, content }): PathRow[] =>
        content === undefined ? [] : [{ path, reason: "configuration", content }],
      ),
      ...writable.flatMap((folder): PathRow[] => {
        const path = parentsOf(folder).find(isSmall);
        return path === undefined ? [] : [{ path, reason: "besideWorkspace" }];
      }),
    ],
    movedCaches: [...new Set(caches)].filter(
      (path) => !isWithin(path, home) && !isWithin(home, path) && !isWithinAny(path, [...writable, ...hidden]),
    ),
    filtered: configuration.flatMap(({ path, hadSecrets }) => (hadSecrets ? path : [])),
    // pip falls back on ~/.local where it cannot write to an installation, and would fail half way through there.
    variables: shown.rows.some(({ path }) => path === join(home, ".local/bin")) ? { PIP_USER: "0" } : {},
  };
}

class ShownPaths {
  readonly rows: PathRow[] = [];
  readonly #programFolders = new Set<string>();

  /** `leftOut` are the paths that stay private though the folder around them is shown. */
  constructor(
    private readonly request: HomeRequest,
    private readonly leftOut: string[],
    private readonly stamps: Stamps,
  ) {}

  /** Whether the folder belongs to one tool. One that holds the workspace holds the user's other projects too. */
  isSmallEnough(path: string): boolean {
    const { home, writable } = this.request;
    const real = realPath(path);
    return isWithin(real, home) && !SHARED.test(relative(home, real)) && !writable.some((one) => isWithin(one, real));
  }

  /** Shows a folder of programs, the installation around it, and those that its links lead to. */
  showPrograms(folder: string): void {
    const { home, writable } = this.request;
    const real = realPath(folder);
    if (leadsThroughLinkIn(folder, writable)) return;
    this.showLinksTo(folder);
    if (this.#programFolders.has(real) || SYSTEM_PROGRAMS.test(real) || isWithinAny(real, writable)) return;
    this.#programFolders.add(real);
    for (const path of [real, dirname(real)]) if (this.isSmallEnough(path) && entryAt(real)) this.show(path, "tool");
    for (const entry of entriesOf(this.stamps.add(real)).filter((one) => one.isSymbolicLink())) {
      const link = join(real, entry.name);
      const target = existingRealPath(link);
      if (target === undefined || !isWithin(target, home) || leadsThroughLinkIn(link, writable)) continue;
      // A script that is linked from another project does not show that project.
      const isInstalled = /^(\.|Library\/)/.test(relative(home, target)) && this.isSmallEnough(dirname(target));
      this.showLinksTo(link);
      if (basename(dirname(target)) === "bin") this.showPrograms(dirname(target));
      else this.show(isInstalled ? dirname(target) : target, "tool");
    }
  }

  show(path: string, reason: "readable" | "tool", { byEntry = false } = {}): void {
    const { home, writable, hidden } = this.request;
    const real = realPath(resolve(path));
    if (leadsThroughLinkIn(path, writable)) return;
    if (!entryAt(real)) return void this.stamps.add(nearestExisting(real));
    const isClosed = reason === "tool" && (isWithinAny(real, hidden) || this.leftOut.includes(real));
    const isProgramFolder = this.#programFolders.has(real) && !hidden.includes(real);
    if ((isClosed && !isProgramFolder) || isWithinAny(real, writable) || (reason === "tool" && !isWithin(real, home)))
      return;
    this.showLinksTo(path);
    const holdsPrivate = isWithin(real, home) && this.leftOut.some((one) => one !== real && isWithin(one, real));
    if (!(byEntry || holdsPrivate) || !statOf(real)?.isDirectory()) return void this.rows.push({ path: real, reason });
    // The folder itself stays private, so that the tool can keep its locks and its caches there.
    for (const entry of entriesOf(this.stamps.add(real))) {
      const inner = join(real, entry.name);
      const isLock = reason === "tool" && /^(\.|__dirlock)/.test(entry.name);
      if (isLock || this.leftOut.includes(inner) || hidden.includes(inner)) continue;
      if (entry.isSymbolicLink()) this.#addLink(inner);
      else if (entry.isFile() || entry.isDirectory()) this.show(inner, reason, { byEntry: entry.name === "envs" });
    }
  }

  /** Shows the links in the home folder through which a path leads. */
  showLinksTo(path: string): void {
    for (const link of linksOnTheWay(path)) this.#addLink(link);
  }

  #addLink(path: string): void {
    const { home, writable } = this.request;
    const linkTo = resolve(dirname(path), disk.readLink(path) ?? "");
    const isOurs = isWithin(path, home) && !isWithinAny(path, writable) && !this.leftOut.includes(path);
    if (isOurs) this.rows.push({ path: this.stamps.add(path), reason: "tool", linkTo });
  }
}
