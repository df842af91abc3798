// These tests read the profile for macOS, whose first part the real library writes. Only on macOS could it be run.
import assert from "node:assert/strict";
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { PathTable, rowsOf } from "../../../src/policy";
import { RealTmp } from "../../../src/sandbox/tmp/real-tmp";
import { TmpStore } from "../../../src/sandbox/tmp/store";
import { tempFolderParent } from "../../../src/shell/temp-folder";

describe("the sandbox's profile for macOS", () => {
  let top, home, work, privateHome, backend, confinement, call, profile, tmp, usersProxy;
  const tunnels = [];

  /** Whether the last rule that covers the operation on the path allows it, which is how Seatbelt decides. */
  function allows(operation, path) {
    const covers = (rule) => {
      const [, operations, filters] = /^\(\w+((?: [\w*-]+)+)(.*)/s.exec(rule);
      const isIt = (name) =>
        ["default", operation].includes(name) || (name.endsWith("*") && operation.startsWith(name.slice(0, -1)));
      if (!operations.split(" ").some(isIt)) return false;
      const tests = [...filters.matchAll(/\((subpath|literal|regex) #?("(?:[^"\\]|\\.)*")\)/g)].map(([, how, text]) => {
        if (how === "regex") return RegExp(text.slice(1, -1)).test(path);
        return path === JSON.parse(text) || (how === "subpath" && path.startsWith(`${JSON.parse(text)}/`));
      });
      return filters.startsWith(")") || tests.includes(true);
    };
    const rules = profile.split(/^(?=\((?:allow|deny) )/m).slice(1);
    return rules.findLast(covers).startsWith("(allow");
  }
  const those = (operation, paths) => paths.filter((path) => allows(operation, path));

  before(async () => {
    top = fs.realpathSync(fs.mkdtempSync("/var/tmp/macos-"));
    home = join(top, "me");
    work = join(home, 'it\'s "a" $(project)');
    privateHome = join(home, ".cache/bash-mcp/sandbox/1/home");
    for (const file of [
      `${work}/.git/config`,
      `${work}/app/.env`,
      `${home}/.pyenv/x`,
      `${home}/.npmrc`,
      `${privateHome}/x`,
    ]) {
      fs.mkdirSync(dirname(file), { recursive: true });
      fs.writeFileSync(file, "real");
    }
    usersProxy = createServer(({ url }, response) => response.end(url));
    usersProxy.on("connect", ({ url }, socket) => (tunnels.push(url), socket.end("HTTP/1.1 502 Bad Gateway\r\n\r\n")));
    await once(usersProxy.listen(0, "127.0.0.1"), "listening");
    fs.mkdirSync(join(top, "tmp/users"), { recursive: true });
    tmp = new RealTmp(new TmpStore(work, join(top, "tmp")), () => false);
    tmp.open();
    tmp.update();
    const paths = new PathTable([
      ...tmp.rows(),
      { path: work, reason: "workspace" },
      { path: `${work}/.git/config`, reason: "git" },
      { path: `${work}/.mcp.json`, reason: "protected" },
      { path: `${work}/app/.env`, reason: "setting" },
      ...rowsOf("own", [`${home}/.cache/bash-mcp`]),
      { path: home, reason: "home", replacement: privateHome },
      { path: `${home}/.pyenv`, reason: "tool" },
      { path: `${home}/.npmrc`, reason: "configuration", content: "filtered" },
    ]);
    const outfile = join(top, "macos.cjs");
    const entryPoints = [join(__dirname, "../../../src/sandbox/macos.ts")];
    await build({
      entryPoints,
      outfile,
      bundle: true,
      platform: "node",
      loader: { ".sh": "text" },
      logLevel: "error",
    });
    const root = join(top, "own");
    const folders = { root, shellFiles: join(root, "files") };
    backend = await createRequire(__filename)(outfile).startMacOS({
      folders,
      tmp,
      network: { decide: async ({ name }) => name === "allowed.test", onUnreachable() {} },
      userEnv: () => ({ HTTP_PROXY: `http://127.0.0.1:${usersProxy.address().port}` }),
    });
    const env = { JAVA_TOOL_OPTIONS: "-Xmx1g", XDG_DATA_HOME: `${home}/.local/share`, PYENV_ROOT: `${home}/.pyenv` };
    confinement = backend.confine({ paths, env, variables: {} });
    call = confinement.wrap({
      program: "/bin/echo",
      args: ["it's $HOME", "`two`"],
      cwd: "/",
      env: { PATH: "/usr/bin" },
    });
    profile = fs.readFileSync(call.args[call.args.indexOf("-f") + 1], "utf8");
  });
  after(() => {
    backend.close();
    usersProxy.close();
    fs.rmSync(top, { recursive: true });
  });

  it("lets only the workspace and the private home be written, less protected paths, which need not exist", () => {
    const allowed = [`${work}/a`, `${work}/.git/index`, `${privateHome}/.cache/a`, `${confinement.variables.TMPDIR}/a`];
    const refused = [
      `${work}/.git/config`,
      `${work}/.mcp.json`,
      `${home}/.zshrc`,
      `${home}/.pyenv/x`,
      "/opt/homebrew/a",
    ];
    assert.deepEqual(those("file-write-data", [...allowed, ...refused]), allowed);
  });

  it("has none of the library's own rules, so that a package may hold an .idea", () => {
    assert.doesNotMatch(profile, /\.idea|\.gitmodules|\.git\/hooks/);
  });

  it("denies the real home, but for the tools", () => {
    const allowed = [`${home}/.pyenv/x`, `${work}/.git/config`, `${privateHome}/x`, "/usr/bin/git"];
    const refused = [
      `${home}/Documents/a`,
      `${home}/.npmrc`,
      `${work}/app/.env`,
      `${home}/.cache/bash-mcp/sandbox/2/a`,
    ];
    assert.deepEqual(those("file-read-data", [...allowed, ...refused]), allowed);
  });

  it("links what is shown into the private home, and leads programs there", () => {
    assert.equal(fs.readlinkSync(`${privateHome}/.pyenv`), `${home}/.pyenv`);
    assert.equal(fs.readFileSync(`${privateHome}/.npmrc`, "utf8"), "filtered");
    assert.ok(allows("file-read-data", fs.realpathSync(`${privateHome}/.npmrc`)));
    const { HOME, XDG_DATA_HOME, PYENV_ROOT, CLANG_MODULE_CACHE_PATH, JAVA_TOOL_OPTIONS } = confinement.variables;
    assert.deepEqual(
      [HOME, XDG_DATA_HOME, PYENV_ROOT, CLANG_MODULE_CACHE_PATH],
      [privateHome, `${privateHome}/.local/share`, undefined, `${privateHome}/.cache/clang`],
    );
    assert.match(JAVA_TOOL_OPTIONS, /^-Xmx1g .*-Duser\.home=/);
  });

  it("lets no writable folder be replaced, nor one that holds a limited path", () => {
    const kept = [work, privateHome, `${work}/.git`, `${work}/app`];
    assert.deepEqual(those("file-write-unlink", [...kept, `${work}/src`]), [`${work}/src`]);
  });

  it("lets Apple's mktemp work, and keeps the shared caches beside it read-only", () => {
    const folder = "/private/var/folders/ab/cd_123";
    const made = [`${folder}/T/tmp.Ab3dEf7hIj`, `${folder}/T/tmp.Ab3dEf7hIj/file`];
    assert.deepEqual(those("file-write-create", [...made, `${folder}/T/xcrun_db`, `${folder}/C/clang/a`]), made);
  });

  it("has a TMPDIR that leaves room for a socket's name, and keeps the servers' own folders out of /tmp", () => {
    assert.ok(`/private${new TmpStore(work).tmpdir}`.length <= 45);
    assert.equal(allows("file-read-data", "/private/tmp/bash-mcp-other/a"), false);
    for (const folder of ["/tmp", "/private/tmp", "/tmp/nix-shell.1"]) {
      assert.equal(tempFolderParent("darwin", folder), "/var/tmp");
      assert.equal(tempFolderParent("linux", folder), folder);
    }
    assert.equal(tempFolderParent("darwin", "/var/folders/a/b/T"), "/var/folders/a/b/T");
  });

  it("leaves the network only through the proxy, and lets certificates be verified", () => {
    assert.doesNotMatch(profile, /\(allow network\*\)/);
    assert.match(confinement.variables.HTTPS_PROXY, /^http:\/\/sandbox:[\w-]{36}@127\.0\.0\.1:\d+$/);
    assert.match(profile, /com\.apple\.trustd\.agent/);
  });

  it("keeps the user's entries of /tmp read-only, and takes one that comes during a call for the sandbox's", () => {
    assert.deepEqual(
      [allows("file-read-data", `${top}/tmp/users/a`), allows("file-write-data", `${top}/tmp/users/a`)],
      [true, false],
    );
    const makeDuring = (name, isInBackground, names = []) => {
      const command = { names, prefixes: [], opens: [], isInside: true, isInBackground: () => isInBackground };
      tmp.begin(command);
      fs.writeFileSync(join(top, "tmp", name), "");
      tmp.end(command);
    };
    makeDuring("call", false);
    makeDuring("job", true);
    makeDuring("named", true, ["named"]);
    const readOnly = tmp.rows().flatMap(({ path, reason }) => (reason === "usersTmp" ? basename(path) : []));
    assert.deepEqual(readOnly, ["job", "users"]);
  });

  it("lets real Java through the proxy, and no program that lacks the password and is not its own", async () => {
    const code = `class Get { public static void main(String[] urls) { for (String url : urls) try {
      System.out.println(new String(new java.net.URL(url).openStream().readAllBytes()));
    } catch (Exception error) { System.out.println(error.getMessage()); } } }`;
    fs.writeFileSync(join(top, "Get.java"), code);
    const urls = ["http://allowed.test/a", "http://other.test/", "https://allowed.test/"];
    const run = (env) =>
      promisify(execFile)("java", [join(top, "Get.java"), ...urls], { env: { PATH: process.env.PATH, ...env } });
    const { stdout } = await run(confinement.variables);
    assert.match(stdout, /^http:\/\/allowed\.test\/a\n.*403/);
    assert.deepEqual(tunnels, ["allowed.test:443"]);

    // It connects once its parent has ended.
    const { HTTP_PROXY } = confinement.variables;
    const asOrphan = async (proxy) => {
      const curl = `curl -s -o /dev/null -w '%{http_code}' -x ${proxy} http://allowed.test/`;
      return (await promisify(execFile)("sh", ["-c", `(while kill -0 $$; do sleep 0.05; done; ${curl}) &`])).stdout;
    };
    assert.deepEqual([await asOrphan(HTTP_PROXY), await asOrphan(HTTP_PROXY.replace("@", "x@"))], ["200", "407"]);
  }).timeout(60_000);

  it("passes the command's arguments on as text, and sets no variable but those that it names as its own", () => {
    const args = call.args.toSpliced(call.args.indexOf("/usr/bin/sandbox-exec"), 3);
    assert.equal(execFileSync(call.program, args, { encoding: "utf8" }), "it's $HOME `two`\n");
    assert.deepEqual(call.env, { PATH: "/usr/bin", ...confinement.variables });
  });
});
