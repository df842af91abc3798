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

  window.addEventListener("message", ({ data: message }: MessageEvent<PanelMessage>) => {
    if (message.type === "focusOldest") {
      visited = state?.waiting[0]?.id;
      root.querySelector<HTMLElement>(".question")?.focus();
      return;
    }
    // A change can overtake `ready` while the view loads. The whole state follows it.
    if (!state && !isWhole(message.state)) return;
    state = { ...state, ...message.state } as PanelState;
    if (message.state.now !== undefined) clockLead = message.state.now - Date.now();
    render(
      <Host.Provider value={host}>
        <Panel state={state} />
      </Host.Provider>,
      root,
    );
  });

  document.title = "Bash MCP";
  keepFocusWithin(root);
  host.post({ type: "ready" });
}

function isWhole(state: Partial<PanelState>): boolean {
  return ["place", "notices", "grants", "waiting", "running", "jobs", "history"].every((part) => part in state);
}

start(document.getElementById("root")!);
