// This window's folders, and the paths of its server, its socket and its storage.
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as vscode from "vscode";
import { shortHash } from "../files/hashes";
import { storageOf } from "../workspace/workspace";

export interface WindowPaths {
  /** The same each time this workspace loads. */
  socket: string;
  /** The extension's storage folder, shared by all workspaces. */
  storageRoot: string;
  /** This workspace's folder in it, for the settings that were accepted. */
  extensionStorage: string;
  /** The folder for this workspace's history and undo records, which the command line uses too. */
  historyStorage: string;
}

export function folderPaths(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
}

/** Where servers start, and where files for the whole workspace go. */
export const firstFolder = (): string => folderPaths()[0] ?? "/";

export const serverFile = (context: vscode.ExtensionContext): string => context.asAbsolutePath("dist/server.js");

/** `root` is the workspace's file, or its only folder. */
export function windowPaths(context: vscode.ExtensionContext, root: vscode.Uri): WindowPaths {
  // Not `storageUri`, which gets a suffix while the extension host of an earlier window lingers.
  const storageRoot = context.globalStorageUri.fsPath;
  return {
    socket: join(tmpdir(), `bash-mcp-${process.getuid?.()}`, shortHash(`${storageRoot}\0${root.path}`)),
    storageRoot,
    extensionStorage: join(storageRoot, "workspaces", shortHash(root.path)),
    historyStorage: storageOf(root.path),
  };
}
