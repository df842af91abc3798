// What the user has had in each protected file. Git may bring such a content back, as `git stash pop` does.
import { join } from "node:path";
import * as z from "zod";
import { attempt } from "../../files/errors";
import { sha256, shortHash } from "../../files/hashes";
import { stateFolder } from "../../files/own-folders";
import { readJson, writeJson } from "../../files/whole-files";
import type { Version, Versions } from "./versions";

const VERSION = 1;
const MAX_HASHES = 20_000;
const Stored = z.object({ v: z.literal(VERSION), hashes: z.array(z.string()) });

function hashOf(name: string, { content, linkTo }: Version): string {
  return sha256(JSON.stringify([name, linkTo, content?.toString("latin1")])).slice(0, 32);
}

export class KnownVersions {
  readonly #file: string;
  readonly #hashes = new Set<string>();
  #hasUnsaved = false;

  /** `workspace` is its first folder. Later servers read what this one saves. */
  constructor(workspace: string) {
    this.#file = join(stateFolder(), "protected-versions", `${shortHash(workspace)}.json`);
  }

  /** `namesOf` gives the names under which a path is known. */
  add(versions: Versions, namesOf: (path: string) => string[]): void {
    const { size } = this.#hashes;
    for (const [path, version] of versions) for (const name of namesOf(path)) this.#hashes.add(hashOf(name, version));
    this.#hasUnsaved ||= this.#hashes.size > size;
  }

  /** Returns a test of whether a file with one of those names has had that content. */
  test(): (names: string[], version: Version) => boolean {
    const all = new Set([...this.#read(), ...this.#hashes]);
    return (names, version) => names.some((name) => all.has(hashOf(name, version)));
  }

  /** If it cannot be saved, a later server rejects more, and keeps what it rejects. */
  save(): void {
    if (!this.#hasUnsaved) return;
    this.#hasUnsaved = false;
    const hashes = [...this.#read().filter((one) => !this.#hashes.has(one)), ...this.#hashes].slice(-MAX_HASHES);
    attempt(() => writeJson(this.#file, { v: VERSION, hashes }));
  }

  #read(): string[] {
    return Stored.safeParse(readJson(this.#file)).data?.hashes ?? [];
  }
}
