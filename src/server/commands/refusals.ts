// What the model is told when its command does not run: the part, the rule or person, and what to do instead.
import { shorten } from "../../output";
import type { BanKind, Judgement, Reason } from "../../protocol/verdict";

type Masker = (text: string) => string;

const MAX_NAMED_REASONS = 3;
const ASK_THE_USER = "or ask the user to run it or to change the rules.";
const NO_OTHER_WAY = "Do not try to get around this.";

const ADVICE_ON_BANS: Partial<Record<BanKind, string>> = {
  pager: "Run it again without the pager. Long output is cut for you, and the output tool pages the rest.",
  editor: "There is no terminal for an editor. Change the file with your other tools, or with a command such as sed.",
  alias: "Run the command itself, or define a function.",
  network: `${NO_OTHER_WAY} Use your other tools to fetch it, ${ASK_THE_USER}`,
};

export function decidingReasons({ verdict, reasons }: Pick<Judgement, "verdict" | "reasons">): Reason[] {
  return reasons.filter((reason) => reason.verdict === verdict);
}

export function explainVerdict(judgement: Pick<Judgement, "verdict" | "reasons">, mask: Masker): string {
  const explain = ({ part, why }: Reason): string => `\`${shorten(mask(part), 200)}\`: ${shorten(mask(why), 300)}`;
  return decidingReasons(judgement).slice(0, MAX_NAMED_REASONS).map(explain).join("; ");
}

/** Advice to try again holds only if the ban is all that is wrong with the line. */
function adviceOn(judgement: Judgement): string {
  const [ban, ...others] = new Set(decidingReasons(judgement).map((reason) => reason.ban));
  const forBan = ban && others.length === 0 ? ADVICE_ON_BANS[ban] : undefined;
  return forBan ?? `${NO_OTHER_WAY} Do the task another way, ${ASK_THE_USER}`;
}

export function deniedByPolicy(judgement: Judgement, mask: Masker): string {
  return `Denied, and no part of it ran. ${explainVerdict(judgement, mask)}. ${adviceOn(judgement)}`;
}

export function deniedByUser(line: string, note: string | undefined, mask: Masker): string {
  const next = note ? `Their note: ${shorten(note, 4000)}` : "Do not retry it; ask what they want instead.";
  return `The user denied \`${shorten(mask(line), 200)}\`, and nothing ran. ${next}`;
}

export function unanswered(why: string, judgement: Judgement, mask: Masker): string {
  return (
    `Denied, and nothing ran: it needs the user's approval, but ${why}. ${explainVerdict(judgement, mask)}. ` +
    "Ask the user to run it, or to allow it with a rule."
  );
}

export function rejectedByBash(error: string, mask: Masker): string {
  return `Nothing ran, because bash cannot parse the command. Mend it and send it again.\n${shorten(mask(error), 1000)}`;
}
