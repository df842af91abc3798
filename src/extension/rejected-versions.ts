// What the user can do with the version of a protected file that the sandbox's guard has rejected.
import { existsSync, readFileSync, statSync } from "node:fs";
import { basename } from "node:path";
import * as vscode from "vscode";
import { realPath } from "../files/disk";
import { rejectedFolder } from "../files/own-folders";
import { isWithin } from "../files/path-names";
import { replaceFile } from "../files/whole-files";
import type { RejectedVersion } from "../protocol/bridge";
import type { Workspace } from "../workspace/workspace";
import type { Actions } from "./notices";

/** The actions of the notice. Both paths come from a server, which can name no other file than one that a guard kept. */
export function actionsOnRejected({ path, keptAt }: RejectedVersion, workspace: Workspace): Actions {
  if (!isWithin(realPath(keptAt), realPath(rejectedFolder())) || !keptAt.endsWith(path)) return {};
  const [current, kept] = [vscode.Uri.file(path), vscode.Uri.file(keptAt)];
  const show = (): unknown =>
    existsSync(path)
      ? vscode.commands.executeCommand("vscode.diff", kept, current, `${basename(path)} (rejected ↔ now)`)
      : vscode.window.showTextDocument(kept);
  return {
    "Show the rejected version": Object.assign(show, { keepsNotice: true }),
    "Use it": () => {
      workspace.userChanged([path], true);
      replaceFile(path, readFileSync(keptAt), statSync(keptAt).mode);
      workspace.userChanged([path]);
    },
  };
}
