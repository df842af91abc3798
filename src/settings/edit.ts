// Changes to the text of a settings file that keep its comments. VS Code's own `update` drops those among the rules.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { applyEdits, findNodeAtLocation, parseTree, type Edit, type JSONPath, type Node } from "jsonc-parser";
import { replaceFile } from "../files/whole-files";
import { normalizeChoice, readSettingsBytes, readSettingsFile } from "./read";

const BOM = "\uFEFF";
/** The comments that begin on the line of an opening bracket, before any entry. */
const COMMENTS_AFTER_BRACKET = /^(?:[ \t]*(?:\/\/[^\r\n]*|\/\*[^]*?\*\/))*/;

/** The place in the JSON where a setting is written, or where it should be added. */
function locate(root: Node | undefined, [setting, ...rest]: JSONPath, inWorkspaceFile: boolean): JSONPath {
  const top = inWorkspaceFile ? ["settings"] : [];
  const at = (...path: JSONPath): Node | undefined => root && findNodeAtLocation(root, [...top, ...path]);
  const flat = `bashMcp.${setting}`;
  // A file in the nested form stays in it: VS Code lets `"bashMcp": { … }` replace the flat keys before it.
  const nested = !at(flat) && at("bashMcp")?.type === "object";
  return [...top, ...(nested ? ["bashMcp", String(setting)] : [flat]), ...rest];
}

/**
 * The text with one value set. `path` is a setting's short name, perhaps followed by a key in it, or by 0 to put an
 * item first in its list. An item that the list already holds is not added again.
 */
export function withSetting(whole: string, path: JSONPath, value: unknown, inWorkspaceFile: boolean): string {
  const bom = whole.startsWith(BOM) ? BOM : "";
  let text = whole.slice(bom.length);
  const broken = readSettingsFile(text, { origin: "workspace", patternProblem: () => undefined }).problems.find(
    ({ syntax }) => syntax,
  );
  if (broken) throw new Error(`line ${broken.line} is ${broken.text}`);

  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  if (!parseTree(text)) text += `${/[^\n]$/.test(text) ? eol : ""}{}${eol}`;
  const root = parseTree(text)!;
  const location = locate(root, path, inWorkspaceFile);
  const holder = path.length > 1 ? findNodeAtLocation(root, location.slice(0, -1)) : undefined;
  const isItem = path[1] === 0;
  if (holder && holder.type !== (isItem ? "array" : "object")) {
    throw new Error(`bashMcp.${path[0]} is not ${isItem ? "a list in [ ]" : "an object in { }"}`);
  }
  // Another program may have added it since the settings were last read.
  if (path[0] === "rules" && holder && normalizeChoice(findNodeAtLocation(holder, path.slice(1))?.value) === "deny") {
    throw new Error(`a rule there denies ${JSON.stringify(path[1])}`);
  }
  if (isItem && holder?.children?.some((item) => item.value === value)) return whole;

  const old = isItem ? undefined : findNodeAtLocation(root, location);
  const edit = old
    ? { offset: old.offset, length: old.length, content: JSON.stringify(value) }
    : insertion(text, root, location, value, eol);
  return bom + applyEdits(text, [edit]);
}

/**
 * Adds `value` at `location`, with the objects and the list that are missing on the way. The new entry comes first, since
 * a last one would take over the comment at the end of the line before it. The library's `modify` cannot be used: it puts
 * the entry between the bracket and the bracket's comment, and lays out the neighbouring lines anew.
 */
function insertion(text: string, root: Node, location: JSONPath, value: unknown, eol: string): Edit {
  const [path, key = ""] = [location.slice(0, -1), location.at(-1)];
  const parent = findNodeAtLocation(root, path);
  if (!parent) return insertion(text, root, path, key === 0 ? [value] : { [key]: value }, eol);
  if (parent.type !== (key === 0 ? "array" : "object")) {
    throw new Error(`${path.join(".") || "its text"} is not an object in { }`);
  }

  const first = parent.children?.[0];
  const afterBracket = parent.offset + 1;
  const gap = text.slice(afterBracket, first?.offset ?? parent.offset + parent.length - 1);
  const comments = COMMENTS_AFTER_BRACKET.exec(gap)?.[0] ?? "";
  const rest = gap.slice(comments.length);
  const name = key === 0 ? "" : `${JSON.stringify(key)}: `;
  const offset = afterBracket + comments.length;
  const hasLineBreak = /[\r\n]/.test(rest);
  if (first && !comments && !hasLineBreak) {
    return { offset: first.offset, length: 0, content: `${name}${JSON.stringify(value)}, ` };
  }

  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = indentAt(text, parent.offset);
  const newLine = eol + (first && hasLineBreak ? indentAt(text, first.offset) : outer + step);
  const entry = newLine + name + JSON.stringify(value, null, step).replaceAll("\n", newLine) + (first ? "," : "");
  if (hasLineBreak) return { offset: offset + rest.search(/[\r\n]/), length: 0, content: entry };
  return { offset, length: rest.length, content: entry + (first ? newLine : eol + outer) };
}

/** The blanks that start the line which holds `offset`. */
function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

/** The offset of the rule with this pattern, or else of the rules as a whole. `undefined` if the text has no rules. */
export function offsetOfRules(text: string, inWorkspaceFile: boolean, pattern?: string): number | undefined {
  const root = parseTree(text);
  const rules = root && findNodeAtLocation(root, locate(root, ["rules"], inWorkspaceFile));
  const rule = rules && pattern !== undefined ? findNodeAtLocation(rules, [pattern]) : undefined;
  return (rule ?? rules)?.parent?.offset;
}

/** Keeps a byte order mark. Throws on another encoding than UTF-8, since that file would be written back damaged. */
export function decodeForEditing(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
}

/** Replaces a file's text by what `change` makes of it. A file that is not there starts empty. */
export function editFile(file: string, change: (text: string) => string): void {
  if (existsSync(file)) {
    // Root passes the check of access whatever the mode is.
    if (!(statSync(file).mode & 0o222)) throw new Error("it is read-only");
    accessSync(file, constants.W_OK);
  }
  replaceFile(file, change(decodeForEditing(readSettingsBytes(file))));
}
