// Finds the lines of a long log that report errors, for the reply that shows only its head and its tail.
import { type ByteRange, NEWLINE } from "./bytes";
import { clean } from "./clean";
import { PIECE, type StreamText } from "./stream-text";

/**
 * Every error-like line has one of these, so only such lines are ranked. It is matched against lower-cased Latin-1,
 * which has one character for each byte. The last three are the UTF-8 bytes of ✕ ✖ ✗ ✘, ● and ❌.
 */
const KEYWORD =
  /error|fail|fatal|panic|abort|denied|err!|exception|traceback|assert|refused|cannot|critical|not ok|not found|no such|timed out|undefined ref|segmentation|(?:^|\n)e {3}|\xe2\x9c[\x95-\x98]|\xe2\x97\x8f|\xe2\x9d\x8c/g;

const PASSED =
  /^\W{0,8}(?:ok|PASS(?:ED)?|OK|RUN|SKIP(?:PED)?)\b|^\s*[✓✔√]|(?:\.\.\. ?|\s)(?:ok|PASSED|SKIPPED|XFAIL)(?:\s+\[ *\d+%\])?\s*$|^\s*# Subtest/;
const NO_ERRORS =
  /\b(?:0|no|zero|without) (?:\w+ )?(?:errors?|fail\w*)|\b(?:errors?|fail\w*)"?(?:[:=] ?| )(?:0|null|none|false|nil)(?![\w.])/gi;
const CERTAIN =
  /(?:^|[\s:[(])(?:[Ee]rror|[Ff]atal|panic)(?:\[\w+\]| [A-Z]+\d+)?(?::(?!:)|\])|(?<![\w/.-])(?:ERROR|FAIL(?:ED|URE)?|FATAL|CRITICAL|ERR!)(?![\w/-])|\w(?:Error|Exception)(?: \[\w+\])?(?::(?!:)|$)|^\s*(?:not ok\b|[✗✘✕✖●❌]|E {3}|Traceback |Exception in )|panicked at|Segmentation fault|undefined reference|command not found|\d:\d+ +error |Assertion .*failed|\*\*\* .*Error/;
const LIKELY =
  /(?<![\w/.=-])(?:errors?|fail(?:s|ed|ures?|ing)?|fatal|exception|panic|aborted|cannot|denied|refused|not found|no such file|timed out)(?![\w/-]|\.\w)/i;

/** How much of a long line is ranked and shown, on each side of the keyword. */
const REACH = 300;
const MAX_RANKED = 200_000;
const MAX_KEPT = 200;

/** 2 for a line in the form of an error report, 1 for one that speaks of failure, 0 for any other. */
export function rankLine(line: string): 0 | 1 | 2 {
  if (PASSED.test(line)) return 0;
  const text = line.replace(NO_ERRORS, "");
  if (CERTAIN.test(text)) return 2;
  return LIKELY.test(text) ? 1 : 0;
}

/**
 * Error-like lines, without their newlines, those most surely errors first. Lines that differ only in their numbers come after
 * all others of their rank, so that a noisy one cannot crowd out the one that matters.
 */
export function findErrors({ raw }: StreamText, ranges: ByteRange[]): { lines: ByteRange[]; complete: boolean } {
  const [certain, likely, repeated]: [ByteRange[], ByteRange[], ByteRange[]] = [[], [], []];
  const kinds = new Map<string, number>();
  let ranked = 0;
  const done = (): boolean => ranked >= MAX_RANKED || certain.length >= MAX_KEPT;
  for (const range of ranges) {
    for (let at = range.start; at < range.end && !done();) {
      let bytes = raw.scan(at, Math.min(range.end, at + PIECE));
      if (at + bytes.length < range.end) bytes = bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1 || bytes.length);
      for (const [start, end] of linesWithKeyword(bytes)) {
        ranked++;
        const line = clean(bytes.toString("utf8", start, end));
        const rank = rankLine(line);
        if (rank === 0 || (rank === 1 && likely.length >= MAX_KEPT)) continue;
        const kind = line.replace(/\d[\da-f]*/g, "0");
        const seen = kinds.get(kind) ?? 0;
        kinds.set(kind, seen + 1);
        const found = { start: at + start, end: at + end };
        if (seen === 0) (rank === 2 ? certain : likely).push(found);
        else if (rank === 2 && seen < 20) repeated.push(found);
      }
      at += bytes.length;
    }
  }
  const lines = [...certain, ...likely.slice(0, 5), ...repeated, ...likely.slice(5, 20)];
  return { lines: lines.slice(0, MAX_KEPT), complete: !done() };
}

function* linesWithKeyword(bytes: Buffer): Generator<[start: number, end: number]> {
  const text = bytes.toString("latin1").toLowerCase();
  const keywords = new RegExp(KEYWORD);
  while (keywords.test(text)) {
    const inKeyword = keywords.lastIndex - 1;
    const lineEnd = bytes.indexOf(NEWLINE, inKeyword);
    const end = Math.min(lineEnd < 0 ? bytes.length : lineEnd, inKeyword + REACH);
    yield [Math.max(bytes.lastIndexOf(NEWLINE, inKeyword) + 1, inKeyword - REACH), end];
    keywords.lastIndex = end;
  }
}
