// The table of built-in tools.
import type { Call, Reply, ToolSet } from "../call";
import { cutToFit } from "../commands/reply";
import type { Runtime } from "../runtime";
import { bash } from "./bash";
import { job } from "./job";
import { output } from "./output";
import { run } from "./run";
import { undo } from "./undo";

const TOOLS = [bash, run, output, job, undo];

export const ALL_TOOLS = TOOLS.map(({ name }) => name);
/** For the editor and the library, where a second, stateless shell beside the chat's own would only mislead a model. */
export const SESSION_TOOLS = ALL_TOOLS.filter((name) => name !== "run");

const INSTRUCTIONS =
  "Use bash for shell commands. Start servers, watchers and programs that ask questions with background: true, and " +
  "wait for them with until, never with sleep. Commands that only read the workspace run at once; the user may be " +
  "asked about others. If one is denied, do not reach the same end by another command.";

/** `undo` is among `names` to no effect unless Undo is on. */
export function builtInTools(runtime: Runtime, names: string[]): ToolSet {
  const { supervisor, limits } = runtime;
  const offered = TOOLS.filter((tool) => names.includes(tool.name) && (tool !== undo || supervisor.undo));
  let lastListed: string | undefined;

  const listTools = async (): ReturnType<ToolSet["list"]> => {
    const settings = await supervisor.fetchSettings().catch(() => undefined);
    const facts = { cwd: settings?.cwd ?? process.cwd(), sandbox: settings?.unlisted === "sandbox" };
    return offered.filter((tool) => tool !== undo || settings?.undo !== false).map((tool) => tool.listing(facts));
  };
  const onChange = (listener: () => void): void => {
    runtime.onSettingsChange = () =>
      void listTools().then((tools) => lastListed && lastListed !== JSON.stringify(tools) && listener());
  };
  return {
    title: "Bash MCP",
    instructions: offered.includes(bash) ? INSTRUCTIONS : undefined,
    onChange: supervisor.usesWindow ? onChange : undefined,
    async list() {
      const tools = await listTools();
      lastListed = JSON.stringify(tools);
      return tools;
    },
    async call(name, args, call) {
      const tool = offered.find((one) => one.name === name);
      if (!tool) throw new Error(`Tool not found: ${name}. The tools are ${offered.map((one) => one.name).join(", ")}`);
      const work = (call: Call): Promise<Reply> => tool.call(runtime, args, call);
      const { answerWithinMs } = limits;
      const reply = await (answerWithinMs ? runtime.lateReplies.answerWithin(answerWithinMs, call, work) : work(call));
      return tool === run && !limits.boundsRun ? reply : cutToFit(reply, limits.replyBytes);
    },
  };
}
