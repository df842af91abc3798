// Two versions of a file as text for a diff, with a note on the differences that a diff would not show.
import { BINARY_TEST_BYTES, MAX_TEXT_BYTES } from "../disk";
import { toText } from "../paths";
import type { PathState } from "../store/record";
import type { Store } from "../store/store";

/** `content` is absent for anything but a file of at most 5 MiB. */
export interface Version {
  state: PathState;
  size: number;
  content?: Buffer;
}

interface ComparedVersions {
  beforeText: string;
  afterText: string;
  note?: string;
}

/** Undefined if the copy is missing or damaged. */
export function storedVersion(store: Store, state: PathState): Version | undefined {
  if (state.type === "leftOut") return { state: { ...state, type: "file", hash: "" }, size: state.size };
  if (state.type !== "file") return { state, size: 0 };
  const size = store.sizeOf(state);
  if (size > MAX_TEXT_BYTES) return { state, size };
  const content = store.get(state);
  return content && { state, size, content };
}

const hasNoText = ({ state, content }: Version): boolean =>
  state.type === "file" && (!content || content.subarray(0, BINARY_TEST_BYTES).includes(0));

const textOf = (version: Version): string =>
  version.state.type === "link" ? toText(version.state.target) : (version.content?.toString() ?? "");

/** Such as "a binary file of 1,024 bytes". */
function describe(version: Version): string {
  const { state, size, content } = version;
  if (state.type !== "file") return state.type === "absent" ? "nothing" : `a ${state.type}`;
  if (size === 0) return "an empty file";
  const kind = !content ? "large" : hasNoText(version) ? "binary" : "text";
  return `a ${kind} file of ${size.toLocaleString("en")} ${size === 1 ? "byte" : "bytes"}`;
}

function lineEndings(text: string): string {
  const kinds = { CRLF: /\r\n/, LF: /(?<!\r)\n/, CR: /\r(?!\n)/ };
  return Object.entries(kinds)
    .flatMap(([name, pattern]) => (pattern.test(text) ? name : []))
    .join(" and ");
}

export const withoutBom = (text: string): string => text.replace(/^\ufeff/, "");
const linesOf = (text: string): string[] => withoutBom(text).split(/\r\n|\r|\n/);

/** By default, VS Code's diff ignores spaces at the start and the end of a line. */
const visibleText = (text: string): string =>
  linesOf(text)
    .map((line) => line.trim())
    .join("\n");

function textNotes(before: string, after: string, looksAlike: boolean): string[] {
  const [was, now] = [lineEndings(before), lineEndings(after)];
  const notes = was && now && was !== now ? [`line endings changed from ${was} to ${now}`] : [];
  const [hadBom, hasBom] = [before, after].map((text) => text !== withoutBom(text));
  if (hadBom !== hasBom) notes.push(`a byte order mark was ${hasBom ? "added" : "removed"}`);
  if (!looksAlike) return notes;
  if (linesOf(before).join("\n") !== linesOf(after).join("\n"))
    notes.push("spaces at the start or end of lines changed");
  else if (before === after) notes.push("bytes that are not UTF-8 text changed");
  return notes.length > 0 ? notes : ["the endings of some lines changed"];
}

export function compareVersions(before: Version, after: Version): ComparedVersions {
  const [was, now] = [before.state, after.state];
  const isBinary = hasNoText(before) || hasNoText(after);
  const [beforeText, afterText] = isBinary ? ["", ""] : [textOf(before), textOf(after)];
  const looksAlike = visibleText(beforeText) === visibleText(afterText);

  const notes: string[] = [];
  if (was.type === "absent" || now.type === "absent") {
    const [version, verb] = was.type === "absent" ? [after, "added"] : [before, "removed"];
    if (looksAlike || version.state.type === "link") notes.push(`${describe(version)} was ${verb}`);
  } else if (was.type === "link" && now.type === "link") {
    notes.push("the link's target changed");
  } else if (was.type !== now.type || (was.type === "file" && now.type === "file" && was.hash !== now.hash)) {
    const [from, to] = [describe(before), describe(after)];
    if (was.type === now.type && !isBinary) notes.push(...textNotes(beforeText, afterText, looksAlike));
    else notes.push(from === to ? `the content of ${from} changed` : `${from} became ${to}`);
  }
  if ("mode" in was && "mode" in now && was.type === now.type && was.mode !== now.mode) {
    notes.push(`mode changed from ${was.mode.toString(8)} to ${now.mode.toString(8)}`);
  }
  return { beforeText, afterText, ...(notes.length > 0 && { note: notes.join("; ") }) };
}
