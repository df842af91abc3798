// "New Script": writes a working script, adds it to the settings and opens it.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { SCRIPT_CORE } from "../protocol/scripts";
import { firstFolder } from "./paths";
import type { Window } from "./window";

const FOLDER = "tools";

/** The template for each file of the script. */
function filesOf(name: string): Record<string, string> {
  return {
    [`${name}.sh`]: "script.sh",
    [`assets/${name}_config.json`]: "config.json",
    [`assets/${name}_tools.json`]: "tools.json",
  };
}

export async function newScript({ context, settings, hasChat }: Window): Promise<void> {
  const folder = join(firstFolder(), FOLDER);
  const name = await vscode.window.showInputBox({
    title: "Bash MCP: New Script",
    prompt: `A name for the script. It goes in ${FOLDER}/.`,
    value: "my-tools",
    validateInput(typed) {
      if (!/^\w[\w-]{0,63}$/.test(typed) || `${typed}.sh` === SCRIPT_CORE) return "Use letters, digits, - and _.";
      const taken = Object.keys(filesOf(typed)).find((file) => existsSync(join(folder, file)));
      return taken && `${FOLDER}/${taken} already exists.`;
    },
  });
  if (!name) return;

  // The setting comes last, since the server that it adds needs the files. If it cannot be saved, they go again.
  const written: string[] = [];
  const write = (file: string, text: string, mode: number): void => {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), text, { flag: "wx", mode });
    written.push(join(folder, file));
  };
  const shipped = (file: string): string => readFileSync(context.asAbsolutePath(join("sdk", file)), "utf8");
  try {
    for (const [file, template] of Object.entries(filesOf(name))) {
      write(file, shipped(`template/${template}`).replaceAll("__NAME__", name), file.endsWith(".sh") ? 0o777 : 0o666);
    }
    if (!existsSync(join(folder, SCRIPT_CORE))) write(SCRIPT_CORE, shipped(SCRIPT_CORE), 0o666);
    await settings.save([["scripts", { path: `${FOLDER}/${name}.sh` }]], "workspace");
  } catch (error) {
    for (const file of written) rmSync(file);
    throw error;
  }
  await vscode.window.showTextDocument(vscode.Uri.file(join(folder, `${name}.sh`)));
  if (hasChat) void offerToTry(name);
}

/** Chat starts a new server by itself when the first message is sent. */
async function offerToTry(name: string): Promise<void> {
  const message = `${name} is ready, and the Bash agent has its tools.`;
  if (!(await vscode.window.showInformationMessage(message, "Try It in Chat"))) return;
  const prompt = { mode: "Bash", query: `Greet me with the ${name} tool.`, isPartialQuery: true };
  await vscode.commands.executeCommand("workbench.action.chat.open", prompt);
}
