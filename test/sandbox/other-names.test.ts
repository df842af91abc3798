// A path can be mounted in several places, as WSL does with the whole system. What is hidden is hidden in all of them.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { useSandboxScratch } from "./scratch";

describe("a path with more than one name", () => {
  const scratch = useSandboxScratch();
  /** Starts the server with more mounts, in namespaces of its own. */
  const startWith = (mounts, args = []) =>
    scratch.start(args, { before: `set -- bwrap --dev-bind / / ${mounts} "$@"` });

  function folder(name) {
    fs.mkdirSync(join(scratch.top, name));
    return join(scratch.top, name);
  }

  it("is hidden under each, as is a part of it that is mounted elsewhere", async () => {
    for (const name of [".ssh/key", ".aws/sso/token", "private/diary"]) scratch.write(`../home/${name}`, "secret\n");
    scratch.write("../home/notes", "secret\n");
    const [home, again, part] = [scratch.env.HOME, folder("again"), folder("part")];
    const server = await startWith(`--bind ${home} ${again} --bind ${home}/.aws/sso ${part}`, ["--hide", "~/private"]);
    const files = [`${again}/.ssh/key`, `${again}/private/diary`, `${part}/token`, `${again}/notes`];
    assert.equal(await server.output(`cat ${files.join(" ")} 2>/dev/null || echo refused`), "refused");
  });

  it("gives no way to the real /tmp, nor to a socket of the user's", async () => {
    const file = scratch.tmpPath();
    fs.writeFileSync(file, "secret\n");
    const { connections } = await scratch.listen(undefined, { path: scratch.path("../home/agent.sock") });
    const [tmp, again] = [folder("tmp-again"), folder("again")];
    const server = await startWith(`--bind /tmp ${tmp} --bind ${scratch.env.HOME} ${again}`);
    const connect = `curl -sm 5 --unix-socket ${again}/agent.sock http://localhost/`;
    assert.equal(await server.output(`ls -A ${tmp}; ${connect} || echo refused`), "refused");
    assert.equal(connections(), 0);
  });

  it("is hidden in the folders that WSL shares between its systems", async () => {
    const mounts = ["wsl", "wslg", "other"].map((name) => `--ro-bind ${folder(name)} /mnt/${name}`);
    for (const name of ["wsl", "wslg", "other"]) scratch.write(`../${name}/file`, `${name}\n`);
    const server = await startWith(`--tmpfs /mnt ${mounts.join(" ")}`);
    assert.equal(await server.output("cat /mnt/*/file"), "other");
  });
});
