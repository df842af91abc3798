// Copies the files that a scan has found into the store, within the budget and the time that there is.
import { CLOCK_TICK_MS } from "../../files/disk";
import { isAbsence } from "../../files/errors";
import { databaseOf, filesOfDatabase, isDatabase, isSharedMemory } from "../databases";
import { isDiskFull, LARGE_BYTES, lstat } from "../disk";
import { isNeededByGit } from "../git/files";
import { parentsOfAll } from "../paths";
import type { Store } from "../store/store";
import { childrenByPath, copyOf, folderNode, MARK, marksOf, sameStamp, settlesAt, skipped, stampOf } from "./tree";
import type { FileNode, FolderNode, TreeNode } from "./tree";

/** A slow disk's speed. A large file is begun only if it would be copied in time at this speed. */
const BYTES_PER_MS = 200_000;

/** For how long a database that keeps changing is copied again. After that it is left out until the next snapshot. */
const DATABASE_MS = 2000;
const DATABASE_TRIES = 20;

export interface CopyLimits {
  /** The files and folders that do not fit. */
  tooLarge: ReadonlySet<string>;
  /** The time by which large files must be copied: those that are new or changed, and those left over from earlier. */
  changedBy: number;
  leftOverBy: number;
  /** Copy one large file however long it takes. */
  atLeastOne?: boolean;
}

const pause = (ms: number): void => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

export class Copier {
  /** Whether a file was left uncopied for lack of time alone. */
  hasLeftOver = false;
  private readonly holders: Set<string>;
  private readonly checksCopies: boolean;
  private mayOverrun: boolean;

  constructor(
    private readonly store: Store,
    private readonly limits: CopyLimits,
  ) {
    this.holders = parentsOfAll(limits.tooLarge);
    this.checksCopies = store.hasLostCopy;
    this.mayOverrun = !!limits.atLeastOne;
  }

  /** The node with a hash for each file that is covered, and none for the others. Undefined if it has gone. */
  copy(node: TreeNode, earlier: TreeNode | undefined, isInLeftOut = false): TreeNode | undefined {
    const isLeftOut = isInLeftOut || this.limits.tooLarge.has(node.path);
    if (node.type === "folder") return this.folder(node, earlier, isLeftOut);
    if (node.type !== "file") return node;
    if (isLeftOut && !isNeededByGit(node.path)) return node.hash ? { ...node, hash: "" } : node;
    const copy = copyOf(node);
    return copy && (!this.checksCopies || this.store.has(copy)) ? node : this.file(node, earlier);
  }

  private folder(node: FolderNode, earlier: TreeNode | undefined, isLeftOut: boolean): FolderNode {
    const hasWork = node.marks & (isLeftOut ? MARK.copied | MARK.git : MARK.uncopied);
    if (!hasWork && !this.holders.has(node.path) && !this.checksCopies) return node;
    const before = childrenByPath(earlier);
    const children = new Map<string, TreeNode | undefined>();
    const databases = new Set<string>();
    let isSame = true;
    for (const child of node.children) {
      const copied = this.copy(child, before.get(child.path), isLeftOut);
      children.set(child.path, copied);
      isSame &&= copied === child;
      if (copied !== child && copied?.type === "file" && copied.hash) databases.add(databaseOf(child.path));
    }
    if (isSame) return node;
    for (const path of databases) {
      const main = children.get(path);
      if (main && marksOf(main) & MARK.copied && isDatabase(path, main.stamp.size)) this.steady(path, children);
    }
    const present = [...children.values()].filter((child) => child !== undefined);
    return folderNode(node.path, node.stamp, present);
  }

  /** Copies a database's files again until two rounds agree, so that the copies are of one moment. */
  private steady(database: string, children: Map<string, TreeNode | undefined>): void {
    const paths = filesOfDatabase(database).filter((path) => !isSharedMemory(path) && !this.limits.tooLarge.has(path));
    const hashes = (): string => paths.map((path) => copyOf(children.get(path))?.hash).join();
    const deadline = Date.now() + DATABASE_MS;
    for (let tries = 0; tries < DATABASE_TRIES && (tries < 2 || Date.now() < deadline); tries++) {
      const earlier = hashes();
      for (const path of paths) children.set(path, this.again(path, children.get(path)));
      if (hashes() === earlier) return;
    }
    for (const path of paths) {
      const node = children.get(path);
      if (node?.type === "file") children.set(path, { ...node, hash: "" });
    }
  }

  private again(path: string, node: TreeNode | undefined): TreeNode | undefined {
    const [now, stats] = [Date.now(), lstat(path)];
    if (!stats) return undefined;
    if (!stats.isFile() || (node?.stamp.settled && sameStamp(node.stamp, stats))) return node;
    return this.file({ type: "file", path, stamp: stampOf(stats, now), hash: "" }, node);
  }

  private file(node: FileNode, earlier: TreeNode | undefined): TreeNode | undefined {
    const { path, stamp } = node;
    const isLarge = stamp.size >= LARGE_BYTES;
    if (isLarge && !this.hasTimeFor(node, earlier)) return node.hash ? { ...node, hash: "" } : node;
    // An unsettled file is copied again by the next snapshot. For a large one, waiting is quicker.
    const wait = settlesAt(stamp) + 1 - Date.now();
    if (isLarge && wait > 0 && wait <= CLOCK_TICK_MS + 1) pause(wait);
    const isSettled = settlesAt(stamp) < Date.now();
    try {
      const { hash, size } = this.store.putFile(path, copyOf(earlier));
      const settled = isSettled && size === stamp.size;
      const isAsScanned = settled === stamp.settled && size === stamp.size;
      return { type: "file", path, stamp: isAsScanned ? stamp : { ...stamp, size, settled }, hash };
    } catch (error) {
      if (isAbsence(error)) return undefined;
      if (!isDiskFull(error))
        return earlier?.type === "skipped" && earlier.stamp === stamp ? earlier : skipped(node, "unreadable");
      // Without this large file, the rest of the snapshot may still fit.
      if (isLarge) return { ...node, hash: "" };
      throw error;
    }
  }

  private hasTimeFor({ stamp }: FileNode, earlier: TreeNode | undefined): boolean {
    const isLeftOver = earlier?.type === "file" && !earlier.hash;
    const deadline = isLeftOver ? this.limits.leftOverBy : this.limits.changedBy;
    if (Date.now() + stamp.size / BYTES_PER_MS < deadline) return true;
    const mayOverrun = this.mayOverrun;
    this.mayOverrun = false;
    this.hasLeftOver ||= !mayOverrun;
    return mayOverrun;
  }
}
