// Which items of each row are undone at present. Undos and redos update this, whichever process makes them.
import * as z from "zod";
import type { Effect } from "./record";
import { readIfExists, type Store } from "./store";

/** `effects` are set for an undo or a redo. */
interface Reversible {
  id: string;
  effects?: Effect[];
}

const UndoneFile = z.object({ items: z.array(z.string()) });

/** Reads each row's file once, and keeps changes in memory until `save`. Make a new one for each operation. */
export class UndoneItems {
  private readonly stored = new Map<string, ReadonlySet<string> | undefined>();
  private readonly changed = new Map<string, Set<string>>();

  constructor(private readonly store: Store) {}

  /** Whether an undo or a redo has ever been applied to this record. */
  wasReversed(id: string): boolean {
    return this.load(id) !== undefined;
  }

  /**
   * Whether each item of a record is undone. The record of an undo has no state of its own: one of its items is undone
   * if the commands that it reversed are back as they were before it.
   */
  itemsOf({ id, effects }: Reversible): { undone: ReadonlySet<string>; inEffect?: ReadonlySet<string> } {
    if (!effects) return { undone: this.current(id) };
    const [undone, inEffect] = [new Set<string>(), new Set<string>()];
    for (const effect of effects) {
      const now = this.current(effect.id);
      for (const item of effect.items) (now.has(item) === effect.undone ? inEffect : undone).add(item);
    }
    for (const item of inEffect) undone.delete(item);
    return { undone, inEffect };
  }

  /** Notes that a row's items were taken back. `items` are a command's. `isChosen` picks among an undo's. */
  markReversed({ id, effects }: Reversible, items: string[], isChosen: (item: string) => boolean): void {
    if (!effects) this.set(id, items, true);
    for (const effect of effects ?? []) this.set(effect.id, effect.items.filter(isChosen), !effect.undone);
  }

  set(id: string, items: string[], undone: boolean): void {
    if (items.length === 0) return;
    const all = this.changed.get(id) ?? new Set(this.load(id));
    this.changed.set(id, all);
    for (const item of items) {
      if (undone) all.add(item);
      else all.delete(item);
    }
  }

  /** How the items in memory differ from the stored ones. */
  effects(): Effect[] {
    return [...this.changed]
      .flatMap(([id, now]) => {
        const was = this.load(id) ?? new Set<string>();
        return [
          { id, undone: true, items: [...now].filter((item) => !was.has(item)) },
          { id, undone: false, items: [...was].filter((item) => !now.has(item)) },
        ];
      })
      .filter(({ items }) => items.length > 0);
  }

  save(): void {
    for (const [id, items] of this.changed)
      this.store.writeJson(this.store.pathFor("undone", id), { items: [...items] });
  }

  private current(id: string): ReadonlySet<string> {
    return this.changed.get(id) ?? this.load(id) ?? new Set();
  }

  private load(id: string): ReadonlySet<string> | undefined {
    if (!this.stored.has(id)) this.stored.set(id, this.read(id));
    return this.stored.get(id);
  }

  private read(id: string): Set<string> | undefined {
    try {
      const text = readIfExists(this.store.pathFor("undone", id));
      return text === undefined ? undefined : new Set(UndoneFile.parse(JSON.parse(text)).items);
    } catch {
      // With a damaged file the command is offered for undo again, and an undo skips what is already back.
      return undefined;
    }
  }
}
