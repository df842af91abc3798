// The one merge of settings. The editor, the command line and `--window` differ only in the layers that they give it.
import { messageOf } from "../files/errors";
import { isRule, PERMISSION_KINDS } from "../protocol/permissions";
import { isLooser, type Permission, type Rule } from "../protocol/verdict";
import type { PathBase } from "./paths";
import { isList, ROWS, SECTION, SETTINGS, type Row, type SettingName, type Settings, type Values } from "./table";

export interface Problem {
  text: string;
  line?: number;
  /** Whether something that restricts commands, such as a `deny` or a hidden path, may be lost because of it. */
  hidesRules: boolean;
  /** Whether it is in the JSON itself, and not in a value. */
  syntax?: boolean;
}

/** Settings from one source. */
export interface Layer {
  /** What becomes of an entry that gives more: it counts, it counts once the user accepts it, or it never counts. */
  trust: "trusted" | "needsAcceptance" | "onlyRestricts";
  values: Partial<Values>;
  /** What could not be read of it. */
  problems?: Problem[];
  /** Its path, or a name for it where it has none. */
  file?: string;
  /** Absent if its paths are absolute already. */
  base?: PathBase;
  /** The folder of a multi-root window that it belongs to. Its rules bind only there. */
  folder?: string;
  /** The name of its one setting, if that is not ours: `terminal.integrated.env`. */
  settingName?: string;
}

/** An entry of a layer that needs acceptance, which gives more. Its hash is stored, so its texts must not change. */
export interface Grant {
  file: string;
  /** The setting's full name. */
  setting: string;
  /** The entry as JSON. That of an object, such as one rule, has no braces. */
  value: string;
}

interface MergeOptions {
  /** The policy's test of whether a rule's pattern would lift a default ban. Without it, every pattern is taken to. */
  liftsBan?: (pattern: string) => boolean;
  isAccepted?: (grant: Grant) => boolean;
}

export interface Merged {
  settings: Settings;
  /** All grants, accepted or not. */
  grants: Grant[];
  /** Each `text` names its file and line. */
  problems: (Problem & { file: string })[];
}

/** An entry as it was written, and with its paths resolved. */
interface Entry {
  written: unknown;
  value: unknown;
}

const isObject = (row: Row): boolean => !isList(row) && typeof row.default === "object";

function entriesIn(value: unknown, row: Row): unknown[] {
  if (isList(row)) return value as unknown[];
  return isObject(row) ? Object.entries(value as object).map((pair) => Object.fromEntries([pair])) : [value];
}

export function grantOf({ file = "", settingName }: Partial<Layer>, name: SettingName, entry: unknown): Grant {
  const rule = name === "rules" ? (entry as Rule) : undefined;
  const text = JSON.stringify(rule ? { [rule.pattern]: rule.verdict } : entry);
  const value = rule || isObject(SETTINGS[name]) ? text.slice(1, -1) : text;
  return { file, setting: settingName ?? `${SECTION}.${name}`, value };
}

/** The entry of its setting that a permission stands for. */
export function entryOf({ kind, value }: Permission): Rule | string {
  return isRule(kind) ? { pattern: value, verdict: kind === "rule" ? "allow" : "outside", origin: "chat" } : value;
}

/** `settings` with a layer for what the user has permitted without saving it to a settings file. */
export function withPermissions(settings: Settings, permissions: readonly Permission[]): Settings {
  if (permissions.length === 0) return settings;
  const values: Partial<Record<SettingName, unknown[]>> = {};
  for (const one of permissions) (values[PERMISSION_KINDS[one.kind].setting] ??= []).push(entryOf(one));
  return merge(settings, [{ trust: "trusted", values: values as Partial<Values> }]).settings;
}

export function merge(base: Settings, layers: Layer[], options: MergeOptions = {}): Merged {
  const merger = new Merger(base, options);
  for (const layer of layers) for (const problem of layer.problems ?? []) merger.addProblem(layer, problem);
  // A row at a time, since whether a rule gives more depends on the final `unlisted` and bans.
  for (const [name, row] of ROWS) for (const layer of layers) if (mayGive(layer, row)) merger.add(layer, name, row);
  const lastTrusted = layers.findLast(({ trust, values }) => trust === "trusted" && values.unlisted);
  if ((lastTrusted?.values.unlisted ?? base.unlisted) === "sandbox") merger.holdBackAllowRules(layers);

  const { settings, grants, problems } = merger;
  const { cwd, folders, scripts } = settings;
  settings.workspace = [...new Set([...base.workspace, ...(cwd === base.cwd ? [] : [cwd]), ...folders])];
  settings.protectedFiles = [...new Set([...base.protectedFiles, ...scripts.map(({ path }) => path)])];
  settings.rulesProblem ??= problems.find(({ hidesRules }) => hidesRules)?.text;
  return { settings, grants, problems };
}

