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

/** Each change is reported before it is made, with `isAhead`, and after, since a command may start or end in between. */
export function watchUserChanges(onChange: (paths: string[], isAhead: boolean) => void): vscode.Disposable {
  const { workspace } = vscode;
  const reporter =
    (isAhead: boolean) =>
    (uris: readonly vscode.Uri[]): void =>
      onChange(
        uris.map(({ fsPath }) => fsPath),
        isAhead,
      );
  const [ahead, done] = [reporter(true), reporter(false)];
  const bothNames = ({ files }: vscode.FileRenameEvent): vscode.Uri[] =>
    files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]);
  return vscode.Disposable.from(
    workspace.onWillSaveTextDocument(({ document }) => ahead([document.uri])),
    workspace.onDidSaveTextDocument(({ uri }) => done([uri])),
    workspace.onWillSaveNotebookDocument(({ notebook }) => ahead([notebook.uri])),
    workspace.onDidSaveNotebookDocument(({ uri }) => done([uri])),
    workspace.onWillCreateFiles(({ files }) => ahead(files)),
    workspace.onDidCreateFiles(({ files }) => done(files)),
    workspace.onWillDeleteFiles(({ files }) => ahead(files)),
    workspace.onDidDeleteFiles(({ files }) => done(files)),
    workspace.onWillRenameFiles((event) => ahead(bothNames(event))),
    workspace.onDidRenameFiles((event) => done(bothNames(event))),
    watchTabSaves(done),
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
