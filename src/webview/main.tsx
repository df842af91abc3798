// The panel's entry: draws each state that the extension sends, and posts intents back.
import "@vscode/codicons/dist/codicon.css";
import "../../media/panel.css";
import { render } from "preact";
import type { Intent, PanelMessage, PanelState } from "../protocol/panel";
import { ExtensionHost } from "./controls";
import { Panel } from "./panel";

declare function acquireVsCodeApi(): { postMessage(intent: Intent): void };

const ANSWERS = new Set<Intent["type"]>(["allow", "permit", "runInSandbox", "deny"]);

function start(root: HTMLElement): void {
  const editor = acquireVsCodeApi();
  let state: PanelState | undefined;
  let clockOffset = 0;
  /** The question that `focusOldest` took the keyboard to. */
  let focusedId: string | undefined;
  /** `focusOldest` may open the view, and come before there is a card to focus. */
  let focusPending = false;

  const host: ExtensionHost = {
    now: () => Date.now() + clockOffset,
    post(intent) {
      editor.postMessage(intent);
      if (!focusedId || !ANSWERS.has(intent.type) || !("id" in intent) || intent.id !== focusedId) return;
      focusedId = undefined;
      editor.postMessage({ type: "returnFocus" });
    },
  };

  function draw(parts: Partial<PanelState>): void {
    // While the view loads, a partial state can arrive first. The extension sends all parts after our `ready`.
    if (!state && !hasAllParts(parts)) return;
    state = { ...state, ...parts } as PanelState;
    if (parts.now !== undefined) clockOffset = parts.now - Date.now();
    render(
      <ExtensionHost.Provider value={host}>
        <Panel state={state} />
      </ExtensionHost.Provider>,
      root,
    );
  }

  window.addEventListener("message", ({ data: message }: MessageEvent<PanelMessage>) => {
    // The page cannot tell by itself that the view is hidden. Hiding it makes the buttons inert when it is shown again.
    root.hidden = message.type === "hidden";
    if (message.type === "state") draw(message.state);
    if (message.type === "focusOldest") focusPending = true;
    if (!focusPending || !state) return;
    focusPending = false;
    focusedId = state.waiting[0]?.id;
    root.querySelector<HTMLElement>(".question")?.focus();
  });

  document.title = "Bash MCP";
  keepFocusWithin(root);
  host.post({ type: "ready" });
}

function hasAllParts(state: Partial<PanelState>): boolean {
  return ["environment", "notices", "grants", "waiting", "running", "jobs", "history"].every((part) => part in state);
}

/**
 * When the focused element is removed, hands the keyboard to the nearest container that is left. Never to a neighbour:
 * a key meant for a card that was just withdrawn must not answer the next one.
 */
function keepFocusWithin(root: HTMLElement): void {
  let focusPath: HTMLElement[] = [];
  root.addEventListener("focusin", (event) => {
    focusPath = event.composedPath().filter((target) => target instanceof HTMLElement);
  });
  new MutationObserver(() => {
    const [focused] = focusPath;
    if (!focused || focused.isConnected) return;
    const container = focusPath.find((element) => element.isConnected && element.hasAttribute("tabindex"));
    focusPath = [];
    if (document.hasFocus() && document.activeElement === document.body) container?.focus({ preventScroll: true });
  }).observe(root, { childList: true, subtree: true });
}

start(document.getElementById("root")!);
