// The two ways to run test/editor/host.
import { mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runTests } from "@vscode/test-electron";
import { buildSync } from "esbuild";
import { cachePath } from "../../../scripts/editor/cache.mjs";
import { VSCODE_VERSION } from "../../../scripts/editor/install.mjs";
import { FIRST_SETTINGS, profileArguments, seedProfile } from "../../../scripts/editor/profile.mjs";
import { readJson, root } from "../../../scripts/project.mjs";
import type { Outcome } from "../host";
import type { Editor } from "./editor";

/** The extension host cannot load TypeScript. The link lets the result find mocha. */
function compileInto(folder: string) {
  const source = join(root, "test/editor/host");
  const entryPoints = readdirSync(source).map((name) => join(source, name));
  buildSync({ entryPoints, outdir: folder, bundle: true, platform: "node", packages: "external" });
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
}

export async function runInBrowserEdition({ driver }: Editor): Promise<Outcome[]> {
  compileInto(join(driver.folder, "suite"));
  await driver.runSuite("suite/index.js");
  return readJson(join(driver.folder, "suite/outcomes.json"));
}

export async function runInDesktop(): Promise<Outcome[]> {
  // Set in VS Code's own terminals and tasks, where it would make the editor start as plain Node.
  const extensionTestsEnv = { ELECTRON_RUN_AS_NODE: undefined };
  const scratch = mkdtempSync(join(tmpdir(), "editor-"));
  const [suite, profile, workspace] = ["suite", "profile", "workspace"].map((name) => join(scratch, name));
  try {
    compileInto(suite);
    for (const folder of [workspace, cachePath()]) mkdirSync(folder, { recursive: true });
    seedProfile(profile, "settings.json", FIRST_SETTINGS);
    await runTests({
      version: VSCODE_VERSION,
      cachePath: cachePath("desktop"),
      extensionDevelopmentPath: root,
      extensionTestsPath: join(suite, "index.js"),
      extensionTestsEnv,
      launchArgs: [workspace, ...profileArguments(profile)],
    });
    return readJson(join(suite, "outcomes.json"));
  } finally {
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}
