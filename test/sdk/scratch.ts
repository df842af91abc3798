// A scratch folder for each test, and the means to pipe requests through a script in it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";

export const ROOT = join(__dirname, "../..");
export const CORE = join(ROOT, "sdk/mcpserver_core.sh");

export const request = (id, method, params?) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
export const call = (name, args?) => request(1, "tools/call", { name, arguments: args });
export const outcome = ({ result }) => ({ text: result.content[0].text, isError: result.isError });

/** Call it inside `describe`. */
export function scratchFolder() {
  let folder;
  beforeEach(() => void (folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "bash mcp-")))));
  afterEach(() => fs.rmSync(folder, { recursive: true, force: true }));

  const path = (name = "") => join(folder, name);
  const read = (name) => fs.readFileSync(path(name), "utf8");

  function write(name, content) {
    fs.mkdirSync(dirname(path(name)), { recursive: true });
    fs.writeFileSync(path(name), content, { mode: 0o755 });
    return path(name);
  }

  async function bash(args, input: string | Buffer = "", env = {}) {
    // With a socket as its input, bash -c would read ~/.bashrc.
    const child = spawn("bash", ["--norc", ...args], {
      cwd: folder,
      env: { PATH: process.env.PATH, LANG: "C.UTF-8", ...env },
    });
    // A script that refuses to start closes its input unread.
    child.stdin.on("error", () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    return { stdout, stderr, code };
  }

  async function pipe(script, input, env = {}) {
    const ran = await bash([script], input, env);
    const lines = ran.stdout.split("\n").slice(0, -1);
    return { ...ran, replies: lines.map((line) => JSON.parse(line)) };
  }

  return { path, read, write, bash, pipe };
}
