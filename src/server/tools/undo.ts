// The `undo` tool. The workspace does the work; here an undo is judged, asked about and recorded like any command.
import { homedir } from "node:os";
import * as z from "zod";
import { messageOf } from "../../files/errors";
import { judgeUndo } from "../../policy";
import type { UndoRequest, UndoService } from "../../protocol/undo";
import type { Settings } from "../../settings/table";
import type { Exit } from "../../shell/execution";
import type { Call, Reply } from "../call";
import { Command } from "../commands/command";
import { outputBlocks, replyWithExcerpt } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { defineTool } from "./tool";

/** The tool's arguments that choose what to reverse. */
type Choice = Omit<UndoRequest, "chat" | "cwd">;

function undoServiceOf({ supervisor }: Runtime, settings: Settings): UndoService {
  if (settings.undo && supervisor.undo) return supervisor.undo;
  throw new Error("Undo is turned off in the setting bashMcp.undo");
}

function requestOf(runtime: Runtime, { chat }: Call, choice: Choice): UndoRequest {
  return { ...choice, chat, cwd: runtime.sessions.use(chat).state?.cwd ?? runtime.cwd };
}

/** The diff is stored as a command's output is, so that the output tool can read what the reply leaves out. */
async function showDiff(runtime: Runtime, call: Call, choice: Choice): Promise<Reply> {
  const service = undoServiceOf(runtime, await runtime.refreshSettings(call.chat));
  const diff = await service.undoDiff(requestOf(runtime, call, choice));
  const output = runtime.store.create();
  output.write("stdout", Buffer.from(diff));
  runtime.commands.add(Command.finished(output, { chat: call.chat, cwd: runtime.cwd, command: "undo with diff" }));
  return { blocks: outputBlocks((room) => output.excerpt(room), [], runtime.limits.replyBytes), isError: false };
}

function reverse(runtime: Runtime, call: Call, choice: Choice): Promise<Reply> {
  const output = runtime.store.create();
  return runCommand(runtime, call, {
    output,
    // After the chat's earlier commands, so that "the latest" is the one that the model means.
    queue: runtime.sessions.use(call.chat).queue,
    async plan(settings) {
      const service = undoServiceOf(runtime, settings);
      const request = requestOf(runtime, call, choice);
      const preview = await service.undoPreview(request);
      const finish = async (): Promise<Exit> => {
        const { done, text } = await service.undo({ ...request, id: preview.id, undoId: output.id });
        output.write("stdout", Buffer.from(text));
        return { status: "exited", exitCode: done ? 0 : 1 };
      };
      return {
        kind: preview.kind,
        reverses: preview.id,
        command: preview.command,
        detail: preview.lines.join("\n"),
        cwd: settings.cwd,
        job: "never",
        judge: (_line, context) => judgeUndo(preview.paths, context, homedir()),
        start() {
          const ended = finish().catch((error): Exit => ({ status: "failed", why: messageOf(error) }));
          // An undo that has begun is finished, since half of one is worse than all of it.
          return Promise.resolve({ ended, stop() {} });
        },
        reply(command) {
          const { ending, notes } = command;
          if (ending?.why) notes.unshift(ending.why);
          if (ending?.exitCode === 0) notes.push(`to reverse this in turn, call undo with the id ${command.id}`);
          return replyWithExcerpt(command, notes, runtime.limits.replyBytes);
        },
      };
    },
  });
}

export const undo = defineTool({
  name: "undo",
  title: "Undo a command",
  describe: () =>
    "Takes back what a command changed in the workspace's files and in git (commits, branches, the index, the stash), " +
    "and keeps later edits. On a conflict it changes nothing. It cannot take back a push or anything outside the workspace.",
  arguments: {
    id: z
      .string()
      .optional()
      .describe("The command; by default this chat's latest that changed something. An undo's id redoes"),
    files: z.array(z.string()).optional().describe("Only these paths"),
    diff: z.boolean().optional().describe("Change nothing, and show what the command changed"),
    and_later: z.boolean().optional().describe("Also this chat's later commands, as one step"),
  },
  call: (runtime, { id, files, diff, and_later }, call) =>
    (diff ? showDiff : reverse)(runtime, call, { id, files, andLater: and_later }),
});
