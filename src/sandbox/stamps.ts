// Quick tests of whether something on the disk has changed, so that the work on each command is a few `lstat` calls.
import { isDeepStrictEqual } from "node:util";
import { CLOCK_TICK_MS, entryAt } from "../files/disk";

/** A text that changes when the path is made, removed or replaced. A mount over it is then lost. */
export function identify(path: string): string {
  const entry = entryAt(path);
  return entry ? `${entry.ino}:${entry.birthtimeMs}` : "";
}

/** The change times of some paths. A folder's changes with its list of names, and no program can set one. */
export class Stamps {
  readonly #times = new Map<string, number | undefined>();
  readonly #startedAt = Date.now();
  #isReliable = true;

  /** Stamps that never count as unchanged. */
  static outdated(): Stamps {
    const stamps = new Stamps();
    stamps.#isReliable = false;
    return stamps;
  }

  /** Call it before the path is read. Returns the path. */
  add(path: string): string {
    if (this.#times.has(path)) return path;
    const time = entryAt(path)?.ctimeMs;
    this.#times.set(path, time);
    if ((time ?? 0) >= this.#startedAt - CLOCK_TICK_MS) this.#isReliable = false;
    return path;
  }

  get unchanged(): boolean {
    if (!this.#isReliable) return false;
    for (const [path, time] of this.#times) if (entryAt(path)?.ctimeMs !== time) return false;
    return true;
  }
}

/** Keeps what was read from the disk for each key, for as long as the paths that the reading stamped stay as they were. */
export class DiskCache<Value> {
  readonly #known = new Map<string, { stamps: Stamps; value: Value }>();

  constructor(private readonly maxKeys = Infinity) {}

  /** A value that is read again and is equal to the earlier one is given as that same object. */
  get(key: string, read: (stamps: Stamps) => Value): Value {
    const known = this.#known.get(key);
    if (known?.stamps.unchanged) return known.value;
    const stamps = new Stamps();
    const fresh = read(stamps);
    const value = known && isDeepStrictEqual(known.value, fresh) ? known.value : fresh;
    if (!known && this.#known.size >= this.maxKeys) this.#known.clear();
    this.#known.set(key, { stamps, value });
    return value;
  }
}
