// The list of waiting cards, and the announcement of a new one. Neither takes the keyboard.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { describePermissions } from "../protocol/permissions";
import { Button, Section } from "./controls";
import { truncate } from "./format";
import { neededBy, Question } from "./question";
import { showInvisible } from "./untrusted";

export function Waiting({ cards }: { cards: WaitingCard[] }): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const [scrolledPast, setScrolledPast] = useState(false);
  useLayoutEffect(() => {
    // Someone who is reading the history keeps their place, and gets the button below.
    if (!document.hasFocus()) scrollTo(0, 0);
    const observer = new IntersectionObserver((entries) => {
      const { isIntersecting, boundingClientRect } = entries.at(-1)!;
      setScrolledPast(!isIntersecting && boundingClientRect.top < 0);
    });
    observer.observe(list.current!);
    return () => observer.disconnect();
  }, []);
  return (
    <Section title="Waiting" count={cards.length}>
      <div ref={list}>
        {cards.map((card) => (
          // An edited command may be asked about again under its id. That is a new question.
          <Question key={`${card.id} ${card.command}`} card={card} />
        ))}
      </div>
      {scrolledPast && (
        <div class="jump">
          <Button look="primary" icon="arrow-up" onClick={() => scrollTo(0, 0)}>
            {cards.length} waiting
          </Button>
        </div>
      )}
    </Section>
  );
}

function announcementOf(card: WaitingCard, waiting: number): string {
  const subject = showInvisible(truncate(describePermissions(neededBy(card)) || card.command, 200));
  return waiting > 1 ? `Bash MCP asks (${waiting} waiting): ${subject}` : `Bash MCP asks: ${subject}`;
}

/** Tells screen readers of each new question. */
export function Announcer({ waiting }: { waiting: WaitingCard[] }): JSX.Element {
  const known = useRef(new Set<string>());
  const [announcement, setAnnouncement] = useState<{ id: string; text: string }>();
  useLayoutEffect(() => {
    const card = waiting.findLast(({ id }) => !known.current.has(id));
    known.current = new Set(waiting.map(({ id }) => id));
    if (card) setAnnouncement({ id: card.id, text: announcementOf(card, waiting.length) });
    else if (announcement && !known.current.has(announcement.id)) setAnnouncement(undefined);
  }, [waiting]);
  return (
    // An alert, because a question often opens the view, and screen readers skip a polite region's first content.
    <div class="screen-reader-only" role="alert" aria-live="assertive">
      {announcement && <p key={announcement.id}>{announcement.text}</p>}
    </div>
  );
}
