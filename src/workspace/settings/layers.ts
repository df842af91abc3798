// Which layers a window's settings have, and what is needed of the editor to read them.
import { isAbsolute } from "node:path";
import { isWithin } from "../../files/path-names";
import { liftsBan, patternProblem } from "../../policy";
import { merge, type Grant, type Layer, type Merged } from "../../settings/merge";
import { readSettingsAt, settingsFileOf, type Reading, type ReadOptions } from "../../settings/read";
import { defaultSettings, type Environment } from "../../settings/table";

/** The settings of one file. */
interface SettingsSource extends Reading {
  /** Its path, or a name for it where it has none. */
  file: string;
  /** The folder of a multi-root window that it belongs to. */
  folder?: string;
  /** `terminal.integrated.env.*` for this platform. */
  terminalEnv?: Environment;
}

interface WindowSources extends Pick<SettingsHost, "ownFolders" | "processEnv"> {
  user: SettingsSource;
  /** The first is the whole window's. Those of a multi-root window's folders follow. */
  workspace: [SettingsSource, ...SettingsSource[]];
  /** The window's folders. */
  folders: string[];
}

export const IN_WORKSPACE: ReadOptions = { origin: "workspace", patternProblem };

export interface WindowLayout {
  folders: string[];
  /** Whether it is a multi-root workspace, which may have just one folder. */
  multiRoot: boolean;
  /** A multi-root workspace's .code-workspace, once it has been saved. */
  workspaceFile?: string;
}

export interface SettingsHost {
  /** Our own folders, which no command may write to. */
  readonly ownFolders: string[];
  readonly processEnv: Record<string, string | undefined>;
  layout(): WindowLayout;
  readUser(): SettingsSource;
  /** The settings of a multi-root workspace that has no file yet. */
  readUnsavedWorkspace(): Reading;
  /** The workspace's `terminal.integrated.env.*` for this platform. */
  workspaceTerminalEnv(): Environment | undefined;
  /** The path of the Python that is selected for the first folder. */
  selectedPython(): string | undefined;
  hasUnsavedChanges(file: string): boolean;
  /** Applies `change` to the text that the user's settings file has now. Resolves once `readUser` shows the result. */
  editUserSettings(change: (text: string) => string): Promise<void>;
  /** A path as it is shown to the user. */
  displayPath(file: string): string;
  warn(text: string): void;
}

/** The file with the settings of the whole window. A multi-root workspace that was never saved has none. */
export function windowFileOf({ folders, multiRoot, workspaceFile }: WindowLayout): string | undefined {
  return multiRoot ? workspaceFile : settingsFileOf(folders[0] ?? "/");
}

/** The innermost of the window's folders that holds `directory`, or else the first. */
export function folderHolding(directory: string, folders: string[]): string {
  const holders = folders.filter((folder) => isWithin(directory, folder));
  return holders.sort((a, b) => b.length - a.length)[0] ?? folders[0] ?? directory;
}

export function readWorkspaceSources(host: SettingsHost): WindowSources["workspace"] {
  const layout = host.layout();
  const file = windowFileOf(layout);
  const reading = file ? readSettingsAt(file, IN_WORKSPACE) : host.readUnsavedWorkspace();
  const ofFolders = (layout.multiRoot ? layout.folders : []).map((folder) => {
    const own = settingsFileOf(folder);
    return { file: own, folder, ...readSettingsAt(own, IN_WORKSPACE) };
  });
  return [{ file: file ?? "Workspace settings", ...reading, terminalEnv: host.workspaceTerminalEnv() }, ...ofFolders];
}

/** The user's settings are trusted. What the workspace gives itself counts once it is accepted. */
export function mergeWindowSettings(sources: WindowSources, isAccepted: (grant: Grant) => boolean): Merged {
  const { user, workspace, folders, ownFolders, processEnv } = sources;
  const [cwd = "/"] = folders;
  const layers = [user, ...workspace].map((source): Layer & SettingsSource => {
    const base = { folder: source.folder ?? cwd, env: processEnv };
    return { ...source, trust: source === user ? "trusted" : "needsAcceptance", base };
  });
  const ofTerminal = layers.map(({ trust, file, base, terminalEnv }): Layer => {
    return { trust, file, base, values: { env: terminalEnv }, settingName: "terminal.integrated.env" };
  });
  const protectedFiles = workspace.map(({ file }) => file).filter((file) => isAbsolute(file));
  const window = { cwd, workspace: folders, windowFolders: folders, ownFolders, protectedFiles };
  return merge({ ...defaultSettings("editor"), ...window }, [...ofTerminal, ...layers], { liftsBan, isAccepted });
}
