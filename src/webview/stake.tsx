// What is at stake if the user allows a question's subject, in a few plain sentences that each say a thing once.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { PERMISSION_KINDS } from "../protocol/permissions";
import { Button, IconText } from "./controls";
import { count, sentence, truncate } from "./format";
import { Code, Words } from "./untrusted";

const FIRST_REASONS = 4;
/** Room for a variable's value, which the policy has cut already. */
const LONGEST_SENTENCE = 1000;

/** The reasons that tell more than the rest of the card does. */
function tellingReasons({ kind, reasons }: WaitingCard): string[] {
  const asked = reasons.filter(({ verdict }) => verdict === "ask");
  if (kind === "permission") return asked.flatMap(({ caution }) => caution ?? []);
  // For any other kind than a command, `unlisted` says only what the card's heading does.
  const telling = asked.filter(({ isGeneral, by }) => !isGeneral && (kind === "command" || by !== "unlisted"));
  return telling.sort((a, b) => Number(!!a.isOrdinary) - Number(!!b.isOrdinary)).map(({ why }) => sentence(why));
}

/** What is said of a program about which nothing particular is known. */
function generalStake({ kind, reasons, leavesSandbox, notUndoable = [] }: WaitingCard, told: string[]): string[] {
  const general = reasons.filter(({ isGeneral }) => isGeneral);
  if (leavesSandbox) {
    // The one program that needs the outside has been named. Any other is there by the agent's wish, or is taken along.
    const hasOthers = general.length > 1 || general.some(({ by }) => by !== "unlisted");
    const isAllSaid = !hasOthers && told.length + notUndoable.length > 0;
    return isAllSaid ? [] : ["There it can reach your files, your keys and the network."];
  }
  if (kind !== "script" && general.length === 0) return [];
  return [`It can ${told.length > 0 ? "also change other" : "change your"} files and use the network.`];
}

export function Stake({ card }: { card: WaitingCard }): JSX.Element | null {
  const { kind, leavesSandbox, notUndoable = [] } = card;
  // A yes to a line that leaves the sandbox covers each variable that a reason names, so none is left out.
  const [showsAll, setShowsAll] = useState(!!leavesSandbox);
  const reasons = [...new Set(tellingReasons(card))];
  const shown = showsAll ? reasons : reasons.slice(0, FIRST_REASONS);
  const sentences = [
    ...shown,
    ...(leavesSandbox ? [`Runs outside the sandbox, since ${leavesSandbox}.`] : []),
    ...generalStake(card, reasons),
    ...notUndoable,
  ];
  if (sentences.length === 0 && kind !== "permission") return null;
  return (
    <IconText class="stake caution" icon={leavesSandbox ? "unlock" : notUndoable.length > 0 ? "warning" : "shield"}>
      {kind === "permission" && <Wanted card={card} />}
      <Words text={sentences.map((one) => truncate(one, LONGEST_SENTENCE)).join(" ")} />{" "}
      {shown.length < reasons.length && (
        <Button look="link" onClick={() => setShowsAll(true)}>
          {count(reasons.length - shown.length, "more reason")}
        </Button>
      )}
    </IconText>
  );
}

/** Such as "Wants to write to /data/a and /data/b." Every permission is named in full. */
function Wanted({ card: { offers, forEveryWorkspace } }: { card: WaitingCard }): JSX.Element {
  const kinds = [...new Set(offers.map(({ kind }) => kind))];
  const clauses = kinds.map((kind) => {
    const values = offers.filter((offer) => offer.kind === kind).map(({ value }) => value);
    const end = kind === kinds.at(-1) ? "." : ", and";
    const after = (index: number): string => [end, " and"][values.length - 1 - index] ?? ",";
    return [
      `${PERMISSION_KINDS[kind].allows} ${forEveryWorkspace ? "the package registry at " : ""}`,
      // A value and the punctuation after it are one word, so that no line starts with a full stop.
      values.map((value, index) => [
        <span class="word">
          <mark>
            <Code text={value} />
          </mark>
          {after(index)}
        </span>,
        " ",
      ]),
    ];
  });
  return <>Wants to {clauses}</>;
}
