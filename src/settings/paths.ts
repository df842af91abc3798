// Paths in settings: where a relative one starts, and `${workspaceFolder}`, `${userHome}`, `${env:NAME}` and `~`.
import { relative, resolve } from "node:path";
import { isWithin } from "../files/path-names";

const VARIABLE = /\$\{(?:workspaceFolder|userHome|env:([^}]+))\}/g;

/** What the values of one layer are relative to. */
export interface PathBase {
  /** What `${workspaceFolder}` stands for, and where a relative path starts. */
  folder: string;
  env: NodeJS.ProcessEnv;
  /** True on the command line, which fills in variables only in hidden and readable paths. */
  isLiteral?: boolean;
}

/** An environment variable that is not set becomes empty, as it does in VS Code. */
export function withVariablesFilled(text: string, { folder, env, isLiteral }: PathBase): string {
  if (isLiteral) return text;
  return text.replace(VARIABLE, (whole, name?: string) => {
    if (name) return env[name] ?? "";
    return whole === "${userHome}" ? (env.HOME ?? "") : folder;
  });
}

export function absolutePath(text: string, base: PathBase): string {
  const withHome = base.isLiteral ? text : text.replace(/^~(?=\/|$)/, "${userHome}");
  return resolve(base.folder, withVariablesFilled(withHome, base));
}

/** Throws if a variable in it is unknown or empty, since it would then name another path than the one that was meant. */
export function exactPath(text: string, { folder, env }: PathBase): string {
  const isUnset = (variable: string): boolean =>
    [variable, ""].includes(withVariablesFilled(variable, { folder, env }));
  const unset = text.match(/\$\{[^}]*\}?/g)?.find(isUnset);
  if (unset) throw new Error(`${unset} has no value`);
  return absolutePath(text, { folder, env });
}

const WILDCARD = /[*?]/;

/** An absolute path, or a pattern, which is relative to the workspace. */
export function hiddenEntry(text: string, base: PathBase): string {
  const path = exactPath(text, base);
  if (!WILDCARD.test(text)) return path;
  if (!isWithin(path, base.folder)) throw new Error("a pattern must lie in the workspace");
  return relative(base.folder, path);
}

/** Why an entry of `hidden` or `readable` cannot be understood, if it cannot. */
export function pathProblem(text: string): string | undefined {
  if (!text.trim()) return "the path is empty";
  if (text !== text.trim()) return "the path starts or ends with white space";
  if (/[\0-\x1f]/.test(text)) return "the path holds a control character";
  if (/^~[^/]/.test(text) || /\$[A-Za-z_]/.test(text)) return "write the path in full, or start it with ~/";
  if (/^\/+$/.test(text)) return "it cannot be the root folder";
  return undefined;
}

export function readableProblem(text: string): string | undefined {
  return pathProblem(text) ?? (WILDCARD.test(text) ? "it takes no wildcards; name a file or a folder" : undefined);
}

export function variableProblem(name: string): string | undefined {
  return /^[A-Za-z_]\w*$/.test(name) ? undefined : "give the name of one variable, with no $ and no value";
}
