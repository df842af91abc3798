// The answers to a question that also change a setting, so that the same question is not asked again.
import { messageOf } from "../files/errors";
import type { Question } from "../protocol/events";
import type { Scope } from "../protocol/panel";
import { offerAskOnce } from "./ask-once";
import { openRule } from "./settings/open";
import type { Window } from "./window";

/** In a multi-root window, each part of a line goes by the rules of the folder that it runs in. */
function foldersAskedAbout({ reasons, cwd }: Question): string[] {
  const folders = reasons.filter(({ verdict }) => verdict === "ask").map(({ folder }) => folder ?? cwd);
  return folders.length > 0 ? folders : [cwd];
}

export async function alwaysAllow(window: Window, id: string, patterns: string[], scope: Scope): Promise<void> {
  const { workspace, settings, notices } = window;
  const save =
    scope === "chat"
      ? undefined
      : (rules: string[], question: Question) =>
          settings.saveRules(rules, "allow", scope, ...foldersAskedAbout(question));
  const { answered, notSaved } = await workspace.questions.alwaysAllow(id, patterns, save);
  if (answered) offerAskOnce(window);
  if (!notSaved) return notices.remove("rule");
  const text = `The command ran once, but its rule was not saved. ${notSaved}. Mend that, and choose Always allow next time.`;
  notices.show("rule", "warning", text, { "Edit rules": openRule });
}

export async function allowHost({ workspace, settings, notices }: Window, id: string, scope: Scope): Promise<void> {
  const save = scope === "chat" ? undefined : (host: string) => settings.saveHost(host, scope);
  const { notSaved } = await workspace.questions.allowHost(id, save);
  if (!notSaved) return notices.remove("host");
  notices.show("host", "warning", `The connection was allowed once, but its host was not saved. ${notSaved}.`);
}

/** It gives no answer. The server judges the command again under the new setting, and runs it if nothing else asks. */
export function addFolder({ workspace: { questions }, settings }: Window, id: string, folder: string): void {
  if (!questions.find(id)?.reasons.some(({ folderToAdd }) => folderToAdd === folder)) return;
  try {
    settings.saveFolder(folder);
  } catch (error) {
    questions.showProblem(id, `The folder was not added. ${messageOf(error)}.`);
  }
}

/** It gives no answer, which would let the command run outside. The server judges it again, and runs it inside. */
export async function runInSandbox({ workspace: { questions }, sandbox }: Window, id: string): Promise<void> {
  if (!questions.find(id)) return;
  try {
    const problem = await sandbox.turnOn();
    if (problem) questions.showProblem(id, `The sandbox cannot work here, so it was not turned on.\n${problem}`);
  } catch (error) {
    questions.showProblem(id, `The sandbox was not turned on. ${messageOf(error)}.`);
  }
}
