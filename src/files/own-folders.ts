// Where Bash MCP keeps what outlives a process. Windows, servers and the command line all use these folders.
import { mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { entryAt } from "./disk";

const defaultStateFolder = (): string => join(homedir(), ".local/state/bash-mcp");

export function stateFolder(): string {
  const base = process.env.XDG_STATE_HOME;
  // The XDG specification says to ignore a relative path.
  return base && isAbsolute(base) ? join(base, "bash-mcp") : defaultStateFolder();
}

/** Where the sandbox's guard keeps the versions of protected files that it has rejected. */
export function rejectedFolder(): string {
  return join(defaultStateFolder(), "rejected");
}

/** Where servers say what their sandboxes are doing. */
export function runningSandboxesFolder(): string {
  return join(defaultStateFolder(), "sandboxes");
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
