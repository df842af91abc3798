// Reads the `bashMcp.*` settings out of a settings.json or a .code-workspace, as people save them.
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { Values } from "./settings";
import { Verdict } from "./verdict";

export interface Problem {
  text: string;
  line?: number;
  /** Whether a rule that refuses may have been lost to it. */
  hidesRules: boolean;
  /** Whether it is in the JSON itself, and not in a value. */
  syntax?: boolean;
}

export interface Reading {
  /** All that could be understood. */
  values: Partial<Values>;
  problems: Problem[];
}

/** Says why a rule's pattern cannot be understood. The policy knows, and is not ours to import. */
type PatternCheck = (pattern: string) => string | undefined;

const PREFIX = "bashMcp.";
const isSetting = (name: string): name is keyof Values => Object.hasOwn(Values.shape, name);
const AnyObject = z.record(z.string(), z.unknown());

/** Checks one setting into `reading`. `lineOf` finds the setting, or a rule in it. */
export function readSetting(
  reading: Reading,
  [name, value]: [string, unknown],
  checkPattern: PatternCheck,
  lineOf: (pattern?: string) => number | undefined = () => undefined,
): void {
  const complain = (text: string, pattern?: string): void => {
    // An object under a misspelt name may well be the rules.
    const hidesRules = isSetting(name) ? name === "rules" || name === "unlisted" : typeof value === "object";
    reading.problems.push({ text, line: lineOf(pattern), hidesRules });
  };
  if (!isSetting(name)) return complain(`${PREFIX}${name} is not a setting`);

  const rules = name === "rules" && AnyObject.safeParse(value).data;
  if (rules) {
    // One by one, so that a mistake in one rule does not take a `deny` beside it along.
    for (const [pattern, written] of Object.entries(rules)) {
      const verdict = Verdict.safeParse(written).data;
      const fault = verdict ? checkPattern(pattern) : `${JSON.stringify(written)} is not "allow", "ask" or "deny"`;
      if (fault) complain(`the rule ${JSON.stringify(pattern)}: ${fault}`, pattern);
      else if (verdict) (reading.values.rules ??= {})[pattern] = verdict;
    }
    return;
  }
  const parsed = Values.shape[name].safeParse(value);
  if (parsed.success) Object.assign(reading.values, { [name]: parsed.data });
  else complain(`${PREFIX}${name} cannot be ${JSON.stringify(value).slice(0, 60)}: ${parsed.error.issues[0]?.message}`);
}

function entries(node: Node | undefined): [string, Node][] {
  if (node?.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[String(key.value), value] as [string, Node]] : [],
  );
}

/** VS Code takes `"bashMcp": { "rules": … }` too, and a workspace file keeps its settings under `settings`. */
function ours(node: Node | undefined): [string, Node][] {
  return entries(node).flatMap(([key, value]): [string, Node][] => {
    if (key === "settings") return ours(value);
    if (key === "bashMcp") return entries(value);
    return key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), value]] : [];
  });
}

export function readSettingsFile(text: string, checkPattern: PatternCheck): Reading {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const reading: Reading = { values: {}, problems: [] };
  const complain = (offset: number, text: string, syntax = false): void =>
    void reading.problems.push({ text, line: lineAt(offset), hidesRules: true, syntax });

  if (errors[0]) {
    const words = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    complain(errors[0].offset, `not valid JSON (${words.toLowerCase()})`, true);
  } else if (root && root.type !== "object") {
    complain(root.offset, "the settings are not an object in { }", true);
  }

  // JSON keeps the last of two equal keys, which would drop rules without a word.
  const refuseRepeats = (list: [string, Node][], prefix = ""): void => {
    const seen = new Map<string, string>();
    for (const [key, node] of list) {
      const value = JSON.stringify(getNodeValue(node));
      if ((seen.get(key) ?? value) !== value) complain(node.offset, `"${prefix}${key}" is given twice; keep one`);
      seen.set(key, value);
    }
  };
  const settings = ours(root);
  refuseRepeats(settings, PREFIX);
  for (const [name, node] of settings) {
    if (name === "rules") refuseRepeats(entries(node));
    const lineOf = (pattern?: string): number =>
      lineAt((entries(node).find(([key]) => key === pattern)?.[1] ?? node).offset);
    readSetting(reading, [name, getNodeValue(node)], checkPattern, lineOf);
  }
  return reading;
}

export function describeProblem(file: string, { line, text }: Problem): string {
  return `${file}${line ? `, line ${line}` : ""}: ${text}`;
}
