// Libraries that the first reply does not need. Each is a bundle of its own, loaded on first use, because Node parses
// all of a bundle before it runs any of it.
import { createRequire } from "node:module";

const { resolve } = createRequire(import.meta.url);

/** `imported` is the name that the source imports, and `bundle` the file's name in dist/. */
const LIBRARIES = [
  { imported: "@xterm/headless", bundle: "xterm" },
  { imported: "vscode-jsonrpc/node", bundle: "jsonrpc" },
  // This package only picks the one for the platform, and their JavaScript is the same on Linux and macOS.
  { imported: "@lydell/node-pty", bundle: "node-pty", entry: `@lydell/node-pty-${process.platform}-${process.arch}` },
  { imported: "./sandbox-library", bundle: "sandbox-library", entry: "../../src/sandbox/sandbox-library.ts" },
];

export const lazyEntryPoints = Object.fromEntries(
  LIBRARIES.map(({ imported, bundle, entry = imported }) => [bundle, resolve(entry)]),
);

export const lazyLibrariesPlugin = {
  name: "lazy-libraries",
  setup(build) {
    for (const { imported, bundle } of LIBRARIES) {
      build.onResolve({ filter: new RegExp(`^${imported}$`) }, () => ({ path: `./${bundle}.js`, external: true }));
    }
  },
};
