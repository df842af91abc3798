// What differs on macOS and under other editors, as far as Linux can stand in for them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import Module from "node:module";
import { join } from "node:path";
import { findEditorNode } from "../../scripts/editor/install.mjs";
import { eventually, isAlive, SERVER, toolCall, useScratch } from "./scratch";

describe("other platforms", () => {
  const box = useScratch();
  const realGit = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();

  it("keeps the compile cache of a newer Node in its own folder, and never in the temporary one", () => {
    const { node, missing } = Module.enableCompileCache ? { node: process.execPath } : findEditorNode();
    assert.ok(node, missing);
    execFileSync(node, [SERVER, "--version"], { env: box.env });
    assert.notDeepEqual(readdirSync(join(box.env.HOME, ".local/state/bash-mcp/compiled")), []);
    assert.deepEqual(readdirSync(box.tmp), []);
  }).timeout(300_000);

  it("works where the workspace, the home and the temporary folder lie behind a link, as /var does", async () => {
    const link = join(box.top, "var");
    symlinkSync(box.top, link);
    const [cwd, HOME, TMPDIR] = [box.dir, box.env.HOME, box.tmp].map((path) => path.replace(box.top, link));
    box.write("a/b/c/.env", "API_TOKEN=zq81hd72kq6Lm40\n");
    box.write("a/b/c/d/file", "zq81hd72kq6Lm40\n");
    const flags = ["--cwd", cwd, "--undo", "--unlisted", "ask", "--allow", "rm"];
    const server = await box.connect(flags, { env: { HOME, TMPDIR } });

    assert.match(await server.say(`cd "${box.path("a/b/c/d")}" && cat file`), /^\[masked: API_TOKEN\]/);
    const { id, text } = await server.bash(`rm "${cwd}/a/b/c/d/file"`);
    assert.match(text, /removed a\/b\/c\/d\/file/);
    assert.equal((await server.bash(`rm -r "${box.env.HOME}/.local/state/bash-mcp"`)).status, "denied");
    await server.client.close();
    await eventually("an empty temporary folder", () => readdirSync(box.tmp).length === 0);
    const { code, stderr } = await box.node([box.server, "--revert", id]);
    assert.deepEqual([code, box.exists("a/b/c/d/file")], [0, true], stderr);
  });

  it("takes a long message from a named FIFO, and ends when that is closed", () => {
    box.write("message", toolCall(1, "run", { command: "wc -c", stdin: "x".repeat(100_000) }));
    const script = `mkfifo in out; "$@" <in >out & exec 3>in 4<out; cat message >&3; head -n 1 <&4; exec 3>&-; wait $!`;
    const options = { cwd: box.dir, env: box.env, encoding: "utf8", timeout: 20_000 };
    assert.match(execFileSync("sh", ["-c", script, "sh", process.execPath, box.server], options), /100000/);
  });

  it("spares, at a timeout, what a command left running just before", async () => {
    const server = await box.connect();
    const [, { status }] = await Promise.all([
      server.bash("(sleep 600 >/dev/null 2>&1 & echo $! >pid)"),
      server.bash("sleep 600", { timeout_ms: 100 }),
    ]);
    assert.deepEqual([status, isAlive(await box.pid("pid"))], ["timeout", true]);
  });

  it("takes back what the Snap of VS Code changed in the environment", async () => {
    const env = {
      ...{ GTK_PATH: "/snap/gtk", GTK_PATH_VSCODE_SNAP_ORIG: "", GDK_BACKEND_VSCODE_SNAP_ORIG: "x11" },
      ...{ XDG_DATA_DIRS_VSCODE_SNAP_ORIG: "/usr/share", XDG_DATA_DIRS: "/snap/share:/usr/share" },
    };
    const server = await box.connect([], { env });
    assert.equal(
      await server.say("env | grep -E 'SNAP|^(G.K|XDG)_' | sort"),
      "GDK_BACKEND=x11\nXDG_DATA_DIRS=/usr/share",
    );
  });

  describe("the git of Undo", () => {
    /** A git that notes its use in a file. */
    function standIn(folder, name) {
      box.write(`${folder}/git`, `#!/bin/sh\n: >'${box.top}/ran-${name}'\nexec '${realGit}' "$@"\n`, 0o755);
      return box.path(folder);
    }
    const used = () => readdirSync(box.top).filter((name) => name.startsWith("ran-"));

    async function undoNewBranch(flags, PATH) {
      const git = (line) => execFileSync(realGit, line.split(" "), { cwd: box.dir, env: box.env, encoding: "utf8" });
      git("init -q -b main");
      git("-c user.name=T -c user.email=t@example.com commit -q --allow-empty -m first");
      const server = await box.connect(["--undo", ...flags], { env: { PATH } });
      await server.bash(`'${realGit}' branch new`);
      await server.call("undo", {});
      assert.equal(git("branch"), "* main\n");
    }

    it("is the first on the PATH, also in the home folder", async () => {
      await undoNewBranch([], `${standIn("../home/bin", "home")}:/usr/bin:/bin`);
      assert.deepEqual(used(), ["ran-home"]);
    });

    it("is the one that setup puts on the PATH", async () => {
      await undoNewBranch(["--setup", `PATH="${standIn("../brew/bin", "setup")}:$PATH"`], "/usr/bin:/bin");
      assert.deepEqual(used(), ["ran-setup"]);
    });

    it("is none that a sandboxed command could have written", async () => {
      const [inWorkspace, inFolder] = [standIn("bin", "workspace"), standIn("../more/bin", "folder")];
      mkdirSync(box.path("../links"));
      symlinkSync(join(inWorkspace, "git"), box.path("../links/git"));
      symlinkSync(inWorkspace, box.path("../linked"));
      const folders = [inWorkspace, "bin", inFolder, box.path("../links"), box.path("../linked")];
      await undoNewBranch(
        ["--folder", box.path("../more")],
        [...folders, standIn("../safe", "safe"), "/bin"].join(":"),
      );
      assert.deepEqual(used(), ["ran-safe"]);
    });
  });
});
