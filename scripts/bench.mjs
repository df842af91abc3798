// npm run bench [-- server | sdk | undo | scale | sandbox].
// Prints the table of docs/internals/performance.md, and fails if a goal is missed.
import { availableParallelism, cpus } from "node:os";
import { installAndBuild, main } from "./project.mjs";

const PARTS = ["server", "sdk", "undo", "scale", "sandbox"];

await main(async () => {
  const chosen = process.argv.length > 2 ? process.argv.slice(2) : PARTS;
  const unknown = chosen.find((part) => !PARTS.includes(part));
  if (unknown) throw new Error(`The benchmark has no part "${unknown}". Its parts are ${PARTS.join(", ")}.`);
  installAndBuild();
  console.log(`${availableParallelism()} cores (${cpus()[0]?.model}), Node ${process.versions.node}\n`);
  console.log("| Work | Ours | Against | Ratio | Goal | Met |\n|---|---|---|---|---|---|");
  for (const part of chosen) {
    const rows = await (await import(`./bench/${part}.mjs`))[`${part}Rows`]();
    // An `aim` is a goal for the long term, which fails nothing.
    for await (const { work, ours, theirs = "", ratio = "", goal, met, aim } of rows) {
      console.log(
        `| ${[work, ours, theirs, ratio, aim ? `long term: ${goal}` : goal, met ? "yes" : "no"].join(" | ")} |`,
      );
      if (!met && !aim) process.exitCode = 1;
    }
  }
});
