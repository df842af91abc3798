// "New Script": from nothing to a tool that Chat can call.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as vscode from "vscode";
import { folderPaths } from "./place";
import type { WindowSettings } from "./settings/window";

const FOLDER = "tools";
const CORE = "mcpserver_core.sh";

/** The template for each file of the script. */
function filesOf(name: string): Record<string, string> {
  return {
    [`${name}.sh`]: "script.sh",
    [`assets/${name}_config.json`]: "config.json",
    [`assets/${name}_tools.json`]: "tools.json",
  };
}

export async function newScript(context: vscode.ExtensionContext, settings: WindowSettings): Promise<void> {
  const folder = join(folderPaths()[0] ?? "/", FOLDER);
  const name = await vscode.window.showInputBox({
    title: "Bash MCP: New Script",
    prompt: `A name for the script. It goes in ${FOLDER}/.`,
    value: "my-tools",
    validateInput(typed) {
      if (!/^\w[\w-]{0,63}$/.test(typed) || `${typed}.sh` === CORE) return "Use letters, digits, - and _.";
      const taken = Object.keys(filesOf(typed)).find((file) => existsSync(join(folder, file)));
      return taken && `${FOLDER}/${taken} already exists.`;
    },
  });
  if (!name) return;

  const shipped = (file: string): string => readFileSync(context.asAbsolutePath(join("sdk", file)), "utf8");
  for (const [file, template] of Object.entries(filesOf(name))) {
    mkdirSync(dirname(join(folder, file)), { recursive: true });
    const mode = file.endsWith(".sh") ? 0o777 : 0o666;
    writeFileSync(join(folder, file), shipped(`template/${template}`).replaceAll("__NAME__", name), {
      flag: "wx",
      mode,
    });
  }
  if (!existsSync(join(folder, CORE))) writeFileSync(join(folder, CORE), shipped(CORE));
  await vscode.window.showTextDocument(vscode.Uri.file(join(folder, `${name}.sh`)));
  settings.addScript({ path: `${FOLDER}/${name}.sh` });
  void vscode.window.showInformationMessage(
    `${name} is ready. In Chat's agent mode, try: Greet me with the ${name} tool.`,
  );
}
