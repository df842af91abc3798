// The panel's parts, from the top.
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { SANDBOX_PROBLEM, serverNoticeId } from "../protocol/notice-ids";
import type { PanelState } from "../protocol/panel";
import { Section } from "./controls";
import { FirstSteps } from "./first-steps";
import { History } from "./history";
import { Job, Running } from "./running";
import { Grants, NoticeBox, SetupOffers } from "./notices";
import { Announcer, Waiting } from "./waiting";
import { Off, Welcome } from "./welcome";

export function Panel({ state }: { state: PanelState }): JSX.Element {
  const { environment, notices, grants, waiting, running, jobs, history } = state;
  // Preact skips a memoized element, so a flood of output redraws only the running cards.
  const questions = useMemo(() => <Waiting cards={waiting} />, [waiting]);
  const finished = useMemo(() => <History history={history} />, [history]);
  const empty = waiting.length + running.length + jobs.length + history.total === 0;
  const on = "off" in environment ? undefined : environment;
  // Why the sandbox does not work is said once: on a card, else in the server's notice, else in the first steps.
  const cardExplainsSandbox = waiting.some((card) => card.sandboxProblem);
  const sandboxNotice = notices.find(({ id }) => id === serverNoticeId(SANDBOX_PROBLEM));
  const shownNotices = notices.filter((notice) => !(notice === sandboxNotice && cardExplainsSandbox));
  return (
    <main tabIndex={-1}>
      <h1 class="screen-reader-only">Bash MCP</h1>
      <Announcer waiting={waiting} />
      {shownNotices.map((notice) => (
        <NoticeBox key={`${notice.id} ${notice.text}`} notice={notice} />
      ))}
      {waiting.length > 0 && questions}
      {grants && <Grants key={grants.token} grants={grants} />}
      {on && on.offers.length > 0 && <SetupOffers offers={on.offers} />}
      {"off" in environment ? <Off environment={environment} /> : empty && <Welcome environment={environment} />}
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
      {on && (
        <FirstSteps environment={on} isSandboxExplained={cardExplainsSandbox || !!sandboxNotice} isPanelEmpty={empty} />
      )}
      {history.total > 0 && finished}
    </main>
  );
}
