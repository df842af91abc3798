// Paths in settings: where a relative one starts, and `${workspaceFolder}`, `${userHome}`, `${env:NAME}` and `~`.
import { resolve } from "node:path";

const VARIABLE = /\$\{(?:workspaceFolder|userHome|env:([^}]+))\}/g;

/** What the values of one layer are relative to. */
export interface PathBase {
  /** What `${workspaceFolder}` stands for, and where a relative path starts. */
  folder: string;
  env: NodeJS.ProcessEnv;
  /** True on the command line, which fills in variables only in hidden paths. */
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

/** Throws if a variable in it is unknown or empty, since another path than the one that was meant would be hidden. */
export function hiddenPath(text: string, { folder, env }: PathBase): string {
  const isUnset = (variable: string): boolean =>
    [variable, ""].includes(withVariablesFilled(variable, { folder, env }));
  const unset = text.match(/\$\{[^}]*\}?/g)?.find(isUnset);
  if (unset) throw new Error(`${unset} has no value`);
  return absolutePath(text, { folder, env });
}

/** Why an entry of `hidden` cannot be understood, if it cannot. Taken as it stands, such an entry would hide nothing. */
export function hiddenProblem(text: string): string | undefined {
  if (!text.trim()) return "the path is empty";
  if (text !== text.trim()) return "the path starts or ends with white space";
  if (/[\0-\x1f]/.test(text)) return "the path holds a control character";
  if (/[*?]/.test(text)) return "wildcards are not supported; name a file or a folder";
  if (/^~[^/]/.test(text) || /\$[A-Za-z_]/.test(text)) return "write the path in full, or start it with ~/";
  if (/^\/+$/.test(text)) return "the root folder cannot be hidden";
  return undefined;
}
