// What a change of the settings changes in the state that sessions start from, applied to a session that has gone on since.
import type { SandboxVariable } from "../policy";
import { evalQuietly, KEPT_OPTIONS, type ShellState } from "./state";

/** Two starting states. A shell has reported each, so they differ only by what the settings do. */
export interface StartChange {
  from: ShellState;
  to: ShellState;
}

/** What becomes of the session's variable `own`, when the settings gave it as `from` and now give it as `to`. */
export function changedVariable(own: SandboxVariable, from: SandboxVariable, to: SandboxVariable): SandboxVariable {
  if (own.value === from.value || own.value === undefined) return to;
  if (!own.name.endsWith("PATH")) return to.value === undefined ? own : to;
  const foldersOf = ({ value }: SandboxVariable): string[] => (value ? value.split(":") : []);
  const value = changedFolders(foldersOf(own), foldersOf(from), foldersOf(to)).join(":");
  return { name: own.name, value, exported: own.exported || to.exported };
}

/** The folders that the settings now put first come first. The session keeps those that it added, in their order. */
function changedFolders(own: string[], from: string[], to: string[]): string[] {
  const firstKept = from.find((folder) => to.includes(folder));
  const leading = firstKept === undefined ? to : to.slice(0, to.indexOf(firstKept));
  const kept = own.filter((folder) => to.includes(folder) || !from.includes(folder));
  return [...new Set([...leading, ...kept, ...to.filter((folder) => !from.includes(folder))])];
}

/** `state` with the change to all but its plain variables: functions, arrays, options and the umask. */
export function withChangedDefinitions(state: ShellState, { from, to }: StartChange): ShellState {
  const definitionsOf = (one: ShellState): Map<string, string> => one.definitions?.() ?? new Map<string, string>();
  const [own, old, now] = [definitionsOf(state), definitionsOf(from), definitionsOf(to)];
  // What the session has defined in its own way stays, unless the settings define it anew.
  const isUntouched = (removal: string): boolean =>
    !!state.pending || !own.has(removal) || own.get(removal) === old.get(removal);
  const removed = [...old.keys()].filter((removal) => !now.has(removal) && isUntouched(removal));
  const defined = [...now].filter(([removal, code]) => code !== old.get(removal)).flat();
  const switched = [...from.options, ...to.options].filter((name) => from.options.has(name) !== to.options.has(name));
  if (removed.length + defined.length + switched.length === 0) return state;

  const options = new Set([...state.options, ...switched]);
  for (const name of switched) if (!to.options.has(name)) options.delete(name);
  const setOption = (name: string): string =>
    `\\builtin shopt ${options.has(name) ? "-s" : "-u"} ${KEPT_OPTIONS.has(name) ? "-o " : ""}${name}`;
  // Functions may need extglob to be parsed.
  const code = ["\\builtin shopt -s extglob", ...removed, ...defined, ...["extglob", ...switched].map(setOption)];
  return {
    ...state,
    // A function may be read-only, so one that is removed counts as there until the shell has reported.
    functions: new Set([...state.functions, ...to.functions]),
    options,
    pending: (state.pending ?? "") + code.map(evalQuietly).join(""),
  };
}
