// The head of the timeline: the latest snapshot, and the calls that are open. All processes share it as one file.
//
// The file only grows, until it is rewritten. Each line after the first lists one folder's children or the repositories,
// or is a head, and refers to folders by the numbers of earlier lines. So a snapshot adds lines only for what has
// changed, and a process reads only the lines that others have added.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import * as z from "zod";
import { attempt } from "../../files/errors";
import { readPieces, withOpen } from "../disk";
import { isLooseObjects } from "../git/files";
import { GitState } from "../git/state";
import { fromText } from "../paths";
import { childrenByPath, filesIn, findNode, folderNode, SKIP_REASONS, totalOf } from "../snapshot/tree";
import type { FolderNode, TreeNode, Trees } from "../snapshot/tree";
import { statIfExists, VERSION, versionOf, type Store } from "../store/store";
import { Call } from "./calls";

const FIELDS = 10;
const [SETTLED, HARD_LINKED] = [1, 2];
const CHUNK_BYTES = 2 ** 20;
const FIRST_LINE_BYTES = 64;

/** The file is rewritten when it is this much larger than its latest head alone would be. */
const MAX_BYTES_PER_FILE = 400;
const MIN_REWRITE_BYTES = 4 * 2 ** 20;

const HEAD_PREFIX = '{"trees"';
/** The states of the repositories have a line of their own, which is written only when they change. */
const GIT_PREFIX = '{"git"';

const HeadFacts = z.object({
  /** When this snapshot was taken, when the last one that looked at all of the workspace was, and when the first was. */
  at: z.number(),
  fullAt: z.number(),
  startedAt: z.number(),
  /** The number of the latest step. */
  lastStep: z.number(),
  /** Whether that step holds edits, and no command has begun since. */
  canExtendEdits: z.boolean().optional(),
  roots: z.array(z.string()),
  movedData: z.array(z.string()),
  /** The tops of the trees that are there only because a command names them. */
  namedTops: z.array(z.string()),
  /** Whether what git ignores or tracks may have changed in the latest step. */
  rechecksIgnoring: z.boolean().optional(),
  git: z.array(GitState),
  calls: z.array(Call),
  /** About how much the store holds. */
  storedBytes: z.number(),
});

export type Head = z.infer<typeof HeadFacts> & { trees: Trees };

type LineNumbers = WeakMap<FolderNode, number>;

export class HeadFile {
  /** The file's first line. It differs after each rewrite. */
  identity = "";
  private readonly path: string;
  private head: Head | undefined;
  private lineNumbers: LineNumbers = new WeakMap();
  private lines = 0;
  private bytes = 0;
  private unwritten = "";

  constructor(private readonly store: Store) {
    this.path = store.path("snapshots", "head");
  }

  /** Undefined if there is none, or it is damaged. The timeline then starts again. */
  read(): Head | undefined {
    const size = statIfExists(this.path)?.size;
    const identity = size === undefined ? "" : this.text(0, FIRST_LINE_BYTES).replace(/(?<=\n).*/s, "");
    if (versionOf(identity) > VERSION) throw new Error("a newer version of Bash MCP has taken snapshots here. Update");
    if (identity !== this.identity || (size ?? 0) < this.bytes) this.forget(identity);
    if (size === undefined || size === this.bytes) return this.head;
    try {
      this.readNewLines(size);
    } catch {
      const wasPartRead = this.bytes > 0;
      this.forget("");
      if (wasPartRead) return this.read();
    }
    return this.head;
  }

  write(head: Head): void {
    const hasOutgrown = this.bytes > MIN_REWRITE_BYTES + MAX_BYTES_PER_FILE * totalOf(head.trees, filesIn);
    if (!this.head || hasOutgrown) this.rewrite(head);
    else this.writing(() => this.append(this.path, head));
  }

  /** Starts a new file, which has no trace of earlier snapshots. */
  rewrite(head: Head): void {
    this.store.withTemporary((temporary) =>
      this.writing(() => {
        this.forget(`${JSON.stringify({ v: VERSION, id: randomUUID() })}\n`);
        this.store.withFolder(temporary, () => fs.writeFileSync(temporary, "", { mode: 0o600 }));
        [this.unwritten, this.lines] = [this.identity, 1];
        this.append(temporary, head);
        this.store.withFolder(this.path, () => fs.renameSync(temporary, this.path));
      }),
    );
  }

  private writing(write: () => void): void {
    try {
      write();
    } catch (error) {
      // The line numbers in memory no longer match the file, so the next `read` starts from its beginning.
      this.forget("");
      throw error;
    }
  }

  private forget(identity: string): void {
    [this.identity, this.head, this.lineNumbers] = [identity, undefined, new WeakMap()];
    [this.lines, this.bytes, this.unwritten] = [0, 0, ""];
  }

  private text(from: number, to: number): string {
    let text = "";
    withOpen(fromText(this.path), (descriptor) =>
      readPieces(descriptor, from, to, (piece) => (text += piece.toString("latin1"))),
    );
    return text;
  }

  /** What follows the last whole head was left by a writer that was killed, and is cut off. */
  private readNewLines(size: number): void {
    const all = this.text(this.bytes, size).split("\n").slice(0, -1);
    const lines = all.slice(0, all.findLastIndex((line) => line.startsWith(HEAD_PREFIX)) + 1);
    if (lines.length > 0) {
      const { trees, ...facts } = JSON.parse(lines.at(-1)!) as Record<string, unknown>;
      const gitLine = lines.findLast((line) => line.startsWith(GIT_PREFIX));
      const git = gitLine ? (JSON.parse(gitLine) as object) : { git: this.head?.git };
      const reader = new TreeReader(lines, this.lines, this.lineNumbers);
      this.head = { ...HeadFacts.parse({ ...git, ...facts }), trees: reader.trees(trees, this.head?.trees) };
      this.lines += lines.length;
      this.bytes += lines.reduce((total, line) => total + line.length + 1, 0);
    }
    if (this.head && this.bytes < size) attempt(() => fs.truncateSync(this.path, this.bytes));
  }

