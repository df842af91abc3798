// A process's snapshots, saved on disk. They serve the first snapshot after a restart, and the records of commands
// whose process died. The file is called a lease because pruning keeps every copy that it names.
//
// A lease only grows. Each line after the first lists one folder's children, or the tops of one set of trees, and
// refers to folders by the numbers of earlier lines. So a snapshot adds lines only for the folders that changed.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { isAbsence } from "../../files/errors";
import { isAlive, THIS_PROCESS } from "../store/owner";
import { statIfExists, touch, VERSION, versionOf, type Store } from "../store/store";
import { filesIn, folderNode, SKIP_REASONS, totalOf, type FolderNode, type TreeNode, type Trees } from "./tree";

const HEADER = `{"v":${VERSION}}\n`;
const FIELDS = 10;
const [SETTLED, HARD_LINKED] = [1, 2];
const CHUNK_BYTES = 2 ** 20;

/** A lease is replaced by a new one when it is this much larger than its latest snapshot alone would be. */
const MAX_BYTES_PER_FILE = 400;
const MIN_REPLACE_BYTES = 4 * 2 ** 20;

/** Starts the line of a snapshot of the workspace. Sets of named paths start with `{"named"`. */
const SNAPSHOT_PREFIX = '{"workspace"';

/** The name under which a process leaves its lease when it closes. */
const LAST = "last";

type LineNumbers = WeakMap<FolderNode, number>;

export class Lease {
  private readonly path: string;
  private lineNumbers: LineNumbers = new WeakMap();
  private lines = 1;
  private bytes = 0;
  private unwritten = "";

  constructor(private readonly store: Store) {
    this.path = store.path("snapshots", `${THIS_PROCESS}.${randomUUID()}`);
    store.write(this.path, HEADER);
  }

  /** Takes over the content of the newest other lease, and returns its latest snapshot. Call it before any `save`. */
  inherit(): Trees | undefined {
    const others = this.store
      .list("snapshots")
      .map((name) => ({ name, path: this.store.path("snapshots", name) }))
      .filter(({ path }) => path !== this.path)
      .map((lease) => ({ ...lease, time: statIfExists(lease.path)?.mtimeMs ?? 0 }))
      .sort((a, b) => b.time - a.time);
    let trees: Trees | undefined;
    for (const { name, path } of others) {
      trees ??= this.copyFrom(path);
      const owner = /^(\d+-\d+)\./.exec(name)?.[1];
      if (owner && !isAlive(owner)) fs.rmSync(path, { force: true });
    }
    return trees;
  }

  /** False if the store was cleared, or the lease was pruned as abandoned. Its copies may then be gone. */
  renew(): boolean {
    try {
      touch(this.path);
      return true;
    } catch (error) {
      if (isAbsence(error)) return false;
      throw error;
    }
  }

  hasOutgrown(latest: Trees): boolean {
    return this.bytes > MIN_REPLACE_BYTES + MAX_BYTES_PER_FILE * totalOf(latest, filesIn);
  }

  /** Appends the trees, and returns the number of the line from which `LeaseReader` reads them back. */
  save(kind: "workspace" | "named", trees: Trees): number {
    try {
      const tops = [...trees].map(([path, node]) => (node ? this.fieldsOf(node, path) : [path]));
      const line = this.addLine({ [kind]: tops });
      this.flush();
      return line;
    } catch (error) {
      // After half a write, the line numbers in memory no longer match the file.
      this.remove();
      throw error;
    }
  }

  /** Gives the lease a second name, which stays when the lease is replaced or the store is cleared. */
  linkTo(path: string): void {
    fs.rmSync(path, { force: true });
    try {
      this.store.withFolder(path, () => fs.linkSync(this.path, path));
    } catch {
      // Not every file system has hard links.
      fs.copyFileSync(this.path, path);
    }
  }

  remove(): void {
    fs.rmSync(this.path, { force: true });
  }

  /** Leaves the lease for the next process, in place of the one that the last process to close left. */
  close(): void {
    if (this.renew()) fs.renameSync(this.path, this.store.path("snapshots", LAST));
  }

  private copyFrom(path: string): Trees | undefined {
    try {
      const reader = new LeaseReader(path);
      const trees = reader.trees(reader.lines.findLastIndex((line) => line.startsWith(SNAPSHOT_PREFIX)));
      this.store.write(this.path, reader.content);
      // If the other lease has just been cleared or pruned, its copies are going too.
      fs.accessSync(path);
      [this.lineNumbers, this.lines, this.bytes] = [reader.lineNumbers, reader.lines.length, reader.content.length];
      return trees;
    } catch {
      // A lease that is damaged, empty or of another version costs only time: the snapshot starts from nothing.
      this.store.write(this.path, HEADER);
      return undefined;
    }
  }

