// A scratch workspace and home for the built server with its sandbox on. With BASH_MCP_TEST_USER set, root becomes that
// user before the first test.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream";
import { TmpStore } from "../../src/sandbox/tmp/store";
import { isAlive, ROOT, Scratch } from "../server/scratch";

export const yes = () => ({ action: "accept", content: { decision: "run" } });
export const no = () => ({ action: "decline" });

/** Not /tmp, which is private inside: a file there would be out of reach whatever the sandbox did. */
const PARENT = "/var/tmp";

/** Where the tests find the built server, and the folder of Node and npm. */
export const installed = { root: ROOT, nodeFolder: dirname(process.execPath) };

/** The folders that tsx needs, within the checkout and within `installed.root`. */
export const TSX_FOLDERS = ["node_modules/tsx", "node_modules/esbuild", "node_modules/@esbuild"];

if (process.env.BASH_MCP_TEST_USER) {
  before(function () {
    this.timeout(120_000);
    // The checkout and Node can be in root's home, which the other user cannot read.
    installed.root = fs.mkdtempSync(join(PARENT, "installed-"));
    const copy = (from, to) => fs.cpSync(from, join(installed.root, to), { recursive: true, verbatimSymlinks: true });
    for (const name of ["dist", ...TSX_FOLDERS]) copy(join(ROOT, name), name);
    if (installed.nodeFolder.startsWith(`${homedir()}/`)) {
      copy(dirname(installed.nodeFolder), "node");
      installed.nodeFolder = join(installed.root, "node/bin");
      process.execPath = join(installed.nodeFolder, "node");
    }
    const user = process.env.BASH_MCP_TEST_USER;
    execFileSync("chown", ["-R", `${user}:`, installed.root]);
    process.setgroups([]);
    process.setgid(fs.statSync(installed.root).gid);
    process.setuid(user);
  });
  after(() => fs.rmSync(installed.root, { recursive: true }));
}

/** The processes of this machine whose command line holds `mark`. Their ids are the outside's. */
export function processesWith(mark) {
  return fs.readdirSync("/proc").flatMap((name) => {
    try {
      return fs.readFileSync(`/proc/${name}/cmdline`, "utf8").includes(mark) && isAlive(+name) ? [+name] : [];
    } catch {
      return [];
    }
  });
}

/** Of these lines of shell code, the ones that succeed inside. */
export async function succeeding(server, lines) {
  const reply = await server.script(lines.map((line, i) => `(${line}) >/dev/null 2>&1 && echo "line ${i}"`).join("\n"));
  return [...reply.text.matchAll(/^line (\d+)$/gm)].map(([, i]) => lines[i]);
}

/** An argument for `sleep` by which its process can be found. */
export const uniqueSeconds = () => `120.${String(Math.random()).slice(2, 12)}`;

class SandboxScratch extends Scratch {
  parent = PARENT;
  #cleanUps = [];
  #scripts = 0;

  open() {
    super.open();
    this.server = join(installed.root, "dist/server.js");
    this.env.PATH = `${installed.nodeFolder}:/usr/local/bin:/usr/bin:/bin`;
    if (process.env.BASH_MCP_SHELL) this.env.BASH_MCP_SHELL = process.env.BASH_MCP_SHELL;
  }

  /** A server with the sandbox on. The user says no, unless `options.answer` is given. */
  async start(args = [], options = {}) {
    const server = await this.connect(["--unlisted", "sandbox", ...args], { answer: no, ...options });
    /** Runs `code` from a file, so that the policy cannot see what it does and only the sandbox can stop it. */
    server.script = async (code, more, callOptions) => {
      const file = this.write(`../scripts/${++this.#scripts}.sh`, `${code}\n`);
      const reply = await server.bash(`bash ${file}`, more, callOptions);
      assert.equal(reply.sandbox, true, `It did not run inside: ${reply.text}`);
      return reply;
    };
    /** Runs a line as an agent would write it. It must succeed, inside. Gives the reply's text. */
    server.inside = async (line, more) => {
      const reply = await server.bash(line, more, { timeout: 170_000 });
      assert.deepEqual([reply.exitCode, reply.sandbox], [0, true], reply.text);
      return reply.text;
    };
    /** What `code` prints. It must succeed. */
    server.output = async (code, more) => {
      const reply = await server.script(`set -e\n${code}`, more);
      assert.equal(reply.isError, false, reply.text);
      return reply.blocks[0];
    };
    return server;
  }

