// Builds a program as several CommonJS files, so that what it imports with `import()` is not even parsed until then.
// esbuild splits only ES modules, whose loader would slow the start, so each file is converted afterwards.
import { writeFileSync } from "node:fs";
import { build, transform } from "esbuild";

export async function buildSplit({ supported, ...options }) {
  const { target, minify, sourcemap } = options;
  const inMemory = { write: false, sourcemap: sourcemap && "inline" };
  const result = await build({ ...options, ...inMemory, format: "esm", splitting: true, chunkNames: "server-[hash]" });
  for (const { path, text } of result.outputFiles) {
    const { code } = await transform(text, { format: "cjs", target, minify, supported, sourcemap: inMemory.sourcemap });
    writeFileSync(path, code);
  }
  return result;
}
