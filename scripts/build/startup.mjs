// Node compiles all of a bundle before it runs any of it, so what the first reply does not need stays out.
import { createRequire } from "node:module";

/** Libraries that are loaded on first use, each as a bundle of its own. */
const LATE = { "@xterm/headless": "xterm", "@lydell/node-pty": "node-pty", "vscode-jsonrpc/node": "jsonrpc" };

const { resolve } = createRequire(import.meta.url);

export const lateEntryPoints = Object.fromEntries(Object.entries(LATE).map(([name, file]) => [file, resolve(name)]));

export const startupPlugin = {
  name: "startup",
  setup(build) {
    for (const [name, file] of Object.entries(LATE)) {
      build.onResolve({ filter: new RegExp(`^${name}$`) }, () => ({ path: `./${file}.js`, external: true }));
    }
    // The MCP SDK builds a JSON Schema validator at once. Only its `elicitInput` uses it, which we do not call.
    build.onLoad({ filter: /modelcontextprotocol\/sdk\/.*\/ajv-provider\.js$/ }, () => ({
      contents: "export class AjvJsonSchemaValidator {}",
    }));
  },
};
