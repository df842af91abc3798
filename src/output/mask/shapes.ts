// Secrets that need no name: tokens in a well-known format, private keys, and credentials in URLs, headers and
// connection strings.
import { couldBeSecret, isExample, isExpansion, isExpression } from "./names-and-values";
import type { Span } from "./text";

/** A kind of token: its fixed start, and the rest. Repeats are bounded, so that no text takes more than linear time. */
const SHAPES: readonly (readonly [label: string, start: string, rest: string])[] = [
  ["GitHub token", "gh[pousr]_", "[A-Za-z0-9]{30,255}"],
  ["GitHub token", "github_pat_", "\\w{30,255}"],
  ["GitLab token", "gl(?:pat|rt|dt|ptt)-", "[\\w-]{20,255}"],
  ["npm token", "npm_", "[A-Za-z0-9]{36,255}"],
  ["PyPI token", "pypi-Ag", "[\\w-]{40,1024}"],
  ["Hugging Face token", "hf_", "[A-Za-z0-9]{34,255}"],
  ["Slack token", "x(?:ox[abeprs]|app)-", "\\d[A-Za-z0-9-]{9,255}"],
  ["Slack webhook", "hooks\\.slack\\.com/services/", "T\\w{6,16}/B\\w{6,16}/\\w{16,64}"],
  ["Stripe key", "[sr]k_(?:live|test)_", "[A-Za-z0-9]{16,255}"],
  ["Stripe key", "whsec_", "[A-Za-z0-9]{24,255}"],
  ["API key", "sk-(?:ant|proj|svcacct|admin|or)-", "[\\w-]{20,255}"],
  ["API key", "sk-(?<![\\w-]sk-)", "[A-Za-z0-9]{32,255}"],
  ["AWS key", "A[KS]IA(?<![A-Z0-9+/]A[KS]IA)", "[A-Z0-9]{16}(?![A-Z0-9])"],
  ["Google key", "AIza(?<![A-Z0-9+/]AIza)", "[\\w-]{35}"],
  ["Google token", "ya29\\.", "[\\w-]{30,2048}"],
  ["Google secret", "GOCSPX-", "[\\w-]{20,64}"],
  ["SendGrid key", "SG\\.", "[\\w-]{20,24}\\.[\\w-]{39,50}"],
  ["DigitalOcean token", "do[por]_v1_", "[a-f0-9]{64}"],
  ["Docker token", "dckr_pat_", "[\\w-]{20,64}"],
  ["Shopify token", "shp(?:at|ss|ca|pa)_", "[a-f0-9]{32}"],
  ["Vault token", "hvs\\.", "[\\w-]{24,255}"],
  ["age key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"],
  ["JWT", "eyJ(?<![\\w-]eyJ)", "[\\w-]{8,4096}\\.eyJ[\\w-]{4,8192}\\.[\\w-]{8,2048}"],
];

const TOKEN = new RegExp(SHAPES.map(([, start, rest]) => `${start}${rest}`).join("|"), "g");
const KINDS = SHAPES.map(([label, start, rest]) => ({ label, whole: new RegExp(`^${start}${rest}`) }));
const TOKEN_START = new RegExp(`(?:${SHAPES.map(([, start]) => start).join("|")})[\\w./-]*$`);

/**
 * Secrets that are known by what stands before them. The expression is tried only on text that holds `hint`. Its one
 * group is the secret, and ends the match.
 */
type PrefixedSecret = readonly [label: string, hint: string, secret: RegExp];

