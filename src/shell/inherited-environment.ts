// The variables that commands inherit, which are the user's own and not those that the editor adds for itself.

/** They would confuse a Node or an editor that a command starts. */
const EDITOR_VARIABLE = /^(ELECTRON_RUN_AS_NODE$|VSCODE_)/;
/** The Snap of VS Code points GTK_PATH and others at its own libraries, and keeps their values under this suffix. */
const SNAP_SUFFIX = "_VSCODE_SNAP_ORIG";

/** `env` as it was before the editor changed it. */
export function withoutEditorChanges(env: NodeJS.ProcessEnv): Record<string, string> {
  const entries = Object.entries(env).flatMap(([name, value]): [string, string][] => {
    if (value === undefined || EDITOR_VARIABLE.test(name) || Object.hasOwn(env, name + SNAP_SUFFIX)) return [];
    if (!name.endsWith(SNAP_SUFFIX)) return [[name, value]];
    // An empty one says that the variable was not set.
    return value ? [[name.slice(0, -SNAP_SUFFIX.length), value]] : [];
  });
  return Object.fromEntries(entries);
}
