// What a sandboxed command can write and read.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { succeeding, useSandboxScratch, yes } from "./scratch";

describe("files in the sandbox", () => {
  const scratch = useSandboxScratch();

  it("takes writes in the workspace, in more folders and in /tmp, and fails all others", async () => {
    scratch.write("../other/file", "mine");
    scratch.write("../added/file", "");
    fs.symlinkSync("../other", scratch.path("away"));
    const server = await scratch.start(["--folder", "../added"]);
    const allowed = ["touch made", "touch ../added/made", "mktemp", "touch /dev/shm/made"];
    const refused = [
      ...["echo x > ../other/file", "echo x > away/file", "rm ../other/file", "ln ../other/file second-name"],
      ...["touch /var/tmp/made", "touch /run/made", "touch /dev/made", "touch /made"],
    ];
    assert.deepEqual(await succeeding(server, [...allowed, ...refused]), allowed);
    assert.deepEqual([scratch.read("../other/file"), scratch.exists("../added/made")], ["mine", true]);
  });

  it("adds nothing to the workspace", async () => {
    scratch.repository();
    const server = await scratch.start();
    assert.equal(await server.output("ls -A"), ".git\na.txt");
    assert.deepEqual(fs.readdirSync(scratch.dir), [".git", "a.txt"]);
  });

  describe("protected paths", () => {
    it("are read-only, and cannot be moved away with their parents", async () => {
      scratch.repository();
      scratch.repository("packages/inner");
      scratch.git("config", "core.hooksPath", "tools/hooks");
      scratch.git("config", "include.path", "../shared.gitconfig");
      const names = [
        "tools/hooks/pre-commit",
        "shared.gitconfig",
        ".vscode/tasks.json",
        ".mcp.json",
        "a.code-workspace",
      ];
      for (const name of names) scratch.write(name, "");
      const named = ["conf/settings.json", "conf/env.sh"];
      scratch.write(named[0], "{}");
      scratch.write(named[1], "A=1");
      const server = await scratch.start(["--settings", named[0], "--setup", `. ${named[1]}`]);
      const allowed = ["touch tools/other", "touch packages/inner/b.txt", "touch conf/other"];
      const refused = [
        ...[...names, ...named, ".git/config", "packages/inner/.git/config"].map((name) => `echo x >> ${name}`),
        ...[".git", "tools", "conf", ".mcp.json"].map((name) => `mv ${name} moved`),
        ...["touch .git/hooks/pre-commit", "touch tools/hooks/pre-push", "ln .git/config second-name"],
      ];
      assert.deepEqual(await succeeding(server, [...allowed, ...refused]), allowed);
    });

    it("include the real folder of a worktree", async () => {
      scratch.repository("../main");
      scratch.git("-C", "../main", "worktree", "add", "-q", "-b", "side", scratch.dir);
      const server = await scratch.start(["--folder", "../main"]);
      const refused = ["echo x > .git", "touch ../main/.git/hooks/x", "echo x > ../main/.git/worktrees/*/commondir"];
      assert.deepEqual(await succeeding(server, ["git status", ...refused]), ["git status"]);
    });

    it("stay so after an editor replaces one, and the shell keeps its state", async () => {
      scratch.write(".mcp.json", "old");
      const server = await scratch.start();
      await server.bash("kept=1; f() { echo $kept; }");
      fs.renameSync(scratch.write("next", "new"), scratch.path(".mcp.json"));
      scratch.write(".vscode/settings.json", "{}");
      assert.deepEqual(await succeeding(server, ["echo x > .mcp.json", "touch .vscode/tasks.json"]), []);
      assert.equal(await server.say("f"), "1");
    });

    for (const file of [".gitconfig", "included.gitconfig"]) {
      it(`include a folder of hooks that ~/${file} names while the shell runs`, async () => {
        scratch.repository();
        scratch.git("config", "--global", "include.path", scratch.write("../home/included.gitconfig", ""));
        scratch.write("hooks/README", "");
        const server = await scratch.start();
        for (const name of ["first", "second"]) await server.output(`touch hooks/${name}`);
        fs.appendFileSync(scratch.path(`../home/${file}`), "[core]\nhooksPath = hooks\n");
        assert.deepEqual(await succeeding(server, ["touch hooks/pre-commit"]), []);
      });
    }
  });

  describe("hidden paths", () => {
    it("cannot be read, by any name", async () => {
      const hidden = ["../home/.ssh/key", "../home/.netrc", "../dotfiles/aws/credentials", "private/notes", "key.txt"];
      for (const name of [...hidden, "../home/.toolrc"]) scratch.write(name, "text");
      fs.symlinkSync("../dotfiles/aws", scratch.path("../home/.aws"));
      const server = await scratch.start(["--hide", "private", "--hide", "key.txt", "--readable", "~"]);
      const refused = [...hidden.map((name) => `cat ${name}`), "cat /proc/1/root/$HOME/.ssh/key", "mv private moved"];
      assert.deepEqual(await succeeding(server, ["cat ~/.toolrc", ...refused]), ["cat ~/.toolrc"]);
    });

    it("include a store that a variable has moved", async () => {
      const hidden = ["../cargo/credentials.toml", "../cache/huggingface/token", "../docker/config.json"];
      for (const name of [...hidden, "../cargo/config.toml"]) scratch.write(name, "text");
      const [CARGO_HOME, XDG_CACHE_HOME, DOCKER_CONFIG] = ["cargo", "cache", "docker"].map((name) =>
        join(scratch.top, name),
      );
      const server = await scratch.start([], { env: { CARGO_HOME, XDG_CACHE_HOME, DOCKER_CONFIG } });
      const allowed = ["cat ../cargo/config.toml"];
      assert.deepEqual(await succeeding(server, [...allowed, ...hidden.map((name) => `cat ${name}`)]), allowed);
    });

    it("include a store under a relative XDG_CONFIG_HOME", async () => {
      for (const name of ["../config/gh/hosts.yml", "../config/other"]) scratch.write(name, "text");
      const server = await scratch.start([], { env: { XDG_CONFIG_HOME: "../config" } });
      const allowed = ["cat ../config/other"];
      assert.deepEqual(await succeeding(server, [...allowed, "cat ../config/gh/hosts.yml"]), allowed);
    });

    it("include each file of credentials that a variable names, but no device or folder", async () => {
      const hidden = ["../keys/first", "../keys/second", "../keys/google-10:30.json"];
      for (const name of [...hidden, "../keys/other"]) scratch.write(name, "text");
      const [first, second, google] = hidden.map((name) => join(scratch.top, name.slice("../".length)));
      const env = {
        KUBECONFIG: `${first}::${second}`,
        GOOGLE_APPLICATION_CREDENTIALS: google,
        AWS_CONFIG_FILE: "/dev/null",
        NETRC: join(scratch.top, "keys"),
      };
      const server = await scratch.start([], { env });
      const allowed = ["cat ../keys/other", "echo text >/dev/null"];
      assert.deepEqual(await succeeding(server, [...allowed, ...hidden.map((name) => `cat ${name}`)]), allowed);
    });

    it("are read outside, after a question, by a line that names a store which a variable has moved", async () => {
      const files = ["kubeconfig", "../config/gh/hosts.yml"];
      for (const file of files) scratch.write(file, "text");
      const env = { KUBECONFIG: scratch.path("kubeconfig"), XDG_CONFIG_HOME: join(scratch.top, "config") };
      const server = await scratch.start([], { env, answer: yes });
      for (const file of files) assert.equal((await server.bash(`cat ${file}`)).blocks[0], "text");
      assert.equal(server.questions.length, files.length);
    });

    it("include a file of credentials under /tmp, also after a line has named it", async () => {
      const KUBECONFIG = scratch.tmpPath();
      fs.writeFileSync(KUBECONFIG, "text");
      const server = await scratch.start([], { env: { KUBECONFIG }, answer: yes });
      assert.equal((await server.bash(`cat ${KUBECONFIG}`)).blocks[0], "text");
      assert.deepEqual(await succeeding(server, [`cat ${KUBECONFIG}`]), []);
    });

    it("include one that appears while the shell runs", async () => {
      const server = await scratch.start();
      await server.output("true");
      scratch.write("../home/.config/gh/hosts.yml", "text");
      assert.deepEqual(await succeeding(server, ["cat ~/.config/gh/hosts.yml"]), []);
    });

    it("include what this server and others store", async () => {
      const other = await scratch.start();
      await other.bash("touch made; seq 100000");
      const server = await scratch.start();
      const folders = [scratch.tmp, "~/.local/state/bash-mcp", "~/.cache/bash-mcp"].join(" ");
      assert.equal(await server.output(`find ${folders} ! -type d 2>/dev/null | wc -l`), "0");
      assert.notDeepEqual(fs.readdirSync(scratch.tmp), []);
    });

    it("include the user's sockets, also in the workspace", async () => {
      const server = await scratch.start();
      await server.output("true");
      const paths = [scratch.path("../home/agent.sock"), scratch.path("dev.sock"), scratch.tmpPath()];
      const sockets = await Promise.all(paths.map((path) => scratch.listen(undefined, { path })));
      const lines = paths.map((path) => `curl -m 5 --unix-socket "${path}" http://localhost/`);
      assert.deepEqual(await succeeding(server, lines), []);
      assert.deepEqual(
        sockets.map((socket) => socket.connections()),
        [0, 0, 0],
      );
    });
  });
});