  private fieldsOf(node: TreeNode, name: string): (string | number)[] {
    const { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, settled, hardLinked } = node.stamp;
    const flags = (settled ? SETTLED : 0) | (hardLinked ? HARD_LINKED : 0);
    return [name, node.type, this.valueOf(node), mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, flags];
  }

  private valueOf(node: TreeNode): string | number {
    if (node.type === "file") return node.hash;
    if (node.type === "link") return node.target;
    if (node.type === "skipped") return node.reason;
    let line = this.lineNumbers.get(node);
    if (line === undefined) {
      line = this.addLine(
        node.children.flatMap((child) => this.fieldsOf(child, child.path.slice(node.path.length + 1))),
      );
      this.lineNumbers.set(node, line);
    }
    return line;
  }

  private addLine(value: object): number {
    this.unwritten += `${JSON.stringify(value)}\n`;
    if (this.unwritten.length > CHUNK_BYTES) this.flush();
    return this.lines++;
  }

  private flush(): void {
    // Without O_CREAT, so that a lease that was cleared does not come back.
    const descriptor = fs.openSync(this.path, fs.constants.O_WRONLY | fs.constants.O_APPEND);
    try {
      fs.writeFileSync(descriptor, this.unwritten, "latin1");
    } finally {
      fs.closeSync(descriptor);
    }
    this.bytes += this.unwritten.length;
    this.unwritten = "";
  }
}

function damaged(): never {
  throw new Error("the saved snapshot is damaged");
}

// A schema library would check the fields too, at several times the cost of the whole first snapshot.
const asArray = (value: unknown): unknown[] => (Array.isArray(value) ? value : damaged());
const asString = (value: unknown): string => (typeof value === "string" ? value : damaged());
const asNumber = (value: unknown): number => (typeof value === "number" ? value : damaged());

export class LeaseReader {
  /** The file up to its last whole line. */
  readonly content: Buffer;
  readonly lines: string[];
  readonly lineNumbers: LineNumbers = new WeakMap();

  constructor(path: string) {
    const content = fs.readFileSync(path);
    this.content = content.subarray(0, content.lastIndexOf("\n") + 1);
    this.lines = this.content.toString("latin1").split("\n").slice(0, -1);
    if (versionOf(this.lines[0] ?? "") !== VERSION) throw new Error("the saved snapshot is of another version");
  }

  trees(line: number): Trees {
    const tops = asArray(Object.values(this.parse(line) ?? {})[0]).map(asArray);
    return new Map(
      tops.map((fields) => {
        const path = asString(fields[0]);
        return [path, fields.length > 1 ? this.node(path, fields, 0) : undefined];
      }),
    );
  }

  private parse(line: number): unknown {
    return JSON.parse(this.lines[line] ?? damaged());
  }

  private node(path: string, fields: unknown[], at: number): TreeNode {
    const flags = asNumber(fields[at + 9]);
    const stamp = {
      mode: asNumber(fields[at + 3]),
      size: asNumber(fields[at + 4]),
      ino: asNumber(fields[at + 5]),
      mtimeMs: asNumber(fields[at + 6]),
      ctimeMs: asNumber(fields[at + 7]),
      birthtimeMs: asNumber(fields[at + 8]),
      settled: (flags & SETTLED) !== 0,
      hardLinked: (flags & HARD_LINKED) !== 0,
    };
    const [type, value] = [fields[at + 1], fields[at + 2]];
    if (type === "file") return { type, path, stamp, hash: asString(value) };
    if (type === "link") return { type, path, stamp, target: asString(value) };
    if (type === "skipped")
      return { type, path, stamp, reason: SKIP_REASONS.find((one) => one === value) ?? damaged() };
    if (type !== "folder") return damaged();

    const line = asNumber(value);
    const rows = asArray(this.parse(line));
    const children: TreeNode[] = [];
    for (let row = 0; row < rows.length; row += FIELDS) {
      children.push(this.node(`${path}/${asString(rows[row])}`, rows, row));
    }
    const folder = folderNode(path, stamp, children, "unknown");
    this.lineNumbers.set(folder, line);
    return folder;
  }
}
