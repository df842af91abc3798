// Where Bash MCP keeps what outlives a process. Windows, servers and the command line all use these folders.
import { createHash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve } from "node:path";
import { entryAt, realPath } from "./disk";

const defaultStateFolder = (): string => join(homedir(), ".local/state/bash-mcp");

export function stateFolder(): string {
  const base = process.env.XDG_STATE_HOME;
  // The XDG specification says to ignore a relative path.
  return base && isAbsolute(base) ? join(base, "bash-mcp") : defaultStateFolder();
}

/** Where windows announce themselves. It depends on HOME alone, since clients pass on little of the environment. */
export function windowsFolder(): string {
  return join(defaultStateFolder(), "windows");
}

/** For the setting `ownFolders`: no command may write to these, and the sandbox hides them. */
export function stateFolders(): string[] {
  return [...new Set([stateFolder(), defaultStateFolder()])];
}

/** Whether only this user can enter the folder. Whoever else could write in it could pose as a window or a shell. */
export function isPrivateFolder(folder: string): boolean {
  const stats = entryAt(folder);
  return !!stats?.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
}

/** Throws if the folder exists already and others can enter it. */
export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isPrivateFolder(folder)) throw new Error(`${folder} is open to other users`);
}

/** The folder for a workspace's history and undo records. `workspace` is its folder, or its `.code-workspace` file. */
export function storageOf(workspace: string): string {
  return join(stateFolder(), "workspaces", shortHash(realPath(resolve(workspace))));
}

/** A file name that stands for `text`. Stored folders have such names, so it must not change. */
export const shortHash = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);
