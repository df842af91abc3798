// The configuration of git and of package managers, as commands see it: a copy with no secrets in it.
import { dirname, join } from "node:path";
import { entryAt, realPath, nearestExisting } from "../../files/disk";
import { leadsThroughLinkIn } from "../../files/links";
import { isWithin, isWithinAny } from "../../files/path-names";
import { pathOfSetting, readRegularFile, sharedConfigurationFiles } from "../guard/git-files";
import type { Stamps } from "../stamps";

const MAX_BYTES = 2 ** 20;
const MAX_FILES = 100;

/** Relative to the home folder. */
const FILES = [
  ...[".config/git/ignore", ".config/git/attributes", ".npmrc", ".yarnrc", ".yarnrc.yml", ".bunfig.toml"],
  ...[".config/pnpm/rc", ".config/pnpm/config.yaml", "Library/Preferences/pnpm/rc", ".config/uv/uv.toml"],
  ...[".config/pip/pip.conf", ".pip/pip.conf", "Library/Application Support/pip/pip.conf", ".condarc", ".mambarc"],
  ...[".cargo/config", ".cargo/config.toml", ".config/go/env", "Library/Application Support/go/env", ".gemrc"],
  ...[".bundle/config", ".m2/settings.xml", ".gradle/gradle.properties", ".config/direnv/direnv.toml"],
  ...[".config/direnv/direnvrc", ".direnvrc", ".tool-versions", ".config/mise/config.toml", ".config/husky/init.sh"],
];

/** A setting that names another file or folder which the program reads. */
const NAMES_A_PATH =
  /^\s*(?:path|excludesfile|attributesfile|template|hookspath|cafile|sslcainfo|cert)\s*=\s*"?(.*?)"?\s*$/gim;
/** The name of a setting that holds a secret, and the sign before its value. */
const SECRET_SETTING =
  /(_auth|token|passw(or)?d|pwd|\bpass\b|passphrase|secret|(api|access|[._-])key(?![\w.])|authident|extraheader|BUNDLE_(?!(MIRROR|BUILD|LOCAL|GEM)__)\w+__)[\w.-]*["']?\s*[=:>\s]\s*(?<value>.*)/i;
/** Such a value only names a variable, which commands get if the user allows it. */
const FROM_A_VARIABLE = /^["']?\$\{[\w.:?-]+\}["']?(<.*)?\s*$/;

/** `holdsSecret` is the test that masking has. An address keeps its line, so that no other registry takes its place. */
function withoutSecrets(text: string, holdsSecret: (line: string) => boolean): string {
  const lines = text
    .replace(/-----BEGIN [^\n]*PRIVATE KEY[^]*?-----END [^\n]*/g, "")
    .replace(/(https?:\/\/)(?!\$)[^\s/"']+@/g, "$1")
    .replace(/(https?:\/\/[^\s/"']+)\/t\/(?!\$)[^\s/"']+/g, "$1")
    .replace(/<httpHeaders>[^]*?<\/httpHeaders>/g, (headers) => (headers.includes("${") ? headers : ""))
    .replace(/<(password|passphrase)>(?!\$\{)[^<]*<\/\1>/g, "")
    .split(/(?<=\n)/);
  const isSecret = (line: string): boolean => {
    const value = /^\s*\[.*\]\s*$/.test(line) ? undefined : SECRET_SETTING.exec(line)?.groups?.value;
    return value === undefined ? holdsSecret(line) : !FROM_A_VARIABLE.test(value);
  };
  return lines.filter((line) => !isSecret(line)).join("");
}

export interface ConfigurationFile {
  path: string;
  /** Absent for a folder, such as one of hooks. */
  content?: string;
  hadSecrets?: boolean;
}

/** Those that exist in the home folder, and what they name there. */
export function readConfiguration(
  home: string,
  env: NodeJS.ProcessEnv,
  { holdsSecret, writable }: { holdsSecret: (line: string) => boolean; writable: readonly string[] },
  stamps: Stamps,
): ConfigurationFile[] {
  const named = [env.NPM_CONFIG_USERCONFIG, env.npm_config_userconfig, env.PIP_CONFIG_FILE, env.CONDARC].flatMap(
    (one) => one ?? [],
  );
  const paths = new Set([...sharedConfigurationFiles(env), ...FILES.map((name) => join(home, name)), ...named]);
  const found: ConfigurationFile[] = [];
  for (const written of paths) {
    const path = join(realPath(dirname(written)), written.slice(written.lastIndexOf("/")));
    if (!isWithin(path, home) || path === home || paths.size > MAX_FILES) continue;
    // Most are missing, and the folder that would hold one tells when it comes.
    if (!entryAt(path)) {
      stamps.add(realPath(nearestExisting(path)));
      continue;
    }
    if (leadsThroughLinkIn(written, writable)) continue;
    const text = readRegularFile(stamps.add(realPath(stamps.add(path))), MAX_BYTES)?.toString("latin1");
    const content = text === undefined ? undefined : withoutSecrets(text, holdsSecret);
    found.push({ path, content, hadSecrets: content !== text });
    // A command could name any path in a file that it can write to.
    if (isWithinAny(realPath(path), writable)) continue;
    for (const [, value = ""] of content?.matchAll(NAMES_A_PATH) ?? [])
      paths.add(pathOfSetting(dirname(path), Buffer.from(value, "latin1").toString()));
  }
  return found;
}
