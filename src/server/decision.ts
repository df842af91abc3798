// Judge and ask: whether a command runs, who said so, and what the model is told if it does not.
import type { Decided } from "../protocol/events";
import type { Judgement, Reason } from "../protocol/verdict";
import type { Call, Reply } from "./call";
import { stamp } from "./command";
import { shorten } from "./output";
import { inBrackets } from "./reply";
import type { Plan } from "./road";
import type { Runtime } from "./runtime";

/** Of a command's text, in the log and the history. */
const RECORDED_BYTES = 16_000;

export type Decision = { decided: Decided } & ({ refusal: Reply } | { line: string; judgement: Judgement });

type Grounds = Pick<Decided, "by" | "why" | "rule" | "lift">;

/** A line is allowed by its least trusted part: a rule says more than "it only reads". */
function groundsOf({ verdict, reasons }: Judgement): Grounds {
  const deciding = reasons.filter((reason) => reason.verdict === verdict);
  const telling =
    verdict === "allow" ? (deciding.find(({ rule }) => rule) ?? deciding.find(({ by }) => by !== "read")) : undefined;
  const { by = "guard", why, rule, lift } = telling ?? deciding[0] ?? {};
  return { by, why, rule, lift };
}

function explain({ verdict, reasons }: Judgement, mask: (text: string) => string): string {
  const one = ({ part, why }: Reason): string => `\`${shorten(mask(part), 200)}\`: ${shorten(mask(why), 300)}`;
  const deciding = reasons.filter((reason) => reason.verdict === verdict);
  return deciding.slice(0, 3).map(one).join("; ");
}

function advice({ by }: Grounds): string {
  const instead = by === "ban" ? "Use your other tools to fetch, read or edit" : "Do the task another way";
  return `Do not try to get around this. ${instead}, or ask the user to run it or to change the rules.`;
}

export async function decide(runtime: Runtime, call: Call, plan: Plan, notes: string[]): Promise<Decision> {
  const { kind, description, detail, cwd, output } = plan;
  const { chat } = call;
  const mask = (text: string): string => runtime.mask.apply(text);
  let line = plan.command;
  let judgement = plan.judge(line);

  const record = (verdict: Decided["verdict"], grounds: Grounds): Decided => {
    runtime.mask.learnFromCommand(line);
    return {
      type: "decided",
      ...stamp(output.id),
      kind,
      command: shorten(mask(line), RECORDED_BYTES),
      description: description && shorten(mask(description), 500),
      cwd,
      chat,
      verdict,
      ...grounds,
      why: grounds.why && shorten(mask(grounds.why), 1000),
      edited: line !== plan.command || undefined,
      readOnly: judgement.readOnly,
    };
  };
  const run = (grounds: Grounds): Decision => ({ decided: record("allow", grounds), line, judgement });
  const refuse = (grounds: Grounds, text: () => string): Decision => ({
    decided: record("deny", grounds),
    refusal: { blocks: [text(), ...inBrackets(notes)], isError: true, facts: { id: output.id, status: "denied", cwd } },
  });
  const obeyPolicy = (): Decision => {
    const grounds = groundsOf(judgement);
    if (judgement.verdict === "allow") return run(grounds);
    return refuse(grounds, () => `Denied, and no part of it ran. ${explain(judgement, mask)}. ${advice(grounds)}`);
  };
  const withdrawn = (): Decision => refuse({ by: "cancel" }, () => "The call was cancelled.");

  if (call.signal.aborted) return withdrawn();
  if (judgement.verdict !== "ask") return obeyPolicy();

  const { reasons, suggest } = judgement;
  const question = { id: output.id, kind, command: line, detail, description, cwd, chat, reasons, suggest };
  const answer = await runtime.supervisor.ask(question, call);
  if (call.signal.aborted) return withdrawn();
  switch (answer.decision) {
    case "unanswered":
      return refuse(
        { by: "nobody", why: answer.why },
        () =>
          `Denied, and nothing ran: it needs the user's approval, but ${answer.why}. ${explain(judgement, mask)}. ` +
          "Ask the user to run it, or to allow it with a rule.",
      );
    case "deny":
      return refuse({ by: "user", why: answer.note }, () => {
        const next = answer.note
          ? `Their note: ${shorten(answer.note, 4000)}`
          : "Do not retry it; ask what they want instead.";
        return `The user denied \`${shorten(mask(line), 200)}\`, and nothing ran. ${next}`;
      });
    case "run":
      if (answer.chatRules) runtime.chatRules.set(chat, [...(runtime.chatRules.get(chat) ?? []), ...answer.chatRules]);
      if (kind === "command" && answer.command !== undefined && answer.command !== line) {
        line = answer.command;
        judgement = plan.judge(line);
        runtime.mask.learnFromCommand(line);
        notes.push(`the user edited the command to: ${mask(line)}`);
        if (judgement.verdict === "deny") return obeyPolicy();
      }
      return run({ by: "user" });
  }
}
