// Builds dist/. With --debug the bundles stay readable and have source maps.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";
import ts from "typescript";
import { lazyEntryPoints, lazyLibrariesPlugin } from "./scripts/build/lazy-libraries.mjs";
import { writeNotices } from "./scripts/build/notices.mjs";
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
      "sandbox-relay": "src/sandbox/relay-main.ts",
      ...lazyEntryPoints,
    },
  }),
  build({ ...forNode, entryPoints: { server: "src/server/main.ts" }, banner: { js: "#!/usr/bin/env node" } }),
  build({
    ...shared,
    entryPoints: { webview: "src/webview/main.tsx" },
    target: "es2022",
    loader: { ".ttf": "file" },
  }),
]);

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
