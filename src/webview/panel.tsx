// The panel's parts, from the top.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { PanelState } from "../protocol/panel";
import { Section } from "./controls";
import { History } from "./history";
import { Job, Running } from "./live";
import { Grants, NoticeBox } from "./notices";
import { Announcer, Waiting } from "./waiting";
import { Off, Welcome } from "./welcome";

export function Panel({ state }: { state: PanelState }): JSX.Element {
  const { place, notices, grants, waiting, running, jobs, history } = state;
  // Preact skips an element that it has drawn before, so a flood of output redraws only what runs.
  const questions = useMemo(() => <Waiting cards={waiting} />, [waiting]);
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
      {waiting.length > 0 && questions}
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