function mayGive({ trust, folder }: Layer, { scope, canRestrict }: Row): boolean {
  if (trust === "onlyRestricts") return !!canRestrict;
  return trust === "trusted" || scope === "folder" || (scope === undefined && folder === undefined);
}

class Merger {
  readonly settings: Settings;
  readonly grants: Grant[] = [];
  readonly problems: Merged["problems"] = [];

  constructor(
    base: Settings,
    private readonly options: MergeOptions,
  ) {
    this.settings = { ...base };
  }

  addProblem({ file = "" }: Layer, problem: Problem): void {
    const where = file && `${file}${problem.line ? `, line ${problem.line}` : ""}: `;
    this.problems.push({ ...problem, file, text: where + problem.text });
  }

  add(layer: Layer, name: SettingName, row: Row): void {
    if (layer.values[name] === undefined) return;
    const values: Record<SettingName, unknown> = this.settings;
    const current = values[name];
    const changes = this.#resolve(layer, name, row).filter(({ value }) => value !== current);
    const counted = changes.flatMap((entry) => this.#admit(layer, name, row, entry));
    if (isList(row)) values[name] = [...new Set([...(current as unknown[]), ...counted])];
    else if (isObject(row)) values[name] = Object.assign({}, current, ...counted);
    else values[name] = counted[0] ?? current;
  }

  /**
   * `ask` and `deny` are stricter than `sandbox`, and count at once. But they turn the sandbox off, and the `allow` rules
   * that were written for it would then run their commands outside. Those do not count unless the change is accepted.
   */
  holdBackAllowRules(layers: Layer[]): void {
    const { unlisted, rules } = this.settings;
    const layer = layers.find(({ trust, values }) => trust !== "trusted" && values.unlisted === unlisted);
    if (!layer || !isLooser("sandbox", unlisted)) return;
    const origins: Rule["origin"][] = layer.trust === "onlyRestricts" ? ["flag", "user", "workspace"] : ["user"];
    const others = rules.filter(({ verdict, origin }) => verdict !== "allow" || !origins.includes(origin));
    if (layer.trust === "needsAcceptance" && others.length < rules.length) {
      const grant = grantOf(layer, "unlisted", unlisted);
      this.grants.push(grant);
      if (this.options.isAccepted?.(grant)) return;
    }
    Object.assign(this.settings, { rules: others, allowRulesHeldBack: origins });
  }

  /** An entry that cannot be resolved is left out, and becomes a problem. */
  #resolve(layer: Layer, name: SettingName, row: Row): Entry[] {
    const { values, base, folder } = layer;
    return entriesIn(values[name], row).flatMap((written) => {
      try {
        const value = name === "rules" ? { ...(written as Rule), folder } : written;
        return { written, value: base && row.resolve ? row.resolve(value, base) : value };
      } catch (error) {
        const text = `${SECTION}.${name} ${JSON.stringify(written)}: ${messageOf(error)}`;
        this.addProblem(layer, { text, hidesRules: !!row.canRestrict });
        return [];
      }
    });
  }

  /** What counts of one entry: itself, something stricter, or nothing. A grant is noted. */
  #admit(layer: Layer, name: SettingName, row: Row, { written, value }: Entry): unknown[] {
    const { unlisted, defaultBans, bans } = this.settings;
    const isBanned = (pattern: string): boolean =>
      (defaultBans && (this.options.liftsBan?.(pattern) ?? true)) || bans.includes(pattern.split(" ")[0] ?? "");
    const soFar = { value: this.settings[name], unlisted, isBanned };
    if (layer.trust === "trusted" || !row.givesMore?.(written, soFar)) return [value];
    if (layer.trust === "onlyRestricts") {
      const stricter = row.restricted?.(value, soFar);
      return stricter === undefined ? [] : [stricter];
    }
    const grant = grantOf(layer, name, written);
    this.grants.push(grant);
    return this.options.isAccepted?.(grant) ? [value] : [];
  }
}
