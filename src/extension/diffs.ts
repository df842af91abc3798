// Diff tabs: one file before and after a command, and "Review changes", which shows all that a chat changed.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { ReviewedFile } from "../undo";
import type { Workspace } from "../workspace/workspace";
import type { Notices } from "./notices";

const SCHEME = "bash-mcp";

/** `of` says whether the two sides are around the command `id`, or around its whole chat. */
type VersionQuery = Record<"id" | "key", string> & { of: "command" | "chat"; side: "before" | "after" };

function versionUri(path: string, query: VersionQuery): vscode.Uri {
  // VS Code keeps a document's text by its URI, and a job or a chat may have changed the file again since.
  const parameters = new URLSearchParams({ ...query, openedAt: String(Date.now()) });
  return vscode.Uri.from({ scheme: SCHEME, path, query: parameters.toString() });
}

/** Gives VS Code the text at each `versionUri`. */
export function provideVersions({ undoRows }: Workspace): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    async provideTextDocumentContent(uri) {
      const { id = "", key = "", of, side } = Object.fromEntries(new URLSearchParams(uri.query));
      const versions = await (of === "chat" ? undoRows.reviewVersions(id, key) : undoRows.versions(id, key));
      return side === "before" ? versions.beforeText : versions.afterText;
    },
  });
}

export async function openDiff({ undoRows }: Workspace, id: string, key: string): Promise<void> {
  const name = basename((await undoRows.versions(id, key)).name);
  const version = (side: VersionQuery["side"]): vscode.Uri => versionUri(`/${name}`, { id, key, of: "command", side });
  await vscode.commands.executeCommand("vscode.diff", version("before"), version("after"), `${name} (before ↔ after)`);
}

/** One entry for the command `vscode.changes`: the file, its left side and its right side. */
function reviewEntry(id: string, { key, path, change, note }: ReviewedFile): (vscode.Uri | undefined)[] {
  const file = vscode.Uri.file(path);
  const version = (side: VersionQuery["side"]): vscode.Uri => versionUri(path, { id, key, of: "chat", side });
  // The file itself can be edited in the review. But it would not show what a note describes, such as a new mode.
  const now = note ? version("after") : file;
  return [file, change === "added" ? undefined : version("before"), change === "removed" ? undefined : now];
}

/** Opens the multi-file diff for the chat of the command `id`. */
export async function reviewChatOf(workspace: Workspace, notices: Notices, id: string): Promise<void> {
  const entries = (await workspace.undoRows.review(id)).map((file) => reviewEntry(id, file));
  if (entries.length === 0)
    return notices.confirm("Nothing to review: every file that this chat changed is as it was before.");
  const chat = workspace.history.find(id)?.decided.chat ?? "a chat";
  await vscode.commands.executeCommand("vscode.changes", `Changes of ${chat}`, entries);
}
