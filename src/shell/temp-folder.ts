// A server's private temporary folder, which holds FIFOs, scripts and stored output.
import { rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { attempt } from "../files/errors";
import { makePrivateFolder } from "../files/own-folders";
import type { Reaper } from "./reaper";

/** Where servers make their folders. On macOS that is never /tmp, which sandboxed commands can write to there. */
export function tempFolderParent(platform: NodeJS.Platform = process.platform, usual: string = tmpdir()): string {
  return platform === "darwin" && /^(\/private)?\/tmp(\/|$)/.test(usual) ? "/var/tmp" : usual;
}

/** The folder is made on first use. The reaper removes it. */
export class TempFolder {
  #closed = false;
  #lastName = 0;

  constructor(
    readonly path: string,
    private readonly reaper: Reaper,
  ) {}

  /** Makes the folder if it is missing, as it is after a clean-up of /tmp, and returns its path. */
  ensure(): string {
    if (this.#closed) throw new Error("the server is closing");
    this.reaper.ensureRunning();
    makePrivateFolder(this.path);
    return this.path;
  }

  /** A path in the folder that has not been used yet. */
  newPath(): string {
    return join(this.ensure(), String(++this.#lastName));
  }

  /** Returns the path of a new file with this content. */
  write(content: string | Uint8Array): string {
    const path = this.newPath();
    writeFileSync(path, content, { mode: 0o600, flag: "wx" });
    return path;
  }

  remove(path: string): void {
    // If this fails, the file is removed later, with the folder.
    attempt(() => rmSync(path, { force: true }));
  }

  /** Refuses new files from now on, since nothing would remove them. */
  close(): void {
    this.#closed = true;
  }
}
