// Installs VS Code's browser edition, code-server, which bundles Copilot Chat.
import { existsSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { findProgram, requirePrograms, run } from "../programs.mjs";
import { cached, cachePath } from "./cache.mjs";

const VERSION = "4.139.1";
/** The VS Code inside it. */
export const VSCODE_VERSION = "1.139.1";
/** code-server's install step refuses every other. */
const NODE_MAJOR = 24;

/** The Node that code-server runs on, as `{ node }`, or `{ missing }` with the reason that it cannot be had. */
export function findEditorNode() {
  if (process.versions.node.startsWith(`${NODE_MAJOR}.`)) return { node: process.execPath };
  const need = `VS Code's browser edition needs Node ${NODE_MAJOR}, this is Node ${process.versions.node}`;
  try {
    const folder = cached(`node-${NODE_MAJOR}`, (attempt) => {
      if (!findProgram("micromamba")) throw new Error("micromamba, which could install it, is not on PATH");
      console.log(`Installing Node ${NODE_MAJOR} into ${cachePath()}.`);
      const where = ["--prefix", join(attempt, "env"), "--override-channels", "--channel", "conda-forge"];
      run("micromamba", ["create", "--quiet", "--yes", ...where, `nodejs=${NODE_MAJOR}`]);
    });
    return { node: join(folder, "env/bin/node") };
  } catch (error) {
    return { missing: `${need}, and ${error.message}.` };
  }
}

function buildEnvironment(node) {
  const prefix = dirname(dirname(node));
  const env = { ...process.env, PATH: dirname(node) + delimiter + process.env.PATH, JOBS: `${availableParallelism()}` };
  // Under `npm run` these describe the outer npm's Node, and code-server reads its version from the first.
  for (const name of ["user_agent", "node_gyp", "nodedir"]) delete env[`npm_config_${name}`];
  if (!existsSync(join(prefix, "include/node/node.h"))) return env;
  // With headers at hand node-gyp downloads none. conda-forge keeps uv.h one folder above them.
  return { ...env, npm_config_nodedir: prefix, CPATH: join(prefix, "include") };
}

/** Returns `{ node, folder }`: the Node to run code-server with, and where it is. */
export function installBrowserEdition() {
  const { node, missing } = findEditorNode();
  if (!node) throw new Error(`${missing} Run this again with Node ${NODE_MAJOR}.`);
  const folder = cached(`code-server-${VERSION}`, (cwd) => {
    requirePrograms(["tar", "make", "c++", "python3", "krb5-config"], "building VS Code's native modules");
    console.log(`Installing code-server ${VERSION} into ${cachePath()}. This takes some minutes, once.`);
    const options = { cwd, env: buildEnvironment(node) };
    const archive = `code-server-${VERSION}.tgz`;
    run("npm", ["pack", "--loglevel=error", `code-server@${VERSION}`], options);
    run("tar", ["-xzf", archive, "--strip-components=1"], options);
    rmSync(join(cwd, archive));
    run("npm", ["install", "--omit=dev", "--no-audit", "--no-fund", "--loglevel=error"], options);
  });
  return { node, folder };
}
