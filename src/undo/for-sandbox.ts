// What the latest snapshot tells the sandbox: where the repositories are, and what has hard links from outside.
import { dirname } from "node:path";
import type { Coverage } from "../protocol/undo";
import { foldersAbove } from "./git/locate";
import { toText } from "./paths";
import { HardLinks } from "./snapshot/hard-links";
import { IgnoredPaths } from "./snapshot/rebuilt";
import { findNode, MARK, visitMarked } from "./snapshot/tree";
import type { Head } from "./timeline/head";

export class SandboxFacts {
  private readonly hardLinks = new HardLinks();
  private last?: { key: string; tops: string[] };

  of(head: Head): Pick<Coverage, "hardLinked" | "repositories"> {
    const hardLinked = this.hardLinks.find(head.trees, head.namedTops).map(toText);
    return { hardLinked, repositories: this.repositories(head) };
  }

  /** A repository below an ignored folder, such as a dependency's clone, is ordinary files. */
  repositories({ git, roots, trees, rechecksIgnoring }: Head): string[] {
    const all = git.map(({ repository }) => repository.top);
    const inRoots = roots.flatMap((root) => findNode(trees, root) ?? []);
    visitMarked(inRoots, MARK.head, ({ path }) => void (path.endsWith("/HEAD") && all.push(path)));
    const key = all.join("\0");
    if (this.last?.key === key && !(rechecksIgnoring && this.last.tops.length < all.length)) return this.last.tops;
    const ignored = new IgnoredPaths(roots);
    const isBelowIgnored = (top: string): boolean =>
      !roots.includes(top) && foldersAbove(dirname(top)).length > 0 && ignored.isIgnoredFolder(dirname(top));
    this.last = { key, tops: all.filter((top) => !isBelowIgnored(top)).map(toText) };
    return this.last.tops;
  }
}
