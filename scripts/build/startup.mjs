// Node compiles all of a bundle before it runs any of it, so what the first reply does not need stays out.
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { Script } from "node:vm";
import ts from "typescript";

/** Libraries that are loaded on first use, each as a bundle of its own. */
const LATE = { "@xterm/headless": "xterm", "@lydell/node-pty": "node-pty", "vscode-jsonrpc/node": "jsonrpc" };

const { resolve } = createRequire(import.meta.url);

export const lateEntryPoints = Object.fromEntries(Object.entries(LATE).map(([name, file]) => [file, resolve(name)]));

/** Marks each top-level constant as free of side effects, so that the bundler leaves out those that nothing uses. */
function withPureConstants(path) {
  const source = readFileSync(path, "utf8");
  const { statements } = ts.createSourceFile(path, source, ts.ScriptTarget.Latest, true);
  const values = statements
    .filter(ts.isVariableStatement)
    .flatMap(({ declarationList }) => declarationList.declarations);
  return values
    .map(({ initializer }) => initializer)
    .filter((value) => value && ts.isCallExpression(value))
    .reduceRight(
      (text, value) =>
        `${text.slice(0, value.pos)} /* @__PURE__ */ (() => (${value.getText()}))()${text.slice(value.end)}`,
      source,
    );
}

export const startupPlugin = {
  name: "startup",
  setup(build) {
    for (const [name, file] of Object.entries(LATE)) {
      build.onResolve({ filter: new RegExp(`^${name}$`) }, () => ({ path: `./${file}.js`, external: true }));
    }
    // The MCP SDK builds a schema for every message of the protocol as it loads, and a server of tools needs few.
    build.onLoad({ filter: /modelcontextprotocol\/sdk\/dist\/esm\/types\.js$/ }, ({ path }) => ({
      contents: withPureConstants(path),
    }));
    // It also builds a JSON Schema validator at once. Only its `elicitInput` uses it, which we do not call.
    build.onLoad({ filter: /modelcontextprotocol\/sdk\/.*\/ajv-provider\.js$/ }, () => ({
      contents: "export class AjvJsonSchemaValidator {}",
    }));
  },
};

/** Leaves V8's compiled code beside `file`, for src/server/bin.ts. */
export function compileAhead(file) {
  writeFileSync(`${file}.v8`, new Script(readFileSync(file, "utf8")).createCachedData());
}
