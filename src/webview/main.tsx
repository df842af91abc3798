// The panel's entry: draws each state that the extension sends, and posts intents back.
import "@vscode/codicons/dist/codicon.css";
import "../../media/panel.css";
import { render } from "preact";
import type { Intent, PanelMessage, PanelState } from "../protocol/panel";
import { keepFocusWithin } from "./focus";
import { Host } from "./host";
import { Panel } from "./panel";

declare function acquireVsCodeApi(): { postMessage(intent: Intent): void };

function start(root: HTMLElement): void {
  const editor = acquireVsCodeApi();
  let state: PanelState | undefined;
  let clockLead = 0;
  /** The question that `focusOldest` took the keyboard to. */
  let visited: string | undefined;
  /** `focusOldest` may open the view, and come before there is a card to focus. */
  let visitDue = false;

  const host: Host = {
    now: () => Date.now() + clockLead,
    post(intent) {
      editor.postMessage(intent);
      const isAnswer = intent.type === "allow" || intent.type === "alwaysAllow" || intent.type === "deny";
      if (!isAnswer || intent.id !== visited) return;
      visited = undefined;
      editor.postMessage({ type: "returnFocus" });
    },
  };

  function draw(parts: Partial<PanelState>): void {
    // A change can overtake `ready` while the view loads. The whole state follows it.
    if (!state && !isWhole(parts)) return;
    state = { ...state, ...parts } as PanelState;
    if (parts.now !== undefined) clockLead = parts.now - Date.now();
    render(
      <Host.Provider value={host}>
        <Panel state={state} />
      </Host.Provider>,
      root,
    );
  }

  window.addEventListener("message", ({ data: message }: MessageEvent<PanelMessage>) => {
    // The page is kept while the view is hidden, and cannot tell. This way its buttons appear anew, and so are inert.
    root.hidden = message.type === "hidden";
    if (message.type === "state") draw(message.state);
    if (message.type === "focusOldest") visitDue = true;
    if (!visitDue || !state) return;
    visitDue = false;
    visited = state.waiting[0]?.id;
    root.querySelector<HTMLElement>(".question")?.focus();
  });

  document.title = "Bash MCP";
  keepFocusWithin(root);
  host.post({ type: "ready" });
}

function isWhole(state: Partial<PanelState>): boolean {
  return ["place", "notices", "grants", "waiting", "running", "jobs", "history"].every((part) => part in state);
}

start(document.getElementById("root")!);
