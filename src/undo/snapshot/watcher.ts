// Tells a snapshot of a workspace which paths have changed, so that it need not look at all of them.
//
// It is used only on Linux and on local file systems. There, Node puts all of a thread's watches in one inotify queue,
// which keeps its order. So once the event for a marker file has arrived, so have the events for all earlier changes.
// The marker is written in our storage folder. In any doubt the watcher has no answer, and the snapshot walks.
//
// inotify does not report a write through a memory map, or through a new hard link. A later walk finds those.
import { randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { basename, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { readMountInfo } from "../../files/mount-info";
import { isAbsence } from "../../files/errors";
import { native, parents, parentsOfAll } from "../paths";
import { filesIn, sameInode, type FolderNode, type Stamp, type TreeNode } from "./tree";

/** A smaller workspace is walked in a few milliseconds. */
const MIN_FILES = 1000;
const MARKER_WAIT_MS = 1000;

/** The magic numbers of ext4, XFS, Btrfs, tmpfs, F2FS, ZFS and overlayfs. */
const LOCAL_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x01021994, 0xf2f52010, 0x2fc12fc1, 0x794c7630];

export interface ChangedPaths {
  /** Anything at or below these paths may have changed. */
  paths: ReadonlySet<string>;
  /** The folders that hold those paths, at any depth. */
  folders: ReadonlySet<string>;
  /** Other paths may have changed too, but are not to be looked at. */
  isOnly?: boolean;
}

export const changedPaths = (paths: ReadonlySet<string>): ChangedPaths => ({ paths, folders: parentsOfAll(paths) });

interface Watch {
  handle: fs.FSWatcher;
  stamp: Stamp;
  subfolders: Set<string>;
  /** The node all of whose folders are watched. Undefined if some of those watches have since been closed. */
  complete: FolderNode | undefined;
}

const kernelLimit = (name: string): number => Number(fs.readFileSync(`/proc/sys/fs/inotify/${name}`, "utf8"));

export class Watcher {
  private isPossible = process.platform === "linux";
  private readonly watches = new Map<string, Watch>();
  /** The paths with events since the last `catchUp`. */
  private readonly reported = new Set<string>();
  /** The paths that have changed since the last snapshot. Undefined if that is not known. */
  private changed: Set<string> | undefined;
  private tops: string[] = [];
  private queuedEvents = 0;
  private limits = { watches: 0, events: 0, mounts: "" };

  constructor(private readonly markerFolder: string) {}

  get isActive(): boolean {
    return this.watches.size > 0;
  }

  /** Whether `catchUp` would watch these trees. */
  wants(trees: TreeNode[]): boolean {
    return this.isPossible && trees.reduce((total, tree) => total + filesIn(tree), 0) >= MIN_FILES;
  }

  /** Watches the folders of the latest snapshot. Resolves to what has changed since, or undefined if that is not known. */
  async catchUp(latest: TreeNode[]): Promise<ChangedPaths | undefined> {
    try {
      if (this.wants(latest)) {
        if (this.isActive) await this.takeEvents();
        this.watchTrees(latest);
        return this.changed && changedPaths(this.changed);
      }
    } catch {
      // Out of watches, or on a file system whose events cannot be trusted. Trying again would fail the same way.
      this.isPossible = false;
    }
    await this.reset();
    return undefined;
  }

  /** Call it when the snapshot that followed `catchUp` has been stored. */
  forgetChanges(): void {
    if (this.isActive) this.changed = new Set();
  }

  close(): void {
    for (const { handle } of this.watches.values()) handle.close();
    this.watches.clear();
  }

  private async takeEvents(): Promise<void> {
    const hasCaughtUp = await this.waitForMarker();
    // Node does not report that the kernel's queue overflowed. But it cannot have, unless this many events were read.
    const mayHaveOverflowed = this.queuedEvents >= this.limits.events;
    if (!hasCaughtUp || mayHaveOverflowed || readMountInfo() !== this.limits.mounts) return this.reset();
    this.queuedEvents = 0;
    for (const path of this.reported) {
      this.changed?.add(path);
      // A watch follows its folder when that is moved, and ends when it is removed.
      this.unwatch(path);
    }
    this.reported.clear();
  }

  private async waitForMarker(): Promise<boolean> {
    const name = `marker-${randomUUID()}`;
    let handle: fs.FSWatcher | undefined;
    let timer: NodeJS.Timeout | undefined;
    const arrived = await new Promise<boolean>((resolve) => {
      timer = setTimeout(() => resolve(false), MARKER_WAIT_MS);
      handle = fs.watch(this.markerFolder, (_, file) => file === name && resolve(true));
      handle.on("error", () => resolve(false));
      fs.mkdirSync(join(this.markerFolder, name));
      fs.rmdirSync(join(this.markerFolder, name));
    }).catch(() => false);
    clearTimeout(timer);
    await nextTurn();
    handle?.close();
    return arrived;
  }

  private async reset(): Promise<void> {
    const wasActive = this.isActive;
    this.close();
    // Closing a watch queues an event too. Node reads all of those between two turns of its event loop.
    if (wasActive) await nextTurn().then(() => nextTurn());
    this.queuedEvents = 0;
    this.reported.clear();
    this.changed = undefined;
  }

  private watchTrees(trees: TreeNode[]): void {
    if (!this.isActive) {
      // Half of the watches are left for the editor and other programs.
      const [watches, events] = [kernelLimit("max_user_watches") / 2, kernelLimit("max_queued_events") / 2];
      this.limits = { watches, events, mounts: readMountInfo() };
    }
    const tops = trees.map(({ path }) => path);
    for (const top of this.tops) if (!tops.includes(top)) this.unwatch(top);
    this.tops = tops;
    for (const tree of trees) if (tree.type === "folder") this.watchFolder(tree, false);
  }

  /** A folder that gets a new watch counts as changed, since it was not watched until now. So does all below it. */
  private watchFolder(node: FolderNode, isBelowNewWatch: boolean): boolean {
    let watch = this.watches.get(node.path);
    if (watch?.complete === node) return true;
    if (watch && !sameInode(watch.stamp, node.stamp)) {
      this.unwatch(node.path);
      watch = undefined;
    }
    const isNew = !watch;
    if (isNew && !isBelowNewWatch) this.changed?.add(node.path);
    watch ??= this.openWatch(node);
    if (!watch) return false;

    const folders = node.children.filter((child) => child.type === "folder");
    const paths = new Set(folders.map(({ path }) => path));
    for (const path of watch.subfolders) if (!paths.has(path)) this.unwatch(path);
    watch.subfolders = paths;
    const isComplete = folders.map((folder) => this.watchFolder(folder, isNew)).every(Boolean);
    watch.complete = isComplete ? node : undefined;
    return isComplete;
  }

  private openWatch({ path, stamp }: FolderNode): Watch | undefined {
    if (this.watches.size >= this.limits.watches) throw new Error("too many folders to watch");
    try {
      if (!LOCAL_FILE_SYSTEMS.includes(fs.statfsSync(native(path)).type)) throw new Error("not a local file system");
      const handle = fs.watch(native(path), { encoding: "latin1", persistent: false }, (_, name) => {
        this.queuedEvents++;
        if (this.queuedEvents > this.limits.events) return;
        // An event for the folder itself comes with the folder's own name.
        this.reported.add(name && name !== basename(path) ? `${path}/${name}` : path);
      });
      handle.on("error", () => (this.queuedEvents = Infinity));
      const watch = { handle, stamp, subfolders: new Set<string>(), complete: undefined };
      this.watches.set(path, watch);
      return watch;
    } catch (error) {
      if (isAbsence(error)) return undefined;
      throw error;
    }
  }

  private unwatch(path: string): void {
    if (!this.watches.has(path)) return;
    this.changed?.add(path);
    for (const folder of parents(path)) {
      const above = this.watches.get(folder);
      if (above) above.complete = undefined;
    }
    this.closeBelow(path);
  }

  private closeBelow(path: string): void {
    const watch = this.watches.get(path);
    if (!watch) return;
    this.watches.delete(path);
    watch.handle.close();
    this.queuedEvents++;
    for (const subfolder of watch.subfolders) this.closeBelow(subfolder);
  }
}
