// Secrets that a command sets while it runs. A job, a one-shot shell and a shell that exits never report their state,
// and progress leaves before a session does, so a DEBUG trap writes them down before the step that could print them.
import { readFileSync, statSync } from "node:fs";
import { secretNamesIn, type Mask, type Variables } from "../output";
import { declarationsIn } from "./declarations";
import { quote, withoutComments, type Execution } from "./execution";
import type { Scratch } from "./scratch";
import WATCH from "./secrets.sh";

const MAX_NAMES = 32;
const LOADS_VARIABLES = /(?:^|[\n;&|({]|\b(?:then|do|else) )[ \t]*(?:(?:source|\.|eval) |export ["$`])/;

/** One line of shell code that sets the trap. */
function trapFor(line: string, names: string[], file: string): string {
  const values = names.map((name) => `\${${name}-}`).join("");
  const step = `{ __bash_mcp_watch ${quote(file)} "${values}" ${names.join(" ")} "$_" || ((1)); } 2>/dev/null`;
  // This takes the trap into functions and subshells, but would do the same for a RETURN trap.
  const inherit = names.length > 0 && !line.includes("RETURN") ? "builtin set -T\n" : "";
  const code = `${withoutComments(WATCH)}${inherit}builtin trap ${quote(step)} DEBUG`;
  return `\\builtin eval $'${code.replace(/[\\']/g, "\\$&").replaceAll("\n", "\\n")}'`;
}

/** Gives the variables of the batches that were finished since it was last called. */
function readerOf(file: string): () => Variables {
  let done = 0;
  return () => {
    try {
      if (statSync(file).size <= done) return [];
      const added = readFileSync(file).toString("latin1", done);
      const batches = added.slice(0, added.lastIndexOf("\0") + 1);
      done += batches.length;
      const declarations = batches.split("\0").flatMap((batch) => [...declarationsIn(batch)]);
      return declarations.map(({ name, text = "" }) => [name, text] as const);
    } catch {
      return []; // The temporary folder was emptied.
    }
  };
}

/** Has `start` run `line` in bash: as it is, unless it may set a secret. */
export async function watchingSecrets(
  { mask, scratch }: { mask: Mask; scratch: Scratch },
  line: string,
  start: (line: string) => Promise<Execution>,
): Promise<Execution> {
  const names = secretNamesIn(line).slice(0, MAX_NAMES);
  if (!mask.enabled || (names.length === 0 && !LOADS_VARIABLES.test(line))) return start(line);

  const file = scratch.write("");
  const read = readerOf(file);
  const end = (): void => {
    mask.sources.delete(read);
    mask.learn(read());
    scratch.remove(file);
  };
  mask.sources.add(read);
  const started = start(`${trapFor(line, names, file)}\n${line}`);
  started.then(({ ended }) => ended).then(end, end);
  return started;
}
