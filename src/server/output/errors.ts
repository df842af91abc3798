import { BLOCK } from "./block-file";
import { clean } from "./clean";
import { HintFinder } from "./hints";
import { NEWLINE } from "./measure";
import type { Range, Transcript } from "./transcript";

const PASSED =
  /^\W{0,8}(?:ok|PASS(?:ED)?|OK|RUN|SKIP(?:PED)?)\b|^\s*[✓✔√]|(?:\.\.\. ?|\s)(?:ok|PASSED|SKIPPED|XFAIL)(?:\s+\[ *\d+%\])?\s*$|^\s*# Subtest/;
const NONE =
  /\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail\w*)|\b(?:errors?|fail\w*)"?(?:[:=] ?| )(?:0|null|none|false|nil)(?![\w.])/gi;
const CERTAIN =
  /(?:^|[\s:[(])(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| [A-Z]+\d+)?(?::(?!:)|\])|(?<![\w/.-])(?:ERROR|FAIL(?:ED|URE)?|FATAL|CRITICAL|ERR!)(?![\w/-])|\w(?:Error|Exception)(?: \[\w+\])?(?::(?!:)|$)|^\s*(?:not ok\b|[✗✘✕✖●❌]|E {3}|Traceback |Exception in )|panicked at|Segmentation fault|undefined reference|command not found|\d:\d+ +error |Assertion .*failed|\*\*\* .*Error/;
const LIKELY =
  /(?<![\w/.=-])(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|exception|panic|aborted|cannot|denied|refused|not found|no such file|timed out)(?![\w/-]|\.\w)/i;

/** How much of a long line is judged and shown, on each side of the hint. */
const REACH = 300;
const MAX_JUDGED = 200_000;
const MAX_KEPT = 200;

/** 2 for a line in the form of an error report, 1 for one that speaks of failure, 0 for any other. */
export function rankLine(line: string): 0 | 1 | 2 {
  if (PASSED.test(line)) return 0;
  const text = line.replace(NONE, "");
  if (CERTAIN.test(text)) return 2;
  return LIKELY.test(text) ? 1 : 0;
}

/**
 * Error-like lines, without their newlines, the most telling first. Lines that differ only in their numbers come after
 * all others of their rank, so that a noisy one cannot crowd out the one that matters.
 */
export function findErrors({ spool }: Transcript, ranges: Range[]): { lines: Range[]; complete: boolean } {
  const [certain, likely, repeated]: [Range[], Range[], Range[]] = [[], [], []];
  const kinds = new Map<string, number>();
  const hints = new HintFinder();
  let judged = 0;
  const done = (): boolean => judged >= MAX_JUDGED || certain.length >= MAX_KEPT;
  for (const range of ranges) {
    for (let at = range.start; at < range.end && !done();) {
      let bytes = spool.scan(at, Math.min(range.end, at + BLOCK));
      if (at + bytes.length < range.end) bytes = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1 || bytes.length);
      for (const [start, end] of hintedLines(hints, bytes)) {
        judged++;
        const line = clean(bytes.toString("utf8", start, end));
        const rank = rankLine(line);
        if (rank === 0 || (rank === 1 && likely.length >= MAX_KEPT)) continue;
        const kind = line.replace(/\d[\da-f]*/g, "0");
        const seen = kinds.get(kind) ?? 0;
        kinds.set(kind, seen + 1);
        const list = seen === 0 ? (rank === 2 ? certain : likely) : rank === 2 && seen < 20 ? repeated : undefined;
        list?.push({ start: at + start, end: at + end });
      }
      at += bytes.length;
    }
  }
  const lines = [...certain, ...likely.slice(0, 5), ...repeated, ...likely.slice(5, 20)];
  return { lines: lines.slice(0, MAX_KEPT), complete: !done() };
}

function* hintedLines(hints: HintFinder, bytes: Buffer): Generator<[start: number, end: number]> {
  let [lineStart, lineEnd] = [0, -1];
  for (let hint = hints.next(bytes, 0); hint >= 0;) {
    if (hint > lineEnd) {
      lineStart = bytes.lastIndexOf(NEWLINE, hint) + 1;
      lineEnd = bytes.indexOf(NEWLINE, hint);
      if (lineEnd < 0) lineEnd = bytes.length;
    }
    const end = Math.min(lineEnd, hint + REACH);
    yield [Math.max(lineStart, hint - REACH), end];
    hint = hints.next(bytes, end);
  }
}
