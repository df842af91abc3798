// Where this window works, and where our things for it are kept.
import { createHash } from "node:crypto";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";

export interface Place {
  /** The same each time this workspace loads. */
  socket: string;
  /** Ours for all workspaces. */
  storageRoot: string;
  storage: string;
}

export function folderPaths(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
}

/** The innermost folder of the window that holds `path`, or else the first. */
export function folderOf(path: string): string | undefined {
  return vscode.workspace.getWorkspaceFolder(vscode.Uri.file(path))?.uri.fsPath ?? folderPaths()[0];
}

/** VS Code itself keeps us off in an untrusted or virtual workspace, and says why in the manifest's words. */
export function placeOf(context: vscode.ExtensionContext): Place | { off: string } {
  if (process.platform === "win32") {
    return { off: 'Bash MCP needs Linux or macOS. On Windows, run "WSL: Reopen Folder in WSL" and install it there.' };
  }
  const first = vscode.workspace.workspaceFolders?.[0];
  if (!first) return { off: "Bash MCP is off, since commands need a folder to run in. Open a folder to turn it on." };

  // Not `storageUri`, which gets a suffix while the extension host of an earlier window lingers.
  const storageRoot = context.globalStorageUri.fsPath;
  const workspace = (vscode.workspace.workspaceFile ?? first.uri).path;
  const hash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);
  return {
    socket: join(tmpdir(), `bash-mcp-${process.getuid?.()}`, hash(`${storageRoot}\0${workspace}`)),
    storageRoot,
    storage: join(storageRoot, "workspaces", hash(workspace)),
  };
}
