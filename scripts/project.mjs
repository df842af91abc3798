// The checkout itself. Like all that the entry scripts import, this needs nothing installed.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { run } from "./programs.mjs";

export const root = dirname(dirname(fileURLToPath(import.meta.url)));

export const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

export const npm = (...args) => run("npm", args, { cwd: root });

function isInstalled() {
  // npm writes this record last, so an interrupted install has none.
  const record = join(root, "node_modules/.package-lock.json");
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson(join(root, "package-lock.json")).packages).every(
    ([path, { version, optional }]) => path === "" || optional || installed[path]?.version === version,
  );
}

/** Leaves the locked dependencies installed and dist/ up to date. */
export function installAndBuild() {
  // `npm ci` builds too, unless the user has turned scripts off.
  if (!isInstalled()) npm("ci", "--include=dev", "--no-audit", "--no-fund");
  npm("run", "--silent", "build");
}

export const listVsixFiles = () =>
  readdirSync(root)
    .filter((name) => name.endsWith(".vsix"))
    .map((name) => join(root, name));

export function findVsix() {
  const found = listVsixFiles();
  if (found.length !== 1) throw new Error(`Expected one VSIX in ${root}, found ${found.length}. Run: npm run package`);
  return found[0];
}

/** Runs an entry script. Its errors are written for people, so a stack would only bury them. */
export async function main(work) {
  try {
    if (process.platform === "win32") throw new Error("Bash MCP needs Linux or macOS. On Windows, run this in WSL.");
    await work();
  } catch (error) {
    console.error(`\n${error.message}`);
    process.exitCode = 1;
  }
}
