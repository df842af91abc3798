// npm start: from a fresh clone to an editor with the extension in it.
import { once } from "node:events";
import { realpathSync } from "node:fs";
import { join } from "node:path";
import { signalIfAlive, startBrowserEdition } from "./editor/browser.mjs";
import { cachePath } from "./editor/cache.mjs";
import { installBrowserEdition } from "./editor/install.mjs";
import { FIRST_SETTINGS, profileArguments, seedProfile } from "./editor/profile.mjs";
import { findProgram, run } from "./programs.mjs";
import { findVsix, installAndBuild, main, root } from "./project.mjs";
import { packageExtension } from "./vsix.mjs";

const examples = join(root, "examples");
const NEXT = 'In the editor, press F1 and run "Bash MCP: Try It". It needs no model and no sign-in.';

function callServer() {
  const params = { name: "bash", arguments: { command: 'echo "Hello from bash $BASH_VERSION"; ls' } };
  const request = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  console.log(`\nOne call through the server:\n--> ${request}`);
  const options = { cwd: examples, input: `${request}\n`, stdio: "pipe", timeout: 60_000 };
  const reply = run(process.execPath, [join(root, "dist/server.js")], options);
  console.log(`<-- ${reply}`);
  const { result } = JSON.parse(reply);
  if (result?.isError !== false) throw new Error("The call failed: the reply above says why.");
  console.log(`${result.content.map((block) => block.text).join("")}\n`);
}

/** In a remote terminal and in WSL, `code` only talks to the user's own editor, and would install into their profile. */
function findDesktop() {
  const code = findProgram("code");
  if (!code) return undefined;
  const file = realpathSync(code);
  return file.includes("/remote-cli/") || (process.env.WSL_DISTRO_NAME && file.startsWith("/mnt/")) ? undefined : code;
}

function openDesktop(code) {
  const profile = cachePath("desktop-profile");
  seedProfile(profile, "settings.json", FIRST_SETTINGS);
  const args = [...profileArguments(profile), ...(process.getuid() === 0 ? ["--no-sandbox"] : [])];
  run(code, [...args, "--install-extension", findVsix(), "--force"]);
  run(code, [...args, "--disable-workspace-trust", "--new-window", examples]);
  console.log(`\nVS Code is opening ${examples}, with its profile in ${profile}.\n${NEXT}`);
}

async function serveBrowserEdition() {
  const edition = installBrowserEdition();
  const profile = cachePath("browser-profile");
  seedProfile(profile, "settings.json", FIRST_SETTINGS);
  const flags = ["--disable-workspace-trust", examples];
  const { child, password, address } = startBrowserEdition({ edition, profile, vsix: findVsix(), flags });
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  stop.signal.addEventListener("abort", () => signalIfAlive(-child.pid, "SIGTERM"));

  const url = `${await address}?folder=${encodeURIComponent(examples)}`;
  console.log(`\nOpen      ${url}\nPassword  ${password}\n\n${NEXT}\nCtrl+C here stops the editor.`);
  const [status, signal] = await once(child, "exit");
  signalIfAlive(-child.pid, "SIGKILL");
  if (!stop.signal.aborted) throw new Error(`The editor ended (${signal ?? status}). Its logs are under ${profile}.`);
}

await main(async () => {
  installAndBuild();
  await packageExtension();
  callServer();
  const code = findDesktop();
  if (code) openDesktop(code);
  else await serveBrowserEdition();
});
