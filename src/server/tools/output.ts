// The `output` tool: pages, searches or waits for a command's output, or lists the chat's commands.
import * as z from "zod";
import { shorten } from "../../output";
import type { Call, Reply } from "../call";
import type { Command } from "../commands/command";
import { describeEnding, inBrackets, roomBeside, tellState } from "../commands/reply";
import { USUAL_WAIT_MS } from "../options/limits";
import type { Runtime } from "../runtime";
import { Count, defineTool } from "./tool";
import { newOutputBlocks, patternOf, waitFor } from "./wait";

const MAX_LISTED = 20;

function listCommands({ commands, lateReplies }: Runtime, { chat }: Call): Reply {
  const row = ({ id, decided, ending }: Command): string =>
    `${id}  ${ending ? describeEnding(ending) : "running"}  ${shorten(decided.command.replace(/\s+/g, " "), 120)}`;
  const section = (title: string, rows: string[]): string[] => (rows.length ? [title, ...rows] : []);
  const isLiveJob = ({ isJob, ending }: Command): boolean => isJob && !ending;
  const all = commands.inChat(chat);
  const recent = all.filter((command) => !isLiveJob(command)).slice(-MAX_LISTED);
  for (const command of recent) command.endWasTold = !!command.ending;
  const lines = [
    ...section("Waiting to start:", lateReplies.waitingIn(chat)),
    ...section("Jobs:", all.filter(isLiveJob).map(row)),
    ...section("Recent commands, newest last:", recent.map(row)),
  ];
  return { blocks: [lines.join("\n") || "No jobs, and no commands yet."], isError: false };
}

export const output = defineTool({
  name: "output",
  title: "Read output",
  readOnly: true,
  describe: () =>
    "Pages or searches the whole output of an earlier command by its id. For a job, gives what is new and can wait " +
    "for more. With no id, lists jobs and recent commands.",
  arguments: {
    id: z.string().optional(),
    stream: z.enum(["stdout", "stderr"]).optional().describe("Both, if left out"),
    from: z.int().optional().describe("First line; negative counts from the end"),
    lines: Count.optional().describe("How many lines, or matches"),
    grep: z.string().optional().describe("Only lines that match this regex"),
    context: z.int().min(0).optional().describe("Lines around each match"),
    until: z.string().optional().describe("Wait until new output matches this regex"),
    wait_ms: z.int().min(0).optional().describe("Wait this long at most, for until or for the end"),
  },
  async call(runtime, { id, stream, lines, context, wait_ms, ...args }, call) {
    if (!id) return listCommands(runtime, call);
    const { commands, lateReplies, limits } = runtime;
    const [pattern, until] = [patternOf(args.grep), patternOf(args.until)];
    // Lines count from 1, so 0 can only mean that `from` was left out.
    const from = args.from || undefined;
    const wantsPage = !!pattern || [stream, from, lines].some((given) => given !== undefined);

    const began = Date.now();
    const readsStored = (): boolean => {
      const command = commands.get(id);
      // A job's late reply holds output that no later reply gives again, so it is not passed over for `until`.
      return !!command && (wantsPage || (!!until && !command.isJob));
    };
    const lateMs = Math.min(wait_ms || USUAL_WAIT_MS, limits.maxWaitMs, (call.deadline ?? Infinity) - began);
    const late = readsStored() ? undefined : await lateReplies.waitFor(id, lateMs, call.signal);
    if (late && !readsStored()) return late;

    const command = commands.find(id);
    const waitedMs = lateReplies.has(id) ? Date.now() - began : 0;
    const ms = Math.min(wait_ms ?? (until ? USUAL_WAIT_MS : 0), limits.maxWaitMs) - waitedMs;
    const missed = await waitFor(command, { ms, until }, call);
    const others = commands.takeMissedNotes(call.chat, command);
    if (command.isJob && !wantsPage) {
      return {
        blocks: newOutputBlocks(command, missed, limits.replyBytes, others),
        isError: false,
        meta: command.meta,
      };
    }

    const notes = [...missed, ...(command.isJob || !command.ending ? [tellState(command)] : []), ...others];
    const room = roomBeside(notes, limits.replyBytes);
    const text = await (pattern
      ? command.output.search({ stream, pattern, context, from, lines }, room)
      : command.output.page({ stream, from, lines }, room));
    return { blocks: [text || "(no output)", ...inBrackets(notes)], isError: false, meta: command.meta };
  },
});
