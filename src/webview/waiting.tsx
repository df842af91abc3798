// The questions that wait, and the ways in which the user hears of them without losing the keyboard.
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { WaitingCard } from "../protocol/panel";
import { Button, Section } from "./controls";
import { Question } from "./question";
import { spell } from "./untrusted";
import { clip } from "./wording";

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

/** Tells screen readers of each new question. */
export function Announcer({ waiting }: { waiting: WaitingCard[] }): JSX.Element {
  const known = useRef(new Set<string>());
  const [news, setNews] = useState<{ id: string; text: string }>();
  useLayoutEffect(() => {
    const card = waiting.findLast(({ id }) => !known.current.has(id));
    known.current = new Set(waiting.map(({ id }) => id));
    const others = waiting.length > 1 ? ` (${waiting.length} waiting)` : "";
    if (card) setNews({ id: card.id, text: `Bash MCP asks${others}: ${spell(clip(card.command, 200))}` });
    else if (news && !known.current.has(news.id)) setNews(undefined);
  }, [waiting]);
  return (
    // An alert, since a question often opens the view, and a polite region says nothing of what it starts with.
    <div class="unseen" role="alert" aria-live="assertive">
      {news && <p key={news.id}>{news.text}</p>}
    </div>
  );
}
