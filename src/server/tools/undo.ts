// The `undo` tool. The workspace does the work; here an undo is judged, asked about and recorded like any command.
import { homedir } from "node:os";
import * as z from "zod";
import { disk } from "../../files/disk";
import { messageOf } from "../../files/errors";
import { judgeUndo, readableUnasked } from "../../policy";
import type { UndoPreview, UndoRequest, UndoService } from "../../protocol/undo";
import type { Settings } from "../../settings/table";
import type { Exit } from "../../shell/execution";
import type { Call, Reply } from "../call";
import { Command } from "../commands/command";
import type { Plan } from "../commands/plan";
import { outputBlocks, replyWithExcerpt } from "../commands/reply";
import { runCommand } from "../commands/run-command";
import type { Runtime } from "../runtime";
import { defineTool } from "./tool";

/** The tool's arguments that choose what to reverse. */
type Choice = Omit<UndoRequest, "chat" | "cwd">;

/** If what would change differs after each of this many answers, the undo is refused. */
const MAX_QUESTIONS = 3;

function undoServiceOf({ supervisor }: Runtime, settings: Settings): UndoService {
  if (settings.undo && supervisor.undo) return supervisor.undo;
  throw new Error("Undo is turned off in the setting bashMcp.undo");
}

function requestOf(runtime: Runtime, { chat }: Call, choice: Choice): UndoRequest {
  return { ...choice, chat, cwd: runtime.sessions.use(chat).state?.cwd ?? runtime.cwd };
}

/** The diff is stored as a command's output is, so that the output tool can read what the reply leaves out. */
async function showDiff(runtime: Runtime, call: Call, choice: Choice): Promise<Reply> {
  const settings = await runtime.refreshSettings(call.chat);
  const parts = await undoServiceOf(runtime, settings).undoDiff(requestOf(runtime, call, choice));
  const readable = readableUnasked(
    parts.flatMap(({ path }) => path ?? []),
    { settings, disk },
    homedir(),
  );
  const diff = parts
    .map(({ text, path, name }) =>
      path === undefined || readable.has(path) ? text : `[${name} changed too. Reading it needs the user's approval]\n`,
    )
    .join("");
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
      let preview = await service.undoPreview(request);
      let questions = 0;
      const shown = ({ lines, caveats }: UndoPreview): Partial<Plan> => ({
        detail: lines.join("\n"),
        warnings: caveats,
      });
      const finish = async (): Promise<Exit> => {
        const { done, text } = await service.undo({
          ...request,
          id: preview.id,
          undoId: output.id,
          plan: preview.plan,
        });
        output.write("stdout", Buffer.from(text));
        return { status: "exited", exitCode: done ? 0 : 1 };
      };
      return {
        kind: preview.kind,
        reverses: preview.id,
        rewind: choice.rewind || undefined,
        command: preview.command,
        ...shown(preview),
        cwd: settings.cwd,
        job: "never",
        async refresh() {
          // If it can no longer be done, carrying it out says why.
          const latest = await service.undoPreview({ ...request, id: preview.id }).catch(() => preview);
          questions++;
          if (latest.plan === preview.plan || questions >= MAX_QUESTIONS) return false;
          Object.assign(this, shown((preview = latest)));
          return true;
        },
        judge: (_line, context) => judgeUndo(preview.paths, context, homedir(), choice.rewind),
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
    "and keeps later edits. On a conflict it changes nothing. It cannot take back a push.",
  arguments: {
    id: z
      .string()
      .optional()
      .describe("The command; by default this chat's latest that changed something. An undo's id redoes"),
    files: z.array(z.string()).optional().describe("Only these paths"),
    diff: z.boolean().optional().describe("Change nothing, and show what the command changed"),
    and_later: z.boolean().optional().describe("Also this chat's later commands, as one step"),
    rewind: z.boolean().optional().describe("Put all back as it was before that command, edits too. The user is asked"),
  },
  call: (runtime, { id, files, diff, and_later, rewind }, call) =>
    (diff ? showDiff : reverse)(runtime, call, { id, files, andLater: and_later, rewind }),
});
