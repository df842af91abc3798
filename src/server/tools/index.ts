// The table of built-in tools.
import type { Toolbox } from "../call";
import { within } from "../reply";
import type { Runtime } from "../runtime";
import { bash } from "./bash";
import { job } from "./job";
import { output } from "./output";
import { run } from "./run";

const TOOLS = [bash, run, output, job];

export const ALL_TOOLS = TOOLS.map(({ name }) => name);
/** A second, stateless shell beside the chat's own would only mislead a model. */
export const SESSION_TOOLS = ALL_TOOLS.filter((name) => name !== "run");

const INSTRUCTIONS =
  "Use bash for shell commands. Start servers, watchers and programs that ask questions with background: true, and " +
  "wait for them with until, never with sleep. Commands that only read the workspace run at once; the user may be " +
  "asked about others. If one is denied, do not reach the same end by another command.";

export function builtInTools(runtime: Runtime, names: string[]): Toolbox {
  const offered = TOOLS.filter(({ name }) => names.includes(name));
  return {
    title: "Bash MCP",
    instructions: offered.includes(bash) ? INSTRUCTIONS : undefined,
    async list() {
      const settings = await runtime.supervisor.settings().catch(() => undefined);
      return offered.map((tool) => tool.listing(settings?.cwd ?? process.cwd()));
    },
    async call(name, args, call) {
      const tool = offered.find((one) => one.name === name);
      if (!tool) throw new Error(`Tool not found: ${name}. The tools are ${names.join(", ")}`);
      const reply = await tool.call(runtime, args, call);
      return tool === run && !runtime.tuning.boundsRun ? reply : within(reply, runtime.tuning.replyBytes);
    },
  };
}