  private append(path: string, head: Head): void {
    const { trees, git, ...facts } = head;
    if (git !== this.head?.git) this.addLine({ git }, path);
    const tops = [...trees].map(([top, node]) => (node ? this.fieldsOf(node, top, path) : [top]));
    this.addLine({ trees: tops, ...facts }, path);
    this.flush(path);
    this.head = head;
  }

  private fieldsOf(node: TreeNode, name: string, path: string): unknown[] {
    const { mode, size, ino, mtimeMs, ctimeMs, birthtimeMs, settled, hardLinked } = node.stamp;
    const flags = (settled ? SETTLED : 0) | (hardLinked ? HARD_LINKED : 0);
    // Times are slow to parse, and a file's three are often the same.
    const [modified, born] = [mtimeMs, birthtimeMs].map((time) => (time === ctimeMs ? null : time));
    return [name, node.type, this.valueOf(node, path), mode, size, ino, modified, ctimeMs, born, flags];
  }

  private valueOf(node: TreeNode, path: string): unknown {
    if (node.type === "file") return node.hash;
    if (node.type === "link") return node.target;
    if (node.type === "skipped") return node.reason;
    let line = this.lineNumbers.get(node);
    if (line === undefined) {
      const fields = node.children.flatMap((child) =>
        this.fieldsOf(child, child.path.slice(node.path.length + 1), path),
      );
      this.lineNumbers.set(node, (line = this.addLine(fields, path)));
    }
    return isLooseObjects(node.path) ? [line, node.files, node.bytes, node.largest, node.marks] : line;
  }

  private addLine(value: object, path: string): number {
    // The file has one byte for each character, as paths have. An id or a message may hold others.
    const json = JSON.stringify(value).replace(
      /[^\0-\xff]/g,
      (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    this.unwritten += `${json}\n`;
    if (this.unwritten.length > CHUNK_BYTES) this.flush(path);
    return this.lines++;
  }

  private flush(path: string): void {
    fs.appendFileSync(path, this.unwritten, "latin1");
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

/** Reads trees from lines, of which the first has the number `firstLine`. Version 2 stored its trees alike. */
export class TreeReader {
  constructor(
    private readonly lines: string[],
    private readonly firstLine = 0,
    private readonly lineNumbers: LineNumbers = new WeakMap(),
  ) {}

  /** A folder whose line comes before the first must be in `earlier`. */
  trees(tops: unknown, earlier?: Trees): Trees {
    return new Map(
      asArray(tops).map((top) => {
        const [fields, path] = [asArray(top), asString(asArray(top)[0])];
        return [path, fields.length > 1 ? this.node(path, fields, 0, earlier && findNode(earlier, path)) : undefined];
      }),
    );
  }

  private node(path: string, fields: unknown[], at: number, earlier: TreeNode | undefined): TreeNode {
    const flags = asNumber(fields[at + 9]);
    const stamp = {
      mode: asNumber(fields[at + 3]),
      size: asNumber(fields[at + 4]),
      ino: asNumber(fields[at + 5]),
      mtimeMs: asNumber(fields[at + 6] ?? fields[at + 7]),
      ctimeMs: asNumber(fields[at + 7]),
      birthtimeMs: asNumber(fields[at + 8] ?? fields[at + 7]),
      settled: (flags & SETTLED) !== 0,
      hardLinked: (flags & HARD_LINKED) !== 0,
    };
    const [type, value] = [fields[at + 1], fields[at + 2]];
    if (type === "file") return { type, path, stamp, hash: asString(value) };
    if (type === "link") return { type, path, stamp, target: asString(value) };
    if (type === "skipped") return { type, path, stamp, reason: SKIP_REASONS.find((one) => one === value) ?? "other" };
    if (type !== "folder") return damaged();

    const [line = NaN, ...totals] = [value].flat().map(asNumber);
    if (earlier?.type === "folder" && this.lineNumbers.get(earlier) === line) return earlier;
    const text = this.lines[line - this.firstLine] ?? damaged();
    const folder =
      totals.length > 0
        ? lazyFolder({ path, stamp }, totals, () => attempt(() => this.children(path, text, undefined)) ?? [])
        : folderNode(path, stamp, this.children(path, text, earlier));
    this.lineNumbers.set(folder, line);
    return folder;
  }

  private children(path: string, text: string, earlier: TreeNode | undefined): TreeNode[] {
    const rows = asArray(JSON.parse(text));
    const known = earlier && childrenByPath(earlier);
    const children: TreeNode[] = [];
    for (let row = 0; row < rows.length; row += FIELDS) {
      const childPath = `${path}/${asString(rows[row])}`;
      children.push(this.node(childPath, rows, row, known?.get(childPath)));
    }
    return children;
  }
}

/** A repository may have more files of objects than the workspace has files, and a first snapshot needs none of them. */
function lazyFolder(base: Pick<FolderNode, "path" | "stamp">, totals: number[], read: () => TreeNode[]): FolderNode {
  const [files = 0, bytes = 0, largest = 0, marks = 0] = totals;
  let children: TreeNode[] | undefined;
  return {
    ...{ type: "folder", ...base, files, bytes, largest, marks },
    get children() {
      return (children ??= read());
    },
  };
}
