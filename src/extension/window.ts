// The parts of a window in which Bash MCP is on, and how they hang together.
import { join } from "node:path";
import * as vscode from "vscode";
import { messageOf } from "../protocol/errors";
import { Undo } from "../undo";
import { Activity } from "./activity";
import { Attention } from "./attention";
import { Documents } from "./documents";
import { History } from "./history";
import { HistoryView } from "./history-view";
import { CONFIRMATION, Notices } from "./notices";
import { Panel } from "./panel";
import type { Place } from "./place";
import { provideServers } from "./provider";
import { Questions } from "./questions";
import { Servers } from "./servers";
import { offersFor } from "./settings/offers";
import { openProblem } from "./settings/open";
import { WindowSettings } from "./settings/window";
import { Listener } from "./socket";
import { Terminals } from "./terminals";
import { Undoing } from "./undoing";

/** Old records are pruned a while after the start, and then daily. */
const FIRST_PRUNE_MS = 60_000;
const DAY_MS = 86_400_000;

export class Window {
  readonly questions = new Questions();
  readonly activity = new Activity();
  readonly terminals = new Terminals(this.activity);
  readonly notices: Notices;
  readonly settings: WindowSettings;
  readonly history: History;
  readonly historyView: HistoryView;
  readonly undoing: Undoing;
  readonly documents: Documents;
  readonly panel: Panel;
  /** The command that puts the keyboard back where it was before the jump to a question. */
  focusBack = "workbench.action.focusActiveEditorGroup";
  readonly #undo: Undo;
  readonly #disposables: vscode.Disposable[];
  #pruning = setTimeout(() => this.#prune(), FIRST_PRUNE_MS);

  constructor(
    readonly context: vscode.ExtensionContext,
    place: Place,
    private readonly log: vscode.LogOutputChannel,
  ) {
    const { questions, activity } = this;
    const notices = (this.notices = new Notices(log));
    const settings = (this.settings = new WindowSettings(place, log));
    const history = (this.history = new History(
      join(place.storage, "history"),
      () => this.panel.redraw("history"),
      (error) =>
        notices.show(
          "history",
          "warning",
          `The history could not be saved or read: ${messageOf(error)}. Check the disk.`,
        ),
    ));
    this.#undo = new Undo({
      worker: context.asAbsolutePath("dist/undo-worker.js"),
      storage: join(place.storage, "undo"),
    });
    const undoing = (this.undoing = new Undoing(this.#undo, history, settings));
    const servers = new Servers({ settings, questions, activity, history, undoing, notices, log });
    const listener = new Listener(
      place.socket,
      (socket) => servers.accept(socket),
      (error) => this.#showSocketProblem(error),
    );
    this.historyView = new HistoryView(history, activity, undoing);
    this.documents = new Documents(this.#undo, history, servers);
    const panel = (this.panel = new Panel(context.extensionUri, {
      place: () => {
        const current = settings.current.settings;
        return { folder: current.cwd, shell: current.shell, offers: offersFor(current) };
      },
      notices: () => notices.all,
      grants: () => settings.grantsCard,
      waiting: () => questions.waiting,
      running: () => activity.running,
      jobs: () => activity.jobs,
      history: () => this.historyView.state,
    }));

    this.#disposables = [
      settings.onChange(() => {
        panel.redraw("place", "grants");
        this.#showSettingsProblem();
      }),
      notices.onChange(() => panel.redraw("notices")),
      questions.onChange((change) => {
        if (change === "asked") notices.remove(CONFIRMATION);
        panel.redraw("waiting");
      }),
      activity.onChange(() => panel.redraw("running", "jobs")),
      undoing.onChange(() => panel.redraw("history")),
      provideServers(context, place, settings, listener),
      new Attention(panel, questions, activity),
      ...[listener, servers, this.documents, undoing, settings, panel],
    ];
    this.#showSettingsProblem();
    void listener.check();
    void history.load(settings.current.historyDays);
  }

  async clearHistory(): Promise<void> {
    const detail = "This also removes the copies of files that Undo needs, so no earlier command can be undone.";
    if (
      !(await vscode.window.showWarningMessage(
        "Clear the history of this workspace?",
        { modal: true, detail },
        "Clear",
      ))
    )
      return;
    await Promise.all([this.history.clear(), this.undoing.clear()]);
  }

  async close(): Promise<void> {
    clearTimeout(this.#pruning);
    for (const one of this.#disposables) one.dispose();
    await this.#undo.close();
    await this.history.flushed();
  }

  #prune(): void {
    const { historyDays } = this.settings.current;
    this.#pruning = setTimeout(() => void this.history.load(historyDays).then(() => this.#prune()), DAY_MS);
    this.#undo
      .prune(historyDays)
      .catch((error) => this.log.warn(`Old undo records were not pruned: ${messageOf(error)}`));
  }

  #showSettingsProblem(): void {
    const { problems, settings } = this.settings.current;
    const [first] = problems;
    if (!first) return this.notices.remove("settings");
    const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
    const effect = settings.policy.doubt
      ? "Until it is mended, every command is asked about."
      : "It is ignored until it is mended.";
    this.notices.show("settings", "error", `${first.text}${more}. ${effect}`, {
      "Open settings": () => openProblem(first),
    });
  }

  #showSocketProblem(error: unknown): void {
    if (!error) return this.notices.remove("socket");
    const text = `No command can run, since servers cannot reach this window: ${messageOf(error)}. Free or mend the temporary folder.`;
    this.notices.show("socket", "error", text);
  }
}
