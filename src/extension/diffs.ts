// Diff tabs: one file before and after a row, and "Review changes", which shows all that has changed since a chat began.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Review, ReviewedFile } from "../undo";
import type { Workspace } from "../workspace/workspace";
import type { Notices } from "./notices";

/** The manifest's `activationEvents` has it too, since VS Code restores a review before it has finished starting. */
const SCHEME = "bash-mcp";
const NOTES_PATH = "/Git, and what Undo cannot bring back";

/** `of` says whether the two sides are around the row `id`, or are from before that row and from now. */
type VersionQuery = Record<"id" | "key", string> & { of: "row" | "since" | "notes"; side: "before" | "after" };

function versionUri(path: string, query: VersionQuery): vscode.Uri {
  // VS Code keeps a document's text by its URI, and the file may have changed again since.
  const parameters = new URLSearchParams({ ...query, openedAt: String(Date.now()) });
  return vscode.Uri.from({ scheme: SCHEME, path, query: parameters.toString() });
}

/** One entry for the command `vscode.changes`: the file, its left side and its right side. */
function reviewEntry(id: string, { key, path, change, note }: ReviewedFile): (vscode.Uri | undefined)[] {
  const file = vscode.Uri.file(path);
  const version = (side: VersionQuery["side"]): vscode.Uri => versionUri(path, { id, key, of: "since", side });
  // The file itself can be edited in the review. But it would not show what a note describes, such as a new mode.
  const now = note ? version("after") : file;
  return [file, change === "added" ? undefined : version("before"), change === "removed" ? undefined : now];
}

const notesOf = ({ git, lost }: Review): string =>
  [...git, ...lost].map((line) => `${JSON.stringify(line).slice(1, -1).replaceAll('\\"', '"')}\n`).join("");

/** The review that was opened last. `id` is its chat's first command, and `reversalAt` the latest undo that it shows. */
interface OpenReview {
  id: string;
  title: string;
  reversalAt: string;
}

export class Diffs implements vscode.Disposable {
  readonly #disposables: vscode.Disposable[];
  #review: OpenReview | undefined;

  constructor(
    private readonly workspace: Workspace,
    private readonly notices: Notices,
  ) {
    const follow = (): void => void this.#followUndo().catch(() => undefined);
    this.#disposables = [
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
        provideTextDocumentContent: (uri) => this.#text(uri),
      }),
      workspace.history.onChange(follow),
      vscode.window.tabGroups.onDidChangeTabs(follow),
    ];
  }

  /** With `upToNow`, the right side is the file as it is now. */
  async open(id: string, key: string, upToNow = false): Promise<void> {
    const { undoRows } = this.workspace;
    const name = basename((await (upToNow ? undoRows.reviewVersions(id, key) : undoRows.versions(id, key))).name);
    const version = (side: VersionQuery["side"]): vscode.Uri =>
      versionUri(`/${name}`, { id, key, of: upToNow ? "since" : "row", side });
    const title = `${name} (before ↔ ${upToNow ? "now" : "after"})`;
    await vscode.commands.executeCommand("vscode.diff", version("before"), version("after"), title);
  }

  /** Opens the multi-file diff for the chat of the command `id`. */
  reviewChatOf(id: string): Promise<void> {
    const { history, undoRows } = this.workspace;
    return this.#openReview(
      undoRows.firstOfChat(id),
      `Changes since ${history.find(id)?.decided.chat ?? "a chat"} began`,
    );
  }

  dispose(): void {
    for (const one of this.#disposables) one.dispose();
  }

  async #text(uri: vscode.Uri): Promise<string> {
    const { undoRows, ready } = this.workspace;
    await ready;
    const { id = "", key = "", of, side } = Object.fromEntries(new URLSearchParams(uri.query));
    if (of === "notes") return notesOf(await undoRows.review(id));
    const versions = await (of === "since" ? undoRows.reviewVersions(id, key) : undoRows.versions(id, key));
    return side === "before" ? versions.beforeText : versions.afterText;
  }

  async #openReview(id: string, title: string, replaced?: vscode.Tab): Promise<void> {
    this.#review = { id, title, reversalAt: this.workspace.history.lastReversalAt };
    const review = await this.workspace.undoRows.review(id);
    const notes = versionUri(NOTES_PATH, { id, key: "", of: "notes", side: "after" });
    const entries = [
      ...(notesOf(review) ? [[notes, undefined, notes]] : []),
      ...review.files.map((file) => reviewEntry(id, file)),
    ];
    if (entries.length > 0) await vscode.commands.executeCommand("vscode.changes", title, entries);
    else this.notices.confirm("Nothing to review: everything is as it was before this chat's first command.");
    if (replaced) await vscode.window.tabGroups.close(replaced, true);
  }

  /** VS Code cannot change an open review's list of files. So after an undo it is opened anew, once it is in sight. */
  async #followUndo(): Promise<void> {
    const review = this.#review;
    if (!review || review.reversalAt === this.workspace.history.lastReversalAt) return;
    const tab = vscode.window.tabGroups.all
      .map(({ activeTab }) => activeTab)
      .find((one) => one?.label.startsWith(review.title));
    if (tab && !tab.isDirty) await this.#openReview(review.id, review.title, tab);
  }
}
