// A server with --window, started by a client that passes on little of the environment.
import assert from "node:assert/strict";
import { useScratch as useWorkspace } from "../workspace/scratch";
import { useScratch } from "./scratch";

describe("the variables that a server takes from its window", () => {
  let scratch;
  const box = useScratch();
  useWorkspace((made) => (scratch = made));

  /** The window is in this process, so its environment is ours. */
  let ownEnv;
  beforeEach(() => void (ownEnv = { ...process.env }));
  afterEach(() => {
    for (const name of Object.keys(process.env)) if (!(name in ownEnv)) delete process.env[name];
    Object.assign(process.env, ownEnv);
  });

  async function valuesInCommand(windowEnv, clientEnv = {}, settingsEnv = {}) {
    Object.assign(process.env, windowEnv);
    const window = await scratch.window({ folders: [box.dir] });
    Object.assign(window.settings, { env: settingsEnv, mask: false });
    window.settings.unlisted = "allow";
    const server = await box.connect(["--window"], { env: { HOME: scratch.home, ...clientEnv } });
    const lines = (await server.bash("env")).blocks[0].split("\n");
    const valueOf = (name) => lines.find((line) => line.startsWith(`${name}=`))?.slice(name.length + 1);
    return Object.fromEntries(Object.keys(windowEnv).map((name) => [name, valueOf(name)]));
  }

  it("are those that git and builds need", async () => {
    const needed = {
      SSH_AUTH_SOCK: "/private/tmp/com.apple.launchd.AbCdEf1234/Listeners",
      JAVA_HOME: "/opt/java",
      NODE_EXTRA_CA_CERTS: "/opt/company.pem",
      https_proxy: "http://me:zq81hd72kq6@proxy.example:8080",
    };
    assert.deepEqual(await valuesInCommand(needed), needed);
  });

  it("are no secrets, and none of the editor's own", async () => {
    const values = await valuesInCommand({
      NPM_TOKEN: "zq81hd72kq6Lm40",
      DATABASE_URL: "postgres://me:zq81hd72kq6@db.example/app",
      SOMETHING: `ghp_${"zq81".repeat(9)}`,
      VSCODE_IPC_HOOK: "/run/editor.sock",
      ELECTRON_RUN_AS_NODE: "1",
    });
    assert.deepEqual(Object.values(values), Array(5).fill(undefined));
  });

  it("replace none of the client's, the settings' or our own, and come last on the PATH", async () => {
    const values = await valuesInCommand(
      { FROM_CLIENT: "window", FROM_SETTINGS: "window", REMOVED: "window", PAGER: "less", PATH: "/opt/brew:/bin" },
      { FROM_CLIENT: "client", PATH: "/usr/bin:/bin" },
      { FROM_SETTINGS: "settings", REMOVED: null },
    );
    assert.deepEqual(Object.values(values), ["client", "settings", undefined, "cat", "/usr/bin:/bin:/opt/brew"]);
  });
});