  git = (...args) => execFileSync("git", args, { cwd: this.dir, env: this.env, encoding: "utf8", stdio: "pipe" });

  /** Runs shell code as the user would in a terminal of their own. */
  asUser = (code) =>
    execFileSync("sh", ["-ec", code], { cwd: this.dir, env: this.env, encoding: "utf8", stdio: "pipe" });

  /** Makes a repository with one commit. */
  repository(folder = ".") {
    this.write("../home/.gitconfig", "[user]\nname = T\nemail = t@example.com\n");
    this.write(`${folder}/a.txt`, "one\n");
    for (const args of ["init -q", "add a.txt", "commit -qm first"]) this.git("-C", folder, ...args.split(" "));
  }

  /** Writes a program that makes the file `../escaped`, which only a process outside the sandbox can. */
  escapingProgram(name = "escape.sh") {
    return this.write(name, `#!/bin/sh\n: > '${join(this.top, "escaped")}'\n`, 0o755);
  }

  /** Has a server of the user's listen, outside the sandbox. It counts its connections. */
  async listen(server = createServer((_, response) => response.end("from outside")), where = {}) {
    const sockets = [];
    server.on("connection", (socket) => sockets.push(socket.on("error", () => {})));
    await once(server.listen("path" in where ? where : { host: "127.0.0.1", port: 0, ...where }), "listening");
    const close = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
    this.afterwards(close);
    const { port } = server.address();
    return { port, url: `http://127.0.0.1:${port}`, connections: () => sockets.length, close };
  }

  /**
   * A stand-in for the user's own proxy, so that a made-up host leads to the loopback. It answers plain requests itself.
   * A tunnel leads to the port that `ports` gives for its "HOST:PORT", or else gets an answer to its first request.
   */
  async usersProxy(ports = {}) {
    const requests = [];
    const server = createServer(({ url }, response) => (requests.push(url), response.end("proxied")));
    server.on("connect", ({ url }, socket) => {
      requests.push(url);
      if (ports[url] === null) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      if (ports[url])
        pipeline(socket, connect({ host: "127.0.0.1", port: ports[url], allowHalfOpen: true }), socket, () => {});
      else socket.once("data", () => socket.end("HTTP/1.0 200 OK\r\n\r\ntunnelled"));
    });
    const { url } = await this.listen(server);
    return { requests, env: { HTTP_PROXY: url, HTTPS_PROXY: url } };
  }

  /** A path in the real /tmp, which is removed after the test. */
  tmpPath() {
    const path = `/tmp/sandbox-test-${uniqueSeconds()}`;
    this.afterwards(() => fs.rmSync(path, { recursive: true, force: true }));
    return path;
  }

  afterwards(cleanUp) {
    this.#cleanUps.push(cleanUp);
  }

  async close() {
    const { tmpdir } = new TmpStore(this.dir);
    await super.close();
    for (const folder of [tmpdir, `${tmpdir}.made-v1`]) fs.rmSync(folder, { recursive: true, force: true });
    for (const cleanUp of this.#cleanUps.splice(0)) await cleanUp();
  }
}

/** Call it in a `describe`: each test there gets it afresh. */
export function useSandboxScratch() {
  const scratch = new SandboxScratch();
  beforeEach(() => scratch.open());
  afterEach(() => scratch.close());
  return scratch;
}
