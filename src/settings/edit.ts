// Changes to the text of a settings file that keep its comments. VS Code's own `update` drops those among the rules.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath, type Node } from "jsonc-parser";
import { replaceFile } from "../files/whole-files";
import { normalizeChoice, readSettingsBytes, readSettingsFile } from "./read";

const BOM = "\uFEFF";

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
  const root = parseTree(text);
  const location = locate(root, path, inWorkspaceFile);
  const holder = root && path.length > 1 ? findNodeAtLocation(root, location.slice(0, -1)) : undefined;
  const isItem = path[1] === 0;
  if (holder && holder.type !== (isItem ? "array" : "object")) {
    throw new Error(`bashMcp.${path[0]} is not ${isItem ? "a list in [ ]" : "an object in { }"}`);
  }
  // Another program may have added it since the settings were last read.
  if (path[0] === "rules" && holder && normalizeChoice(findNodeAtLocation(holder, path.slice(1))?.value) === "deny") {
    throw new Error(`a rule there denies ${JSON.stringify(path[1])}`);
  }
  if (isItem && holder?.children?.some((item) => item.value === value)) return whole;

  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const edits = modify(text, location, value, {
    formattingOptions: { eol, insertSpaces: indent[0] === " ", tabSize: indent.length },
    isArrayInsertion: true,
    // A key that is added last would take over the comment at the end of the line before it.
    getInsertionIndex: () => 0,
  });
  return bom + applyEdits(text, edits);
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
