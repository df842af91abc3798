// Finds the web addresses on this machine in a command's output.

/** What stands for a part of an address: a masked secret, or the end of a line that was too long. */
const GAP = /\[masked: [^\][\n]*\]|…$/mu;
/** The host and port must end there, or `localhost.example.com` and `localhost:1@example.com` would count. */
const ORIGIN = /(https?:\/\/)(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(:\d{1,5})?(?![\w@-]|[.:]\w)/;
/** Any letter, and what ASCII has but for blanks and the characters that are put around addresses. */
const CHARACTER = /(?![<>"`\\])[!-~\p{L}\p{M}\p{N}]/u;
const ADDRESS = new RegExp(`${ORIGIN.source}([/?#](?:${GAP.source}|${CHARACTER.source}){0,8192})?`, "gmu");
const UP_TO_NEXT_IN_LIST = /^[^?#]*?(?=[,;|]https?:\/\/)/;
const OPENING: Partial<Record<string, string>> = { ")": "(", "]": "[", "}": "{" };
const PUNCTUATION = ".,;:!?'*";

/** Each as it was printed, but that an address for all interfaces becomes `localhost`. */
export function addressesIn(text: string): string[] {
  const addresses: string[] = [];
  const search = new RegExp(ADDRESS);
  for (let match = search.exec(text); match; match = search.exec(text)) {
    const [, scheme = "", host = "", port = "", following = ""] = match;
    const rest = withoutSurroundings(following, text[match.index - 1] === "'");
    search.lastIndex -= following.length - rest.length;
    addresses.push(scheme + (host === "0.0.0.0" || host === "[::]" ? "localhost" : host) + port + rest);
  }
  return addresses.filter((address) => URL.canParse(address));
}

/** An address ends at a bracket or a quote that was opened before it, and before the punctuation of its sentence. */
function withoutSurroundings(following: string, isQuoted: boolean): string {
  const rest = UP_TO_NEXT_IN_LIST.exec(following)?.[0] ?? following;
  const open: string[] = [];
  let end = 0;
  for (; end < rest.length; end++) {
    const character = rest.charAt(end);
    const opening = OPENING[character];
    if ((opening && open.at(-1) !== opening) || (isQuoted && character === "'")) break;
    if (opening) open.pop();
    else if ("([{".includes(character)) open.push(character);
  }
  while (end > 0 && PUNCTUATION.includes(rest.charAt(end - 1))) end--;
  return rest.slice(0, end);
}

export function hasGaps(address: string): boolean {
  return GAP.test(address);
}

/** Whether `shown` could be what is left of `whole` once it is masked, or cut at its end. */
export function couldBe(shown: string, whole: string): boolean {
  const [start = "", ...parts] = shown.split(GAP);
  let at = whole.startsWith(start) ? start.length : -1;
  for (const part of parts) {
    if (at < 0 || !whole.includes(part, at)) return false;
    at = whole.indexOf(part, at) + part.length;
  }
  return at >= 0;
}
