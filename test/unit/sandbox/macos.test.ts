// These tests read the profile that the real library writes for macOS. Only on macOS could it be run.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { PathTable, rowsOf } from "../../../src/policy";
import { tempFolderParent } from "../../../src/shell/temp-folder";

describe("the sandbox's profile for macOS", () => {
  const work = "/Users/me/it's [a] $(project)";
  const cache = "/Users/me/.cache/bash-mcp/sandbox/1/cache";
  const hidden = ["/Users/me/.ssh", "/Users/me/.cache/bash-mcp/sandbox"];
  const paths = new PathTable([
    { path: work, reason: "workspace" },
    { path: `${work}/.git`, reason: "protected" },
    ...rowsOf("credentials", hidden),
    { path: "/Users/me/.cache", reason: "cache", replacement: cache },
  ]);
  let scratch, folders, backend, confinement, profile, command;

  /** Whether the last rule for `operation` that names the folder allows it, or undefined if none names it. */
  function allows(operation, folder) {
    const rules = profile.split(/^(?=\((?:allow|deny) )/m);
    const names = (rule) =>
      rule.split("\n")[0].includes(operation) && rule.includes(`(subpath ${JSON.stringify(folder)})`);
    return rules.findLast(names)?.startsWith("(allow");
  }

  /** The words of the line that would run `program` inside. */
  function wordsFor(program, ...args) {
    const call = { program, args, cwd: "/", env: { PATH: "/usr/bin" } };
    const line = backend.confine(paths, "/usr/bin").wrap(call).args.at(-1);
    return execFileSync("/bin/sh", ["-c", `printf '%s\\0' ${line}`], { encoding: "utf8" })
      .split("\0")
      .slice(0, -1);
  }

  before(async () => {
    scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "macos-")));
    const outfile = join(scratch, "macos.cjs");
    const entryPoints = [join(__dirname, "../../../src/sandbox/macos.ts")];
    await build({ entryPoints, outfile, bundle: true, platform: "node", loader: { ".sh": "text" }, logLevel: "error" });
    folders = { root: scratch, shellFiles: join(scratch, "files"), tmp: join(scratch, "tmp") };
    backend = await createRequire(__filename)(outfile).startMacOS({
      folders,
      filter: () => false,
      userEnv: () => ({ JAVA_TOOL_OPTIONS: "-Xmx1g" }),
    });
    confinement = backend.confine(paths, "/usr/bin");
    const words = wordsFor("/bin/echo", "it's $HOME", "`two`");
    [profile, command] = [words[words.indexOf("-p") + 1], words.at(-1)];
  });
  after(() => {
    backend.close();
    fs.rmSync(scratch, { recursive: true });
  });

  it("denies by default, and lets only the workspace and its own cache be written", () => {
    assert.match(profile, /^\(deny default/m);
    const folders = [work, cache, `${work}/.git`, "/Users/me/.ssh", "/Users/me", "/"];
    assert.deepEqual(
      folders.filter((folder) => allows("file-write*", folder)),
      [work, cache],
    );
    assert.equal(allows("file-write*", `${work}/.git`), false);
  });

  it("lets no writable folder be removed or replaced", () => {
    const rule = profile.split(/^(?=\((?:allow|deny) )/m).findLast((one) => one.startsWith("(deny file-write-unlink"));
    const isKept = (folder) => rule.includes(`(literal ${JSON.stringify(folder)})`);
    assert.deepEqual([work, cache, folders.tmp, folders.shellFiles].map(isKept), [true, true, true, true]);
  });

  it("does not follow a link that has taken the place of its temporary folder", () => {
    fs.mkdirSync(join(scratch, "elsewhere"));
    fs.symlinkSync(join(scratch, "elsewhere"), folders.tmp);
    const words = wordsFor("/bin/true");
    fs.rmSync(folders.tmp);
    assert.ok(!words[words.indexOf("-p") + 1].includes(join(scratch, "elsewhere")));
  });

  it("sets no variable but those that it names as its own, so that none is taken for a command's", () => {
    const [env, ...args] = wordsFor("/usr/bin/env", "-0");
    args.splice(args.indexOf("/usr/bin/sandbox-exec"), 3);
    const printed = execFileSync(env, args, { env: { PATH: "/usr/bin" }, encoding: "utf8" });
    const set = printed.split("\0").filter((entry) => entry && !/^(PATH|PWD|SHLVL|_)=/.test(entry));
    const own = Object.entries(confinement.variables).map(([name, value]) => `${name}=${value}`);
    assert.deepEqual(set.sort(), own.sort());
    assert.equal(confinement.variables.JAVA_TOOL_OPTIONS, "-Xmx1g -Djava.net.preferIPv4Stack=true");
  });

  it("keeps the servers' own folders out of /tmp, which commands can write to", () => {
    for (const folder of ["/tmp", "/private/tmp", "/tmp/nix-shell.1"]) {
      assert.equal(tempFolderParent("darwin", folder), "/var/tmp");
      assert.equal(tempFolderParent("linux", folder), folder);
    }
    assert.equal(tempFolderParent("darwin", "/var/folders/a/b/T"), "/var/folders/a/b/T");
  });

  it("hides credentials and other workspaces' caches", () => {
    assert.deepEqual(
      [...hidden, cache].map((folder) => allows("file-read*", folder)),
      [false, false, true],
    );
  });

  it("leaves the network only through the proxy, and moves the caches", () => {
    assert.doesNotMatch(profile, /\(allow network\*\)/);
    assert.match(confinement.variables.HTTPS_PROXY, /^http:\/\/srt:[\w-]{36}@127\.0\.0\.1:\d+$/);
    assert.equal(confinement.variables.npm_config_cache, `${cache}/npm`);
  });

  it("passes the command's arguments on as text", () => {
    assert.equal(execFileSync("/bin/sh", ["-c", command], { encoding: "utf8" }), "it's $HOME `two`\n");
  });
});
