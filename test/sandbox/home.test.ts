// A sandboxed command sees the project and the installed tools, and neither the rest of the home folder nor tokens.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { succeeding, useSandboxScratch, yes } from "./scratch";

describe("the private home", () => {
  const scratch = useSandboxScratch();
  const inHome = (name, text = "", mode) => scratch.write(`../home/${name}`, text, mode);
  const withPath = (...folders) => ({
    env: { PATH: [...folders.map((one) => `${scratch.env.HOME}/${one}`), scratch.env.PATH].join(":") },
  });

  it("starts empty, takes writes, outlives the server and belongs to one workspace", async () => {
    for (const name of [".toolrc", "Documents/tax", "other/.env"]) inHome(name, "real");
    const first = await scratch.start();
    assert.deepEqual(await succeeding(first, ["cat ~/.toolrc", "cat ~/Documents/tax", "cat ~/other/.env"]), []);
    await first.output("echo private > ~/.toolrc");
    await first.client.close();
    assert.equal(await (await scratch.start()).output("cat ~/.toolrc"), "private");
    assert.equal(scratch.read("../home/.toolrc"), "real");
    scratch.write("../second/file", "");
    assert.deepEqual(await succeeding(await scratch.start(["--cwd", "../second"]), ["cat ~/.toolrc"]), []);
  });

  it("runs a tool with the installation around it, as pyenv and Cargo have, and keeps its cache private", async () => {
    inHome(".pyenv/shims/tool", '#!/bin/sh\nexec cat "$HOME/.pyenv/versions/1/name"\n', 0o755);
    inHome(".pyenv/versions/1/name", "one");
    for (const name of ["bin/cargo", "registry/old", "credentials.toml"]) inHome(`.cargo/${name}`);
    const server = await scratch.start([], withPath(".pyenv/shims", ".cargo/bin"));
    const allowed = [
      "tool",
      "cat ~/.cargo/bin/cargo",
      "mkdir -p ~/.cargo/registry/new",
      "touch ~/.cargo/.package-cache",
    ];
    const refused = ["touch ~/.pyenv/shims/x", "cat ~/.cargo/registry/old", "cat ~/.cargo/credentials.toml"];
    assert.deepEqual(await succeeding(server, [...allowed, ...refused]), allowed);
    assert.match((await server.script("touch ~/.pyenv/versions/1/x")).text, /access: \["write \S*\/\.pyenv"\]/);
  });

  it("follows a link on the PATH, as pipx makes, without showing the folder that programs share", async () => {
    const target = inHome(
      ".local/share/pipx/venvs/tool/bin/tool",
      '#!/bin/sh\ncat "${0%/*}/../share/pipx/venvs/tool/x"',
      0o755,
    );
    inHome(".local/share/pipx/venvs/tool/x");
    inHome(".local/share/other/data");
    inHome(".local/bin/README");
    fs.symlinkSync(target, scratch.path("../home/.local/bin/tool"));
    const server = await scratch.start([], withPath(".local/bin"));
    assert.deepEqual(await succeeding(server, ["tool", "cat ~/.local/share/other/data"]), ["tool"]);
  });

  it("lets micromamba make an environment beside the user's, and shows direnv's approvals", async () => {
    for (const name of ["micromamba/envs/old/x", "micromamba/pkgs/x", ".local/share/direnv/allow/x"]) inHome(name);
    const server = await scratch.start([], { env: { MAMBA_ROOT_PREFIX: `${scratch.env.HOME}/micromamba` } });
    const allowed = [
      ...["cat ~/micromamba/envs/old/x", "mkdir -p ~/micromamba/envs/new ~/micromamba/pkgs/new"],
      "cat ~/.local/share/direnv/allow/x",
    ];
    assert.deepEqual(await succeeding(server, [...allowed, "touch ~/micromamba/envs/old/y"]), allowed);
  });

  it("shows nothing through a link that a command has put on the PATH, or in the place of a folder", async () => {
    inHome("Documents/tax/2026/file");
    const options = { env: { PATH: `${scratch.dir}/bin:${scratch.env.PATH}`, VIRTUAL_ENV: `${scratch.dir}/venv` } };
    const args = ["--folder", "data", "--readable", "notes"];
    const first = await scratch.start(args, options);
    await first.output("for name in bin venv data notes; do ln -s ~/Documents/tax/2026 $name; done");
    for (const server of [first, await scratch.start(args, options)])
      assert.deepEqual(await succeeding(server, ["cat ~/Documents/tax/2026/file", "touch data/x"]), []);
  });

  it("shows the configuration of package managers, less its secrets", async () => {
    const files = {
      ".npmrc": "registry=https://kept.test/\n//kept.test/:_authToken=hush\n",
      ".gitconfig": '[url "https://me:hush@kept.test/"]\ninsteadOf = x\n[http]\nextraHeader = Authorization: hush\n',
      ".config/pip/pip.conf": "[global]\r\nindex-url = https://me:hush@kept.test/simple\r\n",
      ".condarc": "channels:\n  - https://kept.test/t/ab-hush/team\n",
      ".bundle/config": 'BUNDLE_GEMS__ACME__DEV: "me:hush"\nBUNDLE_MIRROR__ALL: "https://kept.test"\n',
      ".gradle/gradle.properties": "gpr.key=hush\nossrhPwd=hush\nmirror=kept.test\n",
      ".m2/settings.xml":
        "<url>kept.test</url><password>hush</password>\n<httpHeaders>\n<value>hush</value></httpHeaders>\n",
    };
    for (const [name, text] of Object.entries(files)) inHome(name, text);
    const server = await scratch.start();
    const names = Object.keys(files);
    assert.equal(
      await server.output(`cd; grep -l kept.test ${names.join(" ")}; ! grep -l hush ${names.join(" ")}`),
      names.join("\n"),
    );
  });

  it("shows `readable`, but a store of credentials only if it is named", async () => {
    for (const name of ["notes/a", ".aws/credentials", ".ssh/key"]) inHome(name);
    const server = await scratch.start(["--readable", "~", "--readable", "~/.aws"]);
    const allowed = ["cat ~/notes/a", "cat ~/.aws/credentials"];
    assert.deepEqual(await succeeding(server, [...allowed, "cat ~/.ssh/key", "touch ~/notes/b"]), allowed);
  });

  it("has the user's shortcut to the workspace", async () => {
    fs.symlinkSync(scratch.dir, scratch.path("../home/app"));
    await (await scratch.start()).inside("mkdir -p ~/app/made");
    assert.ok(scratch.exists("made"));
  });

  it("asks about a line that names a write to the real home", async () => {
    const server = await scratch.start([], { answer: yes });
    await server.bash("echo mine >> ~/.bashrc");
    assert.deepEqual([scratch.read("../home/.bashrc"), server.questions.length], ["mine\n", 1]);
  });

  it("withholds inherited secrets, but not those that the user or a command gives", async () => {
    const env = {
      ...{ NPM_TOKEN: "hush", DATABASE_URL: "postgres://me:hush@db.test/x", GIVEN_TOKEN: "1" },
      LOCAL_URL: "postgres://me:pw@localhost/x",
    };
    const server = await scratch.start(["--variable", "GIVEN_TOKEN", "--setup", "export SETUP_TOKEN=2"], { env });
    await server.inside("export OWN_TOKEN=3");
    const code =
      'cat /proc/*/environ 2>/dev/null | grep -ac hush || true; echo "$GIVEN_TOKEN $SETUP_TOKEN $OWN_TOKEN ${#LOCAL_URL}"';
    assert.equal(await server.output(code), `0\n1 2 3 ${env.LOCAL_URL.length}`);
  });
});
