// Builds dist/. With --debug the bundles stay readable and have source maps.
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { build } from "esbuild";
import ts from "typescript";
import { lazyEntryPoints, lazyLibrariesPlugin } from "./scripts/build/lazy-libraries.mjs";
import { writeNotices } from "./scripts/build/notices.mjs";
import { buildSplit } from "./scripts/build/split.mjs";
import { copyPtyBinaries } from "./scripts/build/pty.mjs";

const debug = process.argv.includes("--debug");
const shared = { bundle: true, outdir: "dist", minify: !debug, sourcemap: debug, metafile: true, logLevel: "warning" };

const forNode = {
  ...shared,
  platform: "node",
  target: "node20",
  // The second is node-pty's code for Windows, which its other platforms name but do not ship.
  external: ["vscode", "./windowsTerminal"],
  supported: { "dynamic-import": false },
  loader: { ".sh": "text" },
  // Its main build hides what it requires from a bundler.
  alias: { "jsonc-parser": createRequire(import.meta.url).resolve("jsonc-parser/lib/esm/main.js") },
  plugins: [lazyLibrariesPlugin],
};

const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: {
      library: "src/server/library.ts",
      extension: "src/extension/extension.ts",
      "undo-worker": "src/undo/worker.ts",
      "sandbox-relay": "src/sandbox/network/relay-main.ts",
      ...lazyEntryPoints,
    },
  }),
  buildSplit({ ...forNode, entryPoints: { server: "src/server/main.ts" } }),
  build({
    ...shared,
    entryPoints: { webview: "src/webview/main.tsx" },
    target: "es2022",
    loader: { ".ttf": "file" },
  }),
]);

// The parts of the server have hashes in their names, so those of earlier builds would pile up.
const built = results.flatMap(({ metafile }) => Object.keys(metafile.outputs).map((path) => resolve(path)));
for (const name of readdirSync("dist").filter((name) => name.startsWith("server-"))) {
  if (!built.includes(resolve("dist", name))) rmSync(resolve("dist", name));
}

const library = readFileSync("src/server/library.ts", "utf8");
writeFileSync(
  "dist/library.d.ts",
  ts.transpileDeclaration(library, { compilerOptions: { target: ts.ScriptTarget.ES2022 } }).outputText,
);
chmodSync("dist/server.js", 0o755);
copyPtyBinaries();
writeNotices(
  results.map(({ metafile }) => metafile),
  "dist/NOTICES.txt",
);
