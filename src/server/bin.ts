#!/usr/bin/env node
// Starts main.ts from the code that the build compiled, which saves a sixth of the time to the first reply. Under
// another version of Node, V8 passes that code over and compiles the source.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { Script } from "node:vm";

const filename = join(__dirname, "main.js");
const script = new Script(readFileSync(filename, "utf8"), { filename, cachedData: readFileSync(`${filename}.v8`) });
const main = script.runInThisContext() as (require: NodeJS.Require) => void;
main(createRequire(filename));
