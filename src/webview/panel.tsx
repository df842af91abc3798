// The panel's parts, from the top.
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PanelState, WaitingCard } from "../protocol/panel";
import { Section } from "./controls";
import { History } from "./history";
import { Job, Running } from "./live";
import { Grants, NoticeBox } from "./notices";
import { Question } from "./question";
import { spell } from "./untrusted";
import { Off, Welcome } from "./welcome";
import { clip } from "./wording";

export function Panel({ state }: { state: PanelState }): JSX.Element {
  const { place, notices, grants, waiting, running, jobs, history } = state;
  // Preact skips an element that it has drawn before, so a flood of output redraws only what runs.
  const questions = useMemo(() => waiting.map((card) => <Question key={card.id} card={card} />), [waiting]);
  const finished = useMemo(() => <History history={history} />, [history]);
  const empty = waiting.length + running.length + jobs.length + history.total === 0;
  return (
    <main tabIndex={-1}>
      <h1 class="unseen">Bash MCP</h1>
      <Announcer waiting={waiting} />
      {notices.map((notice) => (
        <NoticeBox key={notice.id} notice={notice} />
      ))}
      {grants && <Grants key={grants.token} grants={grants} />}
      {"off" in place ? <Off why={place.off} /> : empty && <Welcome place={place} />}
      {waiting.length > 0 && (
        <Section key="waiting" title="Waiting" count={waiting.length}>
          {questions}
        </Section>
      )}
      {running.length > 0 && (
        <Section key="running" title="Running" count={running.length}>
          {running.map((card) => (
            <Running key={card.id} card={card} />
          ))}
        </Section>
      )}
      {jobs.length > 0 && (
        <Section key="jobs" title="Jobs" count={jobs.length}>
          {jobs.map((card) => (
            <Job key={card.id} card={card} />
          ))}
        </Section>
      )}
      {history.total > 0 && finished}
    </main>
  );
}

/** Tells screen readers of each new question. */
function Announcer({ waiting }: { waiting: WaitingCard[] }): JSX.Element {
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
    <div class="unseen" aria-live="polite">
      {news && <p key={news.id}>{news.text}</p>}
    </div>
  );
}
