// Puts a question to the user as a form that the client shows, and reads the answer.
import type { ElicitRequestFormParams, ElicitResult } from "@modelcontextprotocol/sdk/types.js";
import type { Answer, Question } from "../../protocol/events";
import { describePermissions, isRule, listed, shortPath } from "../../protocol/permissions";
import type { Permission } from "../../protocol/verdict";

const WORDING: Record<Question["kind"], { title: string; detail?: string }> = {
  command: { title: "Run this command?", detail: "Its input" },
  input: { title: "Type this into a job?", detail: "The job" },
  script: { title: "Call this tool?", detail: "Its arguments" },
  undo: { title: "Take back what this command changed?", detail: "What changes" },
  permission: { title: "Allow this?", detail: "Its input" },
};
const SHOWN_REASONS = 8;

/** A terminal client would obey control codes, and in any client invisible characters can hide or reorder text. */
function showInvisible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

/** What each choice permits. */
function permissionsOf({ kind, offers }: Question): Record<"run" | "always", Permission[]> {
  return kind === "permission"
    ? { run: offers, always: offers }
    : { run: [], always: offers.filter(({ kind }) => isRule(kind)) };
}

export function formOf(question: Question): ElicitRequestFormParams {
  const { kind, command, detail, description, cwd, reasons } = question;
  const { leavesSandbox, sandboxProblem, notUndoable = [] } = question;
  const whys = new Set(reasons.filter(({ verdict }) => verdict === "ask").map(({ why }) => why));
  // A yes to a line that leaves the sandbox covers each variable that a reason names, so none is left out.
  const shownWhys = [...whys].slice(0, leavesSandbox ? undefined : SHOWN_REASONS);
  const { run, always } = permissionsOf(question);
  const rules = listed(always.map(({ value }) => JSON.stringify(value)));
  const title = question.rewind ? "Put the workspace back as it was before this?" : WORDING[kind].title;
  const where = always[0]?.kind === "outsideRule" ? " outside the sandbox, with its hooks," : "";
  const paragraphs = [
    run.length > 0 ? `Let commands ${describePermissions(run, (value) => shortPath(value, cwd))}?` : title,
    command,
    detail && `${WORDING[kind].detail}:\n${detail}`,
    `In: ${cwd}\nAsked because: ${shownWhys.join("; ")}`,
    run.length > 0 && `"run" lets commands ${describePermissions(run)} for the rest of this chat.`,
    leavesSandbox && `It would run outside the sandbox: ${leavesSandbox}.`,
    sandboxProblem,
    notUndoable.join("\n"),
    description && `The model says: ${description}`,
    rules && `"always" also allows ${rules}${where} until this server ends.`,
  ];
  // `deny` is first, since clients preselect the first choice.
  const choices = rules ? ["deny", "run", "always"] : ["deny", "run"];
  return {
    message: showInvisible(paragraphs.filter(Boolean).join("\n\n")),
    requestedSchema: {
      type: "object",
      properties: { decision: { type: "string", title: "Decision", enum: choices } },
      required: ["decision"],
    },
  };
}

/** Anything but a choice that was offered, and accepted, is a denial. */
export function answerOf({ action, content }: ElicitResult, question: Question): Answer {
  const choice = action === "accept" ? content?.decision : undefined;
  const { run, always } = permissionsOf(question);
  if (choice === "always" && always.length > 0) return { decision: "permit", permissions: always, scope: "workspace" };
  if (choice === "run" && run.length > 0) return { decision: "permit", permissions: run, scope: "chat" };
  return { decision: choice === "run" ? "run" : "deny" };
}