const CREDENTIALS: PrefixedSecret[] = [
  ["password", "://", /:\/\/[^\s:/"'`]{0,256}:(?!\d+[?#,;)])([^\s/"`]{1,512})(?=@[\w[${-])/g],
  ["password", "@tcp(", /\w:([^\s:"'`]{1,512})(?=@tcp\()/g],
  ["token", "@", /https:\/\/((?=[a-z]{0,32}\d)\w{20,255})(?=@\w)/gi],
  [
    "token",
    "uthorization",
    /uthorization["']?: ["']?(?:[Bb]earer|Basic|[Tt]oken) ((?=[\w.+/=~-]{0,64}[\d=])[\w.+/=~-]{12,8192})/g,
  ],
  ["npm token", ":_", /:_(?:authToken|auth|password)="?([\w.+/=-]{8,4096})/g],
  ["AWS key", "aws_se", /aws_se(?:cret_access_key|ssion_token) ?= ?([A-Za-z0-9+/=]{40,4096})/g],
];
/** In the connection strings of ADO.NET, ODBC, Redis and JDBC, and in `.netrc`. */
const CONNECTION_PASSWORDS: PrefixedSecret[] = [
  ["password", ";", /(?:; ?(?:Password|Pwd)|;(?:password|pwd|PASSWORD|PWD))=([^\s;"']{1,512})(?=[;"']|$)/gm],
  ["password", ";", /; ?(?:Password|Pwd|PWD)=(?:\\?"|'|\{)(?![\s+])([^\n"'{}\\]{4,512})(?=\\?"|'|\})/g],
  ["password", ";", /; ?(?:Password|Pwd) = ((?=[^\s;]{0,64}\d)[^\s;"'()]{6,512})(?=[;"']|$)/gm],
  ["password", "assword=", /(?<=^|["'=])Password=([^\s;"']{1,512})(?=; ?[A-Z][\w ]{1,32}=)/gm],
  ["password", ";", /; ?(?:Password|Pwd|PWD)=([^\s;"'+{$][^\n;"']{0,512})(?=; ?[A-Z][\w ]{1,32}=)/g],
  ["password", ",password=", /:\d{2,5},(?:\w{1,32}=\w{1,64},){0,8}password=([^\s,"']{1,512})/g],
  ["password", "password=", /\w[?&]password=([^\s&"'`]{1,512})/g],
  ["password", "login ", /\blogin \S{1,256}\s{1,16}password (?=\S{0,64}\d)(\S{6,512})$/gm],
];
const URL_PASSWORD_START = /(?<=:\/\/[^\s:/"'`]{0,256}:)(?!\d{0,5}$)[^\s/@"`]+$/;

export function findShapes(text: string): Span[] {
  const spans: Span[] = [];
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [token] = match;
    const label = KINDS.find(({ whole }) => whole.test(token))?.label ?? "token";
    spans.push({ start: match.index, end: TOKEN.lastIndex, label });
  }
  return spans.concat(findPrefixed(text, CREDENTIALS));
}

export function findConnectionPasswords(text: string): Span[] {
  return findPrefixed(text, CONNECTION_PASSWORDS);
}

function findPrefixed(text: string, kinds: PrefixedSecret[]): Span[] {
  const spans: Span[] = [];
  for (const [label, hint, expression] of kinds) {
    if (!text.includes(hint)) continue;
    for (const { 0: whole, 1: secret = "", index } of text.matchAll(expression)) {
      const end = index + whole.length;
      if (!couldBeSecret(secret) || isExample(secret) || isExpansion(secret) || isExpression(secret)) continue;
      spans.push({ start: end - secret.length, end, label });
    }
  }
  return spans;
}

/** How many characters at the end of `text` may be the start of such a secret. */
export function unfinishedShape(text: string): number {
  const end = text.slice(-2048);
  const word = end.slice(Math.max(end.lastIndexOf(" "), end.lastIndexOf("\n")) + 1);
  const afterHeader = /uthorization["']?: ["']?\w+ $/.test(end.slice(0, end.length - word.length)) ? word.length : 0;
  const lengths = [TOKEN_START, URL_PASSWORD_START].map((start) => start.exec(word)?.[0].length ?? 0);
  return Math.max(afterHeader, ...lengths);
}

const BEGIN_OR_END = /-----(BEGIN|END) [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----/g;
/** Line ends as a file has them, and as a JSON string has them. */
const LINE_END = /\n|(?:\\r)?\\n/g;
const HEADER = /(?:Proc-Type|DEK-Info|Version|Comment): /;
const BASE64 = /[A-Za-z0-9+/=]/;
const FULL_LINE = 32;

type Offsets = [start: number, end: number];

/**
 * The bodies of private keys. Either the BEGIN or the END line is enough, since `head` and `tail` show just one. Only lines that look
 * like a body count, so a program that mentions those lines stays whole.
 */
export function findPrivateKeys(text: string): Span[] {
  if (!text.includes("PRIVATE KEY")) return [];
  const markers = [...text.matchAll(BEGIN_OR_END)].map((match) => ({
    begins: match[1] === "BEGIN",
    start: match.index,
    end: match.index + match[0].length,
  }));
  const bodies = markers.flatMap(({ begins, start, end }, index) => {
    const [previous, next] = [markers[index - 1], markers[index + 1]];
    if (begins) return bodyAfter(text, linesOf(text, end, next?.start ?? text.length), next?.begins === false);
    return bodyBefore(text, linesOf(text, previous?.end ?? 0, start));
  });
  return bodies.map(([start, end]) => ({ start, end, label: "private key" }));
}

function linesOf(text: string, start: number, end: number): Offsets[] {
  const lines: Offsets[] = [];
  let from = start;
  for (const match of text.slice(start, end).matchAll(LINE_END)) {
    lines.push([from, start + match.index]);
    from = start + match.index + match[0].length;
  }
  lines.push([from, end]);
  return lines;
}

function bodyAfter(text: string, lines: Offsets[], closed: boolean): Offsets[] {
  const body: Offsets[] = [];
  for (const [index, range] of lines.entries()) {
    const line = text.slice(...range);
    const run = lastRun(text, range);
    const length = run[1] - run[0];
    // `echo $KEY` puts all of a key on one line, with spaces.
    const joined = index === 0 && /^[A-Za-z0-9+/= ]*$/.test(line) && line.length >= FULL_LINE;
    const bare = length > 0 && index > 0 && length === line.trim().length;
    const unfinished = length > 0 && index > 0 && range[1] === text.length && !line.trim().includes(" ");
    if (closed && index > 0 && index === lines.length - 1 && !bare) break;
    if (joined) body.push(range);
    else if (length >= FULL_LINE || bare || unfinished) body.push(run);
    else if (index > 0 && length > 0 && !HEADER.test(line)) break;
  }
  return body;
}

/** A body's last line may be short, and in a PGP key a short checksum follows it. */
function bodyBefore(text: string, lines: Offsets[]): Offsets[] {
  const runs = lines.slice(0, -1).map((line) => lastRun(text, line));
  const isFull = ([start, end]: Offsets): boolean => end - start >= FULL_LINE;
  const lastFull = runs.findLastIndex(isFull);
  if (lastFull < Math.max(0, runs.length - 3)) return [];
  const first = runs.findLastIndex((run, index) => index < lastFull && !isFull(run)) + 1;
  return runs.slice(first).filter(([start, end]) => end > start);
}

/** The base64 that ends a line, past the quotes of source code. What grep or a diff put before it is left out. */
function lastRun(text: string, [from, to]: Offsets): Offsets {
  let end = to;
  while (end > from && /[\s"',;\\]/.test(text[end - 1] ?? "")) end--;
  let start = end;
  while (start > from && BASE64.test(text[start - 1] ?? "")) start--;
  return [start, end];
}
