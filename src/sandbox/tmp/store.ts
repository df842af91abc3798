// The sandbox's folder in the real /tmp. It holds each workspace's TMPDIR, the record of which entries sandboxed commands
// have made, and each server's private /tmp. The system clears it with the rest of /tmp.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf, entryAt, realPath } from "../../files/disk";
import { attempt } from "../../files/errors";
import { shortHash } from "../../files/hashes";
import { makePrivateFolder } from "../../files/own-folders";
import { entryOfTmp, rowsOf, type PathRow } from "../../policy";
import { identify } from "../stamps";

/** The start of the names of Bash MCP's folders in the temporary folder, this server's and others'. */
export const OWN_TEMP_PREFIX = "bash-mcp";

export class TmpStore {
  readonly realTmp: string;
  readonly root: string;
  readonly tmpdir: string;
  /** Holds a file for each entry that was made, with the entry's identity. */
  readonly #record: string;

  constructor(workspace: string, tmp = "/tmp") {
    this.realTmp = realPath(tmp);
    this.root = join(this.realTmp, `${OWN_TEMP_PREFIX}-tmp-${process.getuid?.()}`);
    // Short, since the path of a socket in it has at most 104 bytes.
    this.tmpdir = join(this.root, shortHash(workspace).slice(0, 8));
    this.#record = `${this.tmpdir}.made-v1`;
  }

  get rows(): PathRow[] {
    return [...rowsOf("own", [this.root]), ...rowsOf("temporary", [this.tmpdir])];
  }

  /** Throws if another user has made the folder. */
  open(): void {
    makePrivateFolder(this.root);
    mkdirSync(this.tmpdir, { recursive: true, mode: 0o700 });
  }

  pathOf(name: string): string {
    return join(this.realTmp, name);
  }

  /** The name of the entry that a path is, or lies in. */
  nameOf(path: string): string | undefined {
    return entryOfTmp(path, this.realTmp);
  }

  isOwn(name: string): boolean {
    return name.startsWith(`${OWN_TEMP_PREFIX}-`);
  }

  /** Whether a sandboxed command of this workspace made the entry that has this name now. */
  isMade(name: string): boolean {
    const identity = identify(this.pathOf(name));
    return identity !== "" && attempt(() => readFileSync(join(this.#record, name), "latin1")) === identity;
  }

  markMade(name: string, identity: string): void {
    mkdirSync(this.#record, { recursive: true });
    writeFileSync(join(this.#record, name), identity);
  }

  /** The entries that sandboxed commands made, the latest first. Those that have gone are taken off the record. */
  madeNames(): string[] {
    const marks = entriesOf(this.#record).map(({ name }) => ({ name, path: join(this.#record, name) }));
    for (const { name, path } of marks) if (!entryAt(this.pathOf(name))) rmSync(path, { force: true });
    const made = marks.flatMap(({ name, path }) =>
      this.isMade(name) ? { name, at: entryAt(path)?.mtimeMs ?? 0 } : [],
    );
    return made.sort((a, b) => b.at - a.at).map(({ name }) => name);
  }
}
