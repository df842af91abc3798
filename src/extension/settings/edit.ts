// Changes to the text of a settings file that keep its comments, which VS Code's own `update` drops among the rules.
import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath } from "jsonc-parser";
import { readSettingsFile } from "../../protocol/settings-file";

const BOM = "\uFEFF";

/** Where the setting is written, in either of the forms that VS Code reads, or would be. */
function locate(text: string, [setting, ...rest]: JSONPath, inWorkspaceFile: boolean): JSONPath {
  const top = inWorkspaceFile ? ["settings"] : [];
  const nested = [...top, "bashMcp", String(setting)];
  const root = parseTree(text);
  return [...(root && findNodeAtLocation(root, nested) ? nested : [...top, `bashMcp.${setting}`]), ...rest];
}

/** `path` is a setting's short name, then a key in it, or 0 to put an item first in its list. */
export function withSetting(whole: string, path: JSONPath, value: unknown, inWorkspaceFile: boolean): string {
  const bom = whole.startsWith(BOM) ? BOM : "";
  let text = whole.slice(bom.length);
  const broken = readSettingsFile(text, () => undefined).problems.find(({ syntax }) => syntax);
  if (broken) throw new Error(`line ${broken.line} is ${broken.text}`);

  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  if (!parseTree(text)) text += `${/[^\n]$/.test(text) ? eol : ""}{}${eol}`;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const edits = modify(text, locate(text, path, inWorkspaceFile), value, {
    formattingOptions: { eol, insertSpaces: indent[0] === " ", tabSize: indent.length },
    isArrayInsertion: true,
    // Put last, it would take over the comment at the end of the line before it.
    getInsertionIndex: () => 0,
  });
  return bom + applyEdits(text, edits);
}

/** The offset of what `path` names, or of the nearest thing that holds it. */
export function offsetOf(text: string, path: JSONPath, inWorkspaceFile: boolean): number {
  const root = parseTree(text);
  const full = locate(text, path, inWorkspaceFile);
  const node = root && (findNodeAtLocation(root, full) ?? findNodeAtLocation(root, full.slice(0, -1)));
  return (node?.parent ?? node)?.offset ?? 0;
}
