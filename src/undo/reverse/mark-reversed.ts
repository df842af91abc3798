// Works out which items of which rows an undo makes read as undone.
import { groupBy } from "../lists";
import type { UndoneItems } from "../store/undone";
import { isRepositoryItem, itemsOf, listItems, type Row } from "../timeline/rows";
import type { Chosen } from "./selection";

/** An undo's own record has one item for a repository, which stands for its new refs too. */
const mainItemOf = (item: string): string => (isRepositoryItem(item) ? item.replace(/new\/$/, "") : item);

/**
 * An item reads as undone only if this undo changed it, or if its changes cancel out, as with a file that one row added
 * and another removed. `written` has the items that it changed. `rewound` is the one row whose ticks a Rewind goes by.
 */
export function markReversed(
  rows: Row[],
  rewound: Row | undefined,
  chosen: Chosen,
  written: Set<string>,
  undoneItems: UndoneItems,
): void {
  const allTicks = rows.length > 1 ? [...chosen.ticked.values()].flatMap((ticked) => [...ticked]) : [];
  const ticksByItem = groupBy(allTicks, (item) => item);
  const cancelsOut = (item: string): boolean =>
    (rewound ? isRepositoryItem(item) : (ticksByItem.get(item)?.length ?? 0) > 1) && !chosen.files.has(item);
  const rewoundItems = rewound && new Set(listItems(itemsOf(rewound)));

  for (const row of rows.toReversed()) {
    const items = new Set(listItems(itemsOf(row)));
    const [withTickBox, ticked] = [rewoundItems ?? items, chosen.ticked.get(rewound ?? row)];
    const isReversed = (item: string): boolean => {
      const tickBox = [item, mainItemOf(item)].find((one) => withTickBox.has(one));
      // With no tick box, its changes have cancelled out within the rewound rows, or within the undo that is redone.
      if (tickBox === undefined) return !chosen.isNamedOnly;
      return !!ticked?.has(tickBox) && (written.has(mainItemOf(item)) || cancelsOut(item));
    };
    undoneItems.markReversed(row, [...items].filter(isReversed), isReversed);
  }
}
