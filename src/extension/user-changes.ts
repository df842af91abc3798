// What the user does to files in the editor. Undo must not take that for the work of a command that runs meanwhile.
import * as vscode from "vscode";

/** The file that a tab edits, whatever its kind of editor. */
function fileOf({ input }: vscode.Tab): vscode.Uri[] {
  const { TabInputText, TabInputCustom, TabInputNotebook, TabInputTextDiff, TabInputNotebookDiff } = vscode;
  if (input instanceof TabInputText || input instanceof TabInputCustom || input instanceof TabInputNotebook)
    return [input.uri];
  return input instanceof TabInputTextDiff || input instanceof TabInputNotebookDiff ? [input.modified] : [];
}

export function unsavedFiles(): string[] {
  const documents = [...vscode.workspace.textDocuments, ...vscode.workspace.notebookDocuments];
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  return [
    ...documents.filter(({ isDirty }) => isDirty).map(({ uri }) => uri),
    ...tabs.filter(({ isDirty }) => isDirty).flatMap(fileOf),
  ].map(({ fsPath }) => fsPath);
}

/** Each change is reported before it is made and after, since a command may start or end in between. */
export function watchUserChanges(onChange: (paths: string[]) => void): vscode.Disposable {
  const { workspace } = vscode;
  const report = (uris: readonly vscode.Uri[]): void => onChange(uris.map(({ fsPath }) => fsPath));
  const reportFiles = ({ files }: vscode.FileCreateEvent): void => report(files);
  const reportRenames = ({ files }: vscode.FileRenameEvent): void =>
    report(files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]));
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => report([document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => report([uri])),
    workspace.onWillSaveNotebookDocument(({ notebook }) => report([notebook.uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => report([uri])),
    workspace.onWillCreateFiles(reportFiles),
    workspace.onDidCreateFiles(reportFiles),
    workspace.onWillDeleteFiles(reportFiles),
    workspace.onDidDeleteFiles(reportFiles),
    workspace.onWillRenameFiles(reportRenames),
    workspace.onDidRenameFiles(reportRenames),
    watchTabSaves(report),
  );
}

/** A custom editor, or a very large file, raises no event for a save. Its tab only stops being dirty. */
function watchTabSaves(report: (uris: vscode.Uri[]) => void): vscode.Disposable {
  const dirtyTabs = new WeakSet<vscode.Tab>();
  return vscode.window.tabGroups.onDidChangeTabs(({ opened, changed, closed }) => {
    for (const tab of [...opened, ...changed, ...closed]) {
      if (!tab.isDirty && dirtyTabs.has(tab)) report(fileOf(tab));
      if (tab.isDirty) dirtyTabs.add(tab);
      else dirtyTabs.delete(tab);
    }
  });
}
