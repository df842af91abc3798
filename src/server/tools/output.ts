import * as z from "zod";
import type { Reply } from "../call";
import type { Command } from "../command";
import { shorten } from "../output";
import { describeEnding, describeState, inBrackets, roomBeside } from "../reply";
import { defineTool } from "./tool";
import { newsOf, patternOf, USUAL_WAIT_MS, waitFor } from "./wait";

const LISTED = 20;

function list(commands: Command[]): Reply {
  const row = ({ id, decided, ending }: Command): string =>
    `${id}  ${ending ? describeEnding(ending) : "running"}  ${shorten(decided.command.replace(/\s+/g, " "), 120)}`;
  const section = (title: string, some: Command[]): string[] => (some.length ? [title, ...some.map(row)] : []);
  const isLiveJob = ({ isJob, ending }: Command): boolean => isJob && !ending;
  const recent = commands.filter((command) => !isLiveJob(command)).slice(-LISTED);
  const lines = [...section("Jobs:", commands.filter(isLiveJob)), ...section("Recent commands, newest last:", recent)];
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
    lines: z.int().positive().optional().describe("How many lines, or matches"),
    grep: z.string().optional().describe("Only lines that match this regex"),
    context: z.int().nonnegative().optional().describe("Lines around each match"),
    until: z.string().optional().describe("Wait until new output matches this regex"),
    wait_ms: z.int().nonnegative().optional().describe("Wait this long at most, for until or for the end"),
  },
  async call({ commands, tuning }, { id, stream, from, lines, context, wait_ms, ...args }, call) {
    if (!id) return list(commands.of(call.chat));
    const command = commands.find(id);
    const [pattern, until] = [patternOf(args.grep), patternOf(args.until)];
    const ms = Math.min(wait_ms ?? (until ? USUAL_WAIT_MS : 0), tuning.maxWaitMs);
    const missed = await waitFor(command, { ms, until }, call.signal);

    const wantsNews = command.isJob && !pattern && [stream, from, lines].every((given) => given === undefined);
    if (wantsNews) return { blocks: newsOf(command, missed, tuning.replyBytes), isError: false, facts: command.facts };

    const notes = [...missed, ...(command.isJob || !command.ending ? [describeState(command)] : [])];
    const room = roomBeside(notes, tuning.replyBytes);
    const text = await (pattern
      ? command.output.search({ stream, pattern, context, from, lines }, room)
      : command.output.page({ stream, from, lines }, room));
    return { blocks: [text || "(no output)", ...inBrackets(notes)], isError: false, facts: command.facts };
  },
});
