// Commands that have started and not ended: those that a chat waits for, and jobs.
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { JobCard, RunningCard } from "../protocol/panel";
import { placeOf } from "../protocol/row-status";
import { Button, Icon, Origin, ToolButton, useExtensionHost } from "./controls";
import { elapsed, truncate } from "./format";
import { showInvisible, Untrusted, Words } from "./untrusted";

const QUIET_MS = 5000;
const LAST_LINES = 8;

/** The extension's time. The component is drawn again every second. */
function useNow(): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), 1000);
    return () => clearInterval(timer);
  }, []);
  return useExtensionHost().now();
}

interface ActiveCardProps {
  card: RunningCard | JobCard;
  icon: JSX.Element;
  time: string;
  lines: string[];
  children: ComponentChildren;
}

/** The output comes last, so that Stop stays where it is while lines arrive. */
function ActiveCard({ card, icon, time, lines, children }: ActiveCardProps): JSX.Element {
  return (
    <article class="card live" aria-label={showInvisible(truncate(card.command, 100))}>
      <div class="live-head">
        {icon}
        <code title={showInvisible(`${truncate(card.command, 1000)}\nin ${card.cwd}`, true)}>
          <Words text={truncate(card.command, 300)} />
        </code>
        <span class="time">{time}</span>
      </div>
      <Origin chat={card.chat} client={card.client} place={card.leftSandbox && placeOf(card)} />
      {children}
      {lines.length > 0 && (
        <div class="code tail">
          {lines.slice(-LAST_LINES).map((line) => (
            <div>
              <Untrusted block text={truncate(line, 300)} />
            </div>
          ))}
        </div>
      )}
    </article>
  );
}

export function Running({ card }: { card: RunningCard }): JSX.Element {
  const now = useNow();
  const { id } = card;
  const quiet = now - Math.max(card.lastOutputAt, card.startedAt);
  return (
    <ActiveCard card={card} icon={<Icon name="loading" spin />} time={elapsed(now - card.startedAt)} lines={card.lines}>
      <div class="tools">
        <ToolButton type="stop" id={id} />
        <ToolButton type="openOutput" id={id} />
        {card.detachable && <ToolButton type="background" id={id} />}
      </div>
      {card.awaitsSnapshot ? (
        <p class="muted small">Waiting for Undo’s first snapshot of the workspace…</p>
      ) : (
        quiet >= QUIET_MS && <p class="quiet-for muted small">Quiet for {elapsed(quiet)}</p>
      )}
    </ActiveCard>
  );
}

export function Job({ card }: { card: JobCard }): JSX.Element {
  const time = `up ${elapsed(useNow() - card.startedAt)}`;
  const { id, lastLine } = card;
  return (
    <ActiveCard card={card} icon={<Icon name="server-process" />} time={time} lines={lastLine ? [lastLine] : []}>
      <div class="tools">
        <ToolButton type="stop" id={id} />
        <ToolButton type={card.terminal ? "openTerminal" : "openOutput"} id={id} />
      </div>
      {card.leftBy && <p class="muted small">The command has ended. What it started with & still runs.</p>}
      {card.url && (
        <Button look="link" icon="link-external" intent={{ type: "openUrl", id }}>
          <Words text={truncate(card.url, 200)} />
        </Button>
      )}
    </ActiveCard>
  );
}
