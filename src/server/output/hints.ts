/** Every error-like line has one of these, in any case: five bytes of a telling word, where `?` is any byte. */
const HINTS = [
  ...["error", "?fail", "fatal", "panic", "abort", "denie", "?err!"],
  ...["xcept", "aceba", "ssert", "efuse", "annot", "ritic"], // exception, traceback, assert, refused, cannot, critical
  ...["ot ok", "t fou", "o suc", "d out"], // not ok, not found, no such, timed out
  ...["d ref", "n fau", "\ne   "], // undefined reference, segmentation fault, pytest's explanations
  ...["✗", "✘", "✕", "✖", "●", "❌"].map((mark) => `?${Buffer.from(mark).toString("latin1")}?`),
];
const LENGTH = 5;
const STEP = 3;
const ANY = -1;
const FOLD = 0x20;

/** A hint that some three bytes are part of, and how far into it they are. */
interface Candidate {
  hint: number[];
  offset: number;
  next: Candidate | undefined;
}

function hash(threeBytes: number): number {
  return Math.imul((threeBytes | 0x202020) << 8, 0x2c1b3c6d) >>> 14;
}

/**
 * Finds hints in raw bytes, several times faster than a regular expression. Wherever five bytes lie, three of them start
 * at a multiple of three, so one look into a table rules out three places at once.
 */
export class HintFinder {
  /** By hash, an index into the candidates, or 0. */
  readonly #table = new Uint16Array(1 << 18);
  readonly #candidates: (Candidate | undefined)[] = [undefined];

  constructor() {
    for (const text of HINTS) {
      const hint = [...text].map((character) => (character === "?" ? ANY : character.charCodeAt(0) | FOLD));
      for (let offset = 0; offset < STEP; offset++) {
        const three = hint.slice(offset, offset + 3);
        for (let any = FOLD; any < (three.includes(ANY) ? 256 : FOLD + 1); any = (any + 1) | FOLD) {
          const key = hash(three.reduceRight((word, byte) => (word << 8) | (byte === ANY ? any : byte), 0));
          this.#table[key] = this.#candidates.push({ hint, offset, next: this.#candidates[this.#table[key] ?? 0] }) - 1;
        }
      }
    }
  }

  /** An offset inside the next hint from `from` on, or -1. */
  next(bytes: Buffer, from: number): number {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const last = bytes.length - 4;
    for (let at = from; (at = skipUnlikely(this.#table, view, at, last)) <= last; at += STEP) {
      if (confirm(bytes, at, this.#candidates[this.#table[hash(view.getInt32(at, true))] ?? 0])) return at + 1;
    }
    return -1;
  }
}

/** The hot loop. It stands alone and names no constant, since a bundler turns constants into variables. */
function skipUnlikely(table: Uint16Array, view: DataView, from: number, last: number): number {
  let at = from;
  while (at <= last && table[hash(view.getInt32(at, true))] === 0) at += 3;
  return at;
}

function confirm(bytes: Buffer, at: number, first: Candidate | undefined): boolean {
  for (let candidate = first; candidate; candidate = candidate.next) {
    const { hint, offset } = candidate;
    let index = 0;
    // Past either end there is a newline, as the bytes are whole lines.
    while (index < LENGTH && (hint[index] === ANY || hint[index] === ((bytes[at - offset + index] ?? 0x0a) | FOLD)))
      index++;
    if (index === LENGTH) return true;
  }
  return false;
}
