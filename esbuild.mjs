// Builds dist/. With --debug the bundles stay readable and have source maps.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";
import ts from "typescript";
import { writeNotices } from "./scripts/build/notices.mjs";
import { copyPtyBinaries, ptyPlugin } from "./scripts/build/pty.mjs";
import { compileAhead, lateEntryPoints, startupPlugin } from "./scripts/build/startup.mjs";

const debug = process.argv.includes("--debug");
const shared = { bundle: true, outdir: "dist", minify: !debug, sourcemap: debug, metafile: true, logLevel: "warning" };

const forNode = {
  ...shared,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  supported: { "dynamic-import": false },
  loader: { ".sh": "text" },
  // Its main build hides what it requires from a bundler.
  alias: { "jsonc-parser": createRequire(import.meta.url).resolve("jsonc-parser/lib/esm/main.js") },
  plugins: [ptyPlugin, startupPlugin],
};

const results = await Promise.all([
  build({
    ...forNode,
    entryPoints: {
      server: "src/server/bin.ts",
      library: "src/server/library.ts",
      extension: "src/extension/extension.ts",
      "undo-worker": "src/undo/worker.ts",
      ...lateEntryPoints,
    },
  }),
  // One function, which bin.ts calls.
  build({
    ...forNode,
    entryPoints: ["src/server/main.ts"],
    banner: { js: "(function (require) {" },
    footer: { js: "})" },
  }),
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
compileAhead("dist/main.js");
chmodSync("dist/server.js", 0o755);
copyPtyBinaries();
writeNotices(
  results.map(({ metafile }) => metafile),
  "dist/NOTICES.txt",
);
