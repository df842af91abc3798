// A question, as a form for the client to show.
import type { ElicitRequestFormParams } from "@modelcontextprotocol/sdk/types.js";
import type { Question } from "../../protocol/events";

const OPENINGS = { command: "Run this command?", input: "Type this into a job?", script: "Call this tool?" };
const DETAILS = { command: "Its input", input: "The job", script: "Its arguments" };

/** A terminal client would obey control codes, and any client hides or reorders by the invisible ones. */
function visible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

export function elicitation({ kind, command, detail, description, cwd, reasons }: Question): ElicitRequestFormParams {
  const why = reasons.filter(({ verdict }) => verdict === "ask").map((reason) => reason.why);
  const paragraphs = [
    OPENINGS[kind],
    command,
    detail && `${DETAILS[kind]}:\n${detail}`,
    `In: ${cwd}\nAsked because: ${[...new Set(why)].slice(0, 5).join("; ")}`,
    description && `The model says: ${description}`,
  ];
  return {
    message: visible(paragraphs.filter(Boolean).join("\n\n")),
    requestedSchema: {
      type: "object",
      // `deny` is first, since clients preselect the first choice.
      properties: { decision: { type: "string", title: "Decision", enum: ["deny", "run"] } },
      required: ["decision"],
    },
  };
}
