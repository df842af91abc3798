// Reads the `bashMcp.*` settings out of a settings.json or a .code-workspace, as people save them.
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { describeMistakenKey, mistakenKeys, SECTION } from "./setting-keys";
import { normalizeChoice, Values } from "./settings";
import { RuleVerdict } from "./verdict";

export interface Problem {
  text: string;
  line?: number;
  /** Whether something that restricts commands, such as a `deny` or a hidden path, may be lost because of it. */
  hidesRules: boolean;
  /** Whether it is in the JSON itself, and not in a value. */
  syntax?: boolean;
}

export interface Reading {
  /** All that could be understood. */
  values: Partial<Values>;
  problems: Problem[];
}

/** Says why a rule's pattern cannot be understood. It is passed in because this folder may not import the policy. */
type PatternCheck = (pattern: string) => string | undefined;

const PREFIX = `${SECTION}.`;
const RESTRICTING_SETTINGS = ["rules", "unlisted", "hidden"];
const isSetting = (name: string): name is keyof Values => Object.hasOwn(Values.shape, name);
const AnyObject = z.record(z.string(), z.unknown());
const shortJson = (value: unknown): string => JSON.stringify(value).slice(0, 60);

/**
 * Checks one setting, and adds its value or its problems to `reading`. Rules, hosts and hidden paths are checked one by
 * one, so that a mistake in one does not lose the others. `lineOf` finds the setting, or an entry by its key or index.
 */
export function readSetting(
  reading: Reading,
  [name, value]: [keyof Values, unknown],
  checkPattern: PatternCheck,
  lineOf: (entry?: string | number) => number | undefined = () => undefined,
): void {
  const addProblem = (text: string, entry?: string | number): void => {
    reading.problems.push({ text, line: lineOf(entry), hidesRules: RESTRICTING_SETTINGS.includes(name) });
  };

  const rules = name === "rules" && AnyObject.safeParse(value).data;
  if (rules) {
    for (const [pattern, written] of Object.entries(rules)) {
      const verdict = RuleVerdict.safeParse(normalizeChoice(written)).data;
      const problem = verdict
        ? checkPattern(pattern)
        : `${shortJson(written)} is not "allow", "outside", "ask" or "deny"`;
      if (problem) addProblem(`the rule ${JSON.stringify(pattern)}: ${problem}`, pattern);
      else if (verdict) (reading.values.rules ??= {})[pattern] = verdict;
    }
  } else if ((name === "hosts" || name === "hidden") && Array.isArray(value)) {
    for (const [index, written] of value.entries()) {
      const { data, error } = Values.shape[name].element.safeParse(written);
      if (error) addProblem(`${PREFIX}${name} cannot hold ${shortJson(written)}: ${error.issues[0]?.message}`, index);
      else (reading.values[name] ??= []).push(data);
    }
  } else {
    const schema = Values.shape[name];
    const { data, error } = schema.safeParse(schema instanceof z.ZodEnum ? normalizeChoice(value) : value);
    if (error) addProblem(`${PREFIX}${name} cannot be ${shortJson(value)}: ${error.issues[0]?.message}`);
    else Object.assign(reading.values, { [name]: data });
  }
}

/** The keys of an object with their values, repeated keys included. */
function entries(node: Node | undefined): [string, Node][] {
  if (node?.type !== "object") return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[String(key.value), value] as [string, Node]] : [],
  );
}

/** A workspace file keeps its settings under `settings`. */
function topLevelEntries(node: Node | undefined): [string, Node][] {
  return entries(node).flatMap((entry) => (entry[0] === "settings" ? topLevelEntries(entry[1]) : [entry]));
}

/** What an entry sets of ours, by the short names. VS Code takes `"bashMcp": { "rules": … }` too. */
function inOurSection([key, value]: [string, Node]): [string, Node][] {
  if (key === SECTION) return entries(value);
  return key.startsWith(PREFIX) ? [[key.slice(PREFIX.length), value]] : [];
}

export function readSettingsFile(text: string, checkPattern: PatternCheck): Reading {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const reading: Reading = { values: {}, problems: [] };
  const addProblem = (offset: number, text: string, syntax = false): void =>
    void reading.problems.push({ text, line: lineAt(offset), hidesRules: true, syntax });

  if (errors[0]) {
    const words = printParseErrorCode(errors[0].error).replace(/\B[A-Z]/g, " $&");
    addProblem(errors[0].offset, `not valid JSON (${words.toLowerCase()})`, true);
  } else if (root && root.type !== "object") {
    addProblem(root.offset, "the settings are not an object in { }", true);
  }

  // JSON keeps the last of two equal keys, which would drop rules silently.
  const reportRepeats = (list: [string, Node][], prefix = ""): void => {
    const seen = new Map<string, string>();
    for (const [key, node] of list) {
      const value = JSON.stringify(getNodeValue(node));
      if ((seen.get(key) ?? value) !== value) addProblem(node.offset, `"${prefix}${key}" is given twice; keep one`);
      seen.set(key, value);
    }
  };
  const topLevel = topLevelEntries(root);
  for (const [key, node] of topLevel) {
    const nested = entries(node);
    for (const mistaken of mistakenKeys(key, node.type === "object" ? nested.map(([name]) => name) : undefined)) {
      const [, found = node] = nested.find(([name]) => `${key}.${name}` === mistaken) ?? [];
      addProblem(found.offset, describeMistakenKey(mistaken));
    }
  }
  const settings = topLevel.flatMap(inOurSection);
  reportRepeats(settings, PREFIX);
  for (const [name, node] of settings) {
    if (!isSetting(name)) continue;
    if (name === "rules") reportRepeats(entries(node));
    const lineOf = (entry?: string | number): number => {
      const found =
        typeof entry === "number" ? node.children?.[entry] : entries(node).find(([key]) => key === entry)?.[1];
      return lineAt((found ?? node).offset);
    };
    readSetting(reading, [name, getNodeValue(node)], checkPattern, lineOf);
  }
  return reading;
}

export function describeProblem(file: string, { line, text }: Pick<Problem, "line" | "text">): string {
  return `${file}${line ? `, line ${line}` : ""}: ${text}`;
}
