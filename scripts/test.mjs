// npm test [-- PART... FILE... --grep TEXT]. A part is a folder of test/.
import { readdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { parseArgs } from "node:util";
import { findEditorNode, installBrowserEdition } from "./editor/install.mjs";
import { requirePrograms, requirePythonVenv } from "./programs.mjs";
import { installAndBuild, main, root } from "./project.mjs";
import { runSideBySide } from "./test/side-by-side.mjs";
import { packageExtension } from "./vsix.mjs";

const tests = join(root, "test");
const HOST_SUITE = "editor/host.test.ts";
/** Slowest first, so that no part runs alone at the end. A folder that is not named here comes last. */
const ORDER = ["editor", "server", "unit", "sandbox", "install", "panel", "workspace"];
/** The sandbox follows the machine's ports and sockets, so its tests must not see those of other tests. */
const OWN_NETWORK = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"];

const partOf = (file) => file.split("/")[0];
const rank = (part) => (ORDER.includes(part) ? ORDER.indexOf(part) : ORDER.length);

/** The test files that `names` select, by part, relative to test/. */
function select(names) {
  const all = readdirSync(tests, { recursive: true })
    // The files in editor/host need the extension host: HOST_SUITE runs them there.
    .filter((file) => file.endsWith(".test.ts") && !file.startsWith("editor/host/"))
    .sort();
  const parts = [...new Set(all.map(partOf))].sort((a, b) => rank(a) - rank(b));
  const named = names.flatMap((name) => {
    const path = parts.includes(name) ? name : relative(tests, resolve(process.env.INIT_CWD ?? ".", name));
    if (`${path}/`.startsWith("editor/host/")) return [HOST_SUITE];
    const found = all.filter((file) => path === "" || file === path || file.startsWith(`${path}/`));
    if (found.length === 0) throw new Error(`No tests in "${name}". Name a test file, or one of: ${parts.join(", ")}.`);
    return found;
  });
  const chosen = names.length > 0 ? all.filter((file) => named.includes(file)) : all;
  return parts
    .map((part) => ({ part, files: chosen.filter((file) => partOf(file) === part) }))
    .filter(({ files }) => files.length > 0);
}

function virtualDisplay() {
  if (process.platform !== "linux" || process.env.DISPLAY || process.env.WAYLAND_DISPLAY) return [];
  requirePrograms(["xvfb-run", "xauth"], "desktop VS Code with no display");
  return ["xvfb-run", "--auto-servernum"];
}

async function editorRuns(files) {
  await packageExtension();
  const { missing } = findEditorNode();
  if (!missing) {
    requirePrograms(["chromium", "ps"], "the editor tests");
    installBrowserEdition();
    return [{ files }];
  }
  const others = files.filter((file) => file !== HOST_SUITE).map((file) => `test/${file}`);
  if (!files.includes(HOST_SUITE)) throw new Error(`${missing} So these cannot run: ${others.join(", ")}`);
  console.log(`${missing} So the extension-host suite is given to desktop VS Code.`);
  if (others.length > 0) console.log(`Left out, since they drive the browser edition: ${others.join(", ")}`);
  return [{ files: [HOST_SUITE], launcher: [...virtualDisplay(), "env", "BASH_MCP_TEST_EDITOR=desktop"] }];
}

/** The sandbox is set up differently for root, so root runs its tests a second time as an ordinary user. */
function sandboxRuns(files) {
  if (process.platform !== "linux") throw new Error("The sandbox's tests need Linux. Try --doctor on this system.");
  requirePrograms(["bwrap", "nsenter", "curl", "cc", "make", "openssl", "ps"], "the sandbox's tests");
  requirePrograms(["chromium", "javac", "mvn", "psql"], "the tests of real tools in the sandbox");
  requirePythonVenv("the sandbox's tests");
  const asNobody = { variant: "as the user nobody", launcher: [...OWN_NETWORK, "env", "BASH_MCP_TEST_USER=nobody"] };
  return [{ files, launcher: OWN_NETWORK }, ...(process.getuid() === 0 ? [{ files, ...asNobody }] : [])];
}

/** Linux runs them a second time with the ways of macOS to read output and to list processes. */
function serverRuns(files) {
  requirePrograms(["ps"], "the server's tests");
  const likeMacOS = { variant: "like macOS", launcher: ["env", "BASH_MCP_LIKE_MACOS=1"] };
  return [{ files }, ...(process.platform === "linux" ? [{ files, ...likeMacOS }] : [])];
}

/** Installs what a part needs, and returns the mocha processes that test it. Throws if it cannot be tested here. */
async function runsOf({ part, files }) {
  if (part === "install") requirePrograms(["bwrap", "nsenter"], "the installed package's tests");
  if (part === "unit") requirePrograms(["curl", "javac"], "the test of the proxy on macOS");
  if (part === "panel") requirePrograms(["chromium"], "the panel's tests");
  const special = { editor: editorRuns, sandbox: sandboxRuns, server: serverRuns }[part];
  return ((await special?.(files)) ?? [{ files }]).map(({ variant, files, launcher }) => ({
    name: variant ? `${part}, ${variant}` : part,
    files: files.map((file) => join(tests, file)),
    launcher,
  }));
}

await main(async () => {
  const { values, positionals } = parseArgs({ options: { grep: { type: "string" } }, allowPositionals: true });
  const selected = select(positionals);
  requirePrograms(["git", "jq", "lsof", "python3"], "the tests");
  installAndBuild();

  const [runs, results] = [[], []];
  for (const selection of selected) {
    try {
      runs.push(...(await runsOf(selection)));
    } catch (error) {
      results.push({ name: selection.part, seconds: 0, passed: 0, failures: [error.message] });
    }
  }
  results.push(...(await runSideBySide(runs, values.grep ? ["--grep", values.grep] : [])));

  // The failures come again at the end, since that is often all that one sees of a long log.
  for (const { name, seconds, failures } of results) {
    console.log(`${failures.length > 0 ? "FAIL" : "ok  "}  ${name} (${seconds} s)`);
    for (const failure of failures) console.log(`${failure.replace(/^/gm, "        ")}\n`);
  }
  const passed = results.reduce((sum, result) => sum + result.passed, 0);
  const failed = results.flatMap(({ failures }) => failures).length;
  console.log(`\n${passed} passed, ${failed} failed`);
  if (failed > 0 || passed === 0) process.exitCode = 1;
});
