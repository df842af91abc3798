#!/usr/bin/env node
// The `bash-mcp` program. It is kept tiny, because Node's compile cache serves only the files that are loaded after it.
import Module from "node:module";
import { join } from "node:path";
import { messageOf } from "../files/errors";
import { stateFolder } from "../files/own-folders";

// Node 22 and later have it. Its usual place is in /tmp, where a sandboxed command could plant code.
(Module as { enableCompileCache?: (folder: string) => unknown }).enableCompileCache?.(join(stateFolder(), "compiled"));

// A client that has gone must not turn a warning into a crash.
process.stderr.on("error", () => {});
import("./command-line")
  .then(({ runCommandLine }) => runCommandLine(process.argv.slice(2)))
  .then(
    (exitCode) => process.stdout.write("", () => process.exit(exitCode)),
    (error) => {
      process.stderr.write(`bash-mcp: ${messageOf(error)}\nSee bash-mcp --help.\n`, () => process.exit(2));
    },
  );
