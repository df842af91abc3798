// The grants that the user has accepted for this workspace, kept where no command may write.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import * as z from "zod";
import { replaceFile } from "../replace-file";
import type { Grant } from "./merge";

const VERSION = 1;
const Versioned = z.object({ v: z.number() });
const Stored = z.object({ v: z.literal(VERSION), accepted: z.array(z.string()) });

/** A hash, since a value of `env` may be a secret. */
export function fingerprint(...grants: Grant[]): string {
  const text = JSON.stringify(grants.map(({ file, setting, value }) => [file, setting, value]));
  return createHash("sha256").update(text).digest("hex");
}

/** Read afresh each time, since another window may have written it. What cannot be read accepts nothing. */
export class Accepted {
  constructor(private readonly file: string) {}

  read(): Set<string> {
    return new Set(Stored.safeParse(this.#json()).data?.accepted);
  }

  write(fingerprints: Iterable<string>): void {
    if ((Versioned.safeParse(this.#json()).data?.v ?? VERSION) > VERSION) {
      throw new Error(`${this.file} was written by a newer Bash MCP. Update the extension`);
    }
    replaceFile(this.file, JSON.stringify({ v: VERSION, accepted: [...new Set(fingerprints)] }));
  }

  #json(): unknown {
    try {
      return JSON.parse(readFileSync(this.file, "utf8"));
    } catch {
      return undefined;
    }
  }
}
