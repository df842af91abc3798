// Reads settings as people write them: in a settings.json or a .code-workspace, in the editor, or as a flag. The files are
// read here and not through VS Code, which lags behind a write and does not report a syntax error.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { getNodeValue, parseTree, printParseErrorCode, type Node, type ParseError } from "jsonc-parser";
import * as z from "zod";
import { isAbsence, messageOf } from "../files/errors";
import { RuleVerdict, type Rule } from "../protocol/verdict";
import type { Problem } from "./merge";
import { describeMistakenKey, mistakenKeys } from "./mistaken-keys";
import { SECTION, SETTINGS, WRITTEN_SETTINGS, type Row, type SettingName, type Values } from "./table";

export interface Reading {
  /** All that could be understood. */
  values: Partial<Values>;
  problems: Problem[];
}

export interface ReadOptions {
  /** Where the rules are said to come from. */
  origin: Rule["origin"];
  /** Why a rule's pattern cannot be understood. It is passed in because the policy lies above this part. */
  patternProblem: (pattern: string) => string | undefined;
  /** What a problem calls the setting, if not by its key. */
  label?: string;
  /** Finds the line of the setting, or of an entry by its key or index. */
  lineOf?: (entry?: string | number) => number | undefined;
}

const PREFIX = `${SECTION}.`;
const shortJson = (value: unknown): string => JSON.stringify(value).slice(0, 60);

/** One of a fixed set of words, such as `deny`, as it is meant: its case and the blanks around it do not count. */
export function normalizeChoice(written: unknown): unknown {
  return typeof written === "string" ? written.trim().toLowerCase() : written;
}

/** Adds a setting's value or its problems to `reading`. Entries are checked one by one, so a mistake loses no other. */
export function readSetting(reading: Reading, name: SettingName, value: unknown, options: ReadOptions): void {
  const { origin, patternProblem, label = PREFIX + name, lineOf } = options;
  const row: Row = SETTINGS[name];
  const values: Partial<Record<SettingName, unknown>> = reading.values;
  const addProblem = (text: string, entry?: string | number): void =>
    void reading.problems.push({ text: `${label} ${text}`, line: lineOf?.(entry), hidesRules: !!row.canRestrict });
  const addEntry = (key: string | number, shown: unknown, entry: unknown, problem: string | undefined): void => {
    if (problem) addProblem(`${shortJson(shown)}: ${problem}`, key);
    else ((values[name] ??= []) as unknown[]).push(entry);
  };

  if (name === "rules") {
    const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
    if (!isObject) return addProblem(`cannot be ${shortJson(value)}: give an object, from each pattern to its verdict`);
    for (const [pattern, written] of Object.entries(value)) {
      const verdict = RuleVerdict.safeParse(normalizeChoice(written)).data;
      const problem = verdict
        ? patternProblem(pattern)
        : `${shortJson(written)} is not "allow", "outside", "ask" or "deny"`;
      addEntry(pattern, pattern, { pattern, verdict, origin }, problem);
    }
  } else if (row.schema instanceof z.ZodArray && Array.isArray(value)) {
    for (const [index, written] of value.entries()) {
      const { data, error } = z.safeParse(row.schema.element, written);
      addEntry(index, written, data, error ? error.issues[0]?.message : row.problem?.(String(data)));
    }
  } else {
    const { data, error } = row.schema.safeParse(row.schema instanceof z.ZodEnum ? normalizeChoice(value) : value);
    const problem = error ? error.issues[0]?.message : row.problem?.(String(data));
    if (problem) addProblem(`cannot be ${shortJson(value)}: ${problem}`);
    else values[name] = data;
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

export function readSettingsFile(text: string, options: ReadOptions): Reading {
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
  for (const [key, node] of settings) {
    const name = WRITTEN_SETTINGS.find((one) => one === key);
    if (name === "rules") reportRepeats(entries(node));
    const lineOf = (entry?: string | number): number => {
      const found =
        typeof entry === "number" ? node.children?.[entry] : entries(node).find(([key]) => key === entry)?.[1];
      return lineAt((found ?? node).offset);
    };
    if (name) readSetting(reading, name, getNodeValue(node), { ...options, lineOf });
  }
  return reading;
}

export function settingsFileOf(folder: string): string {
  return join(folder, ".vscode", "settings.json");
}

/** A file that is not there has no bytes. */
export function readSettingsBytes(file: string): Uint8Array {
  try {
    // Reading a FIFO would block the window for ever.
    if (!statSync(file).isFile()) throw new Error("it is not a regular file");
    return readFileSync(file);
  } catch (error) {
    if (isAbsence(error)) return new Uint8Array();
    throw error;
  }
}

/** Never throws: a file that cannot be read gives a problem, and no values. */
export function readSettingsAt(file: string, options: ReadOptions): Reading {
  try {
    return readSettingsFile(new TextDecoder().decode(readSettingsBytes(file)), options);
  } catch (error) {
    return { values: {}, problems: [{ text: messageOf(error), hidesRules: true, syntax: true }] };
  }
}
