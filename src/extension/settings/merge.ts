// User and workspace settings made into one, with what a workspace has granted itself left out. Does no I/O.
import { resolve } from "node:path";
import { liftsBan } from "../../policy";
import { EDITOR_DEFAULTS, type Environment, type Settings, type Values } from "../../protocol/settings";
import { describeProblem, type Reading } from "../../protocol/settings-file";
import { Verdict, type Rule } from "../../protocol/verdict";

export interface Source extends Reading {
  /** Its path, or a name for it where it has none. */
  file: string;
  /** The window's folder that it is for, if only one. */
  folder?: string;
  /** `terminal.integrated.env.*` for this platform. */
  terminalEnv?: Environment;
}

/** One thing in a workspace's settings that gives more than the user's own do. */
export interface Grant {
  file: string;
  setting: string;
  value: string;
}

export interface Inputs {
  user: Source;
  /** The first is the whole window's. Those of the folders of a multi-root window follow, and give only rules. */
  workspace: Source[];
  folders: string[];
  ownFolders: string[];
  processEnv: Record<string, string | undefined>;
  isAccepted(grant: Grant): boolean;
}

export interface Merged {
  settings: Settings;
  scripts: { file: string; env: Environment }[];
  undo: boolean;
  historyDays: number;
  /** Accepted or not. */
  grants: Grant[];
  problems: { file: string; line?: number; text: string }[];
}

export function grantOf(file: string, setting: keyof Values | "terminal", value: unknown): Grant {
  const name = setting === "terminal" ? "terminal.integrated.env" : `bashMcp.${setting}`;
  const isEntry = setting === "rules" || setting === "env" || setting === "terminal";
  const text = JSON.stringify(value);
  return { file, setting: name, value: isEntry ? text.slice(1, -1) : text };
}

const strictness = (verdict: Verdict): number => Verdict.options.indexOf(verdict);

export function merge(inputs: Inputs): Merged {
  const { user, workspace, folders, processEnv } = inputs;
  const mine = { ...EDITOR_DEFAULTS, ...user.values };
  const [{ file, values: theirs, terminalEnv }] = workspace as [Source];
  const grants: Grant[] = [];
  const granted = (...what: Parameters<typeof grantOf>): boolean => {
    const grant = grantOf(...what);
    grants.push(grant);
    return inputs.isAccepted(grant);
  };
  /** The workspace's value, unless that gives more and has not been accepted. */
  const pick = <Key extends keyof Values>(key: Key, givesMore: (value: Values[Key]) => boolean): Values[Key] => {
    const value = theirs[key];
    if (value === undefined || value === mine[key]) return mine[key];
    return !givesMore(value) || granted(file, key, value) ? value : mine[key];
  };
  const variables = (setting: "env" | "terminal", env: Environment = {}): Environment =>
    Object.fromEntries(Object.entries(env).filter(([name, value]) => granted(file, setting, { [name]: value })));

  const unlisted = pick("unlisted", (value) => strictness(value) < strictness(mine.unlisted));
  const defaultBans = pick("defaultBans", (on) => !on);
  const givesMore = (pattern: string, verdict: Verdict): boolean =>
    verdict === "allow" || (verdict === "ask" && (unlisted === "deny" || (defaultBans && liftsBan(pattern))));
  const rules = [
    ...Object.entries(mine.rules).map(([pattern, verdict]): Rule => ({ pattern, verdict, origin: "user" })),
    ...workspace.flatMap((source) =>
      Object.entries(source.values.rules ?? {})
        .filter(
          ([pattern, verdict]) => !givesMore(pattern, verdict) || granted(source.file, "rules", { [pattern]: verdict }),
        )
        .map(([pattern, verdict]): Rule => ({ pattern, verdict, origin: "workspace", folder: source.folder })),
    ),
  ];

  const root = folders[0] ?? "/";
  const expand = (text: string): string =>
    text.replace(/\$\{(?:workspaceFolder|userHome|env:([^}]+))\}/g, (whole, name?: string) => {
      if (name) return processEnv[name] ?? "";
      return whole === "${userHome}" ? (processEnv.HOME ?? "") : root;
    });
  const path = (text: string): string => resolve(root, expand(text.replace(/^~(?=\/|$)/, "${userHome}")));
  const expandAll = (env: Environment = {}): Environment =>
    Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value && expand(value)]));

  const cwd = path(pick("cwd", Boolean));
  const more = [...mine.folders, ...(theirs.folders ?? []).filter((folder) => granted(file, "folders", folder))];
  const scripts = [...mine.scripts, ...(theirs.scripts ?? []).filter((script) => granted(file, "scripts", script))];
  const env = {
    ...user.terminalEnv,
    ...variables("terminal", terminalEnv),
    ...mine.env,
    ...variables("env", theirs.env),
  };
  const problems = [user, ...workspace].flatMap((source) =>
    source.problems.map((one) => ({ ...one, file: source.file })),
  );
  const hiding = problems.find(({ hidesRules }) => hidesRules);
  return {
    settings: {
      cwd,
      shell: expand(mine.shell) || EDITOR_DEFAULTS.shell,
      setup: pick("setup", Boolean),
      env: expandAll(env),
      timeoutMs: theirs.timeoutMs ?? mine.timeoutMs,
      onTimeout: theirs.onTimeout ?? mine.onTimeout,
      mask: pick("mask", (on) => !on),
      policy: {
        rules,
        unlisted,
        defaultBans,
        bans: [],
        workspace: [...new Set([...folders, cwd, ...more.map(path)])],
        windowFolders: folders,
        ownFolders: inputs.ownFolders,
        doubt: hiding && `a rule may be missing until this is mended: ${describeProblem(hiding.file, hiding)}`,
      },
    },
    scripts: scripts.map((script) => ({ file: path(script.path), env: expandAll(script.env) })),
    undo: mine.undo,
    historyDays: mine.historyDays,
    grants,
    problems: problems.map((problem) => ({ ...problem, text: describeProblem(problem.file, problem) })),
  };
}
