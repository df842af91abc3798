// A scratch workspace, and the built server in it, driven by the MCP SDK's own client or by a bare pipe.
import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

export const ROOT = join(__dirname, "../..");
export const SERVER = join(ROOT, "dist/server.js");

export async function eventually(what, holds) {
  for (const end = Date.now() + 20_000; !(await holds()); await sleep(15)) {
    if (Date.now() > end) throw new Error(`Waited in vain for ${what}`);
  }
}

/** A zombie counts as gone: in a container nothing may ever collect it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) [ZX] /.test(fs.readFileSync(`/proc/${pid}/stat`, "latin1"));
  } catch {
    return false;
  }
}

export const gone = (pid) => eventually(`process ${pid} to end`, () => !isAlive(pid));
export const message = (id, method, params?) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;
export const toolCall = (id, name, args) => message(id, "tools/call", { name, arguments: args });

class Connection {
  questions = [];
  stderr = "";
  client;
  transport;

  constructor(launch, answer) {
    this.client = new Client({ name: "test", version: "0" }, { capabilities: answer ? { elicitation: {} } : {} });
    this.transport = new StdioClientTransport({ ...launch, stderr: "pipe" });
    this.transport.stderr.on("data", (chunk) => (this.stderr += chunk));
    if (!answer) return;
    this.client.setRequestHandler(ElicitRequestSchema, ({ params }) => (this.questions.push(params), answer(params)));
  }

  /** `options` are the SDK's, and `chat`. */
  async call(name, args, { chat, ...options }: Record<string, unknown> = {}) {
    const _meta = chat ? { "vscode.conversationId": chat } : undefined;
    const result = await this.client.callTool({ name, arguments: args, _meta }, undefined, options);
    const blocks = result.content.map(({ text }) => text);
    return { ...result._meta?.["bash-mcp/result"], blocks, text: blocks.join(""), isError: result.isError };
  }

  bash = (command, more?, options?) => this.call("bash", { command, ...more }, options);
  run = (command, more?, options?) => this.call("run", { command, ...more }, options);
  /** All that a command's reply says. */
  say = async (command, more?, options?) => (await this.bash(command, more, options)).text;
}

export class Scratch {
  /** The folder in which the scratch folder is made. */
  parent = tmpdir();
  server = SERVER;
  top;
  dir;
  tmp;
  env;
  #connections = [];

  open() {
    this.top = fs.realpathSync(fs.mkdtempSync(join(this.parent, "server-")));
    [this.dir, this.tmp] = [join(this.top, "it's here"), join(this.top, "tmp")];
    this.env = { PATH: process.env.PATH, HOME: join(this.top, "home"), TMPDIR: this.tmp, LANG: "C.UTF-8" };
    // With these set, the same tests run on another shell, such as a bash 3.2, or in the ways of macOS.
    for (const name of ["BASH_MCP_SHELL", "BASH_MCP_LIKE_MACOS"])
      if (process.env[name]) this.env[name] = process.env[name];
    for (const folder of [this.dir, this.tmp, this.env.HOME]) fs.mkdirSync(folder);
  }

  path = (name) => join(this.dir, name);
  exists = (name) => fs.existsSync(this.path(name));
  read = (name) => fs.readFileSync(this.path(name), "utf8");

  write(name, content, mode?) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content, { mode });
    return this.path(name);
  }

  /** The process id that a command writes to the file `name`. */
  async pid(name) {
    await eventually(`the file ${name}`, () => this.exists(name) && this.read(name).endsWith("\n"));
    return Number(this.read(name));
  }

  /** `before` is shell code to run in the server's process first. `answer` plays the user. */
  async connect(args = [], { env, answer, before = ":" }: Record<string, unknown> = {}) {
    const wrapped = ["-c", `${before}; exec "$@"`, "sh", process.execPath, this.server, ...args];
    const launch = { command: "/bin/sh", args: wrapped, cwd: this.dir, env: { ...this.env, ...(env as object) } };
    const connection = new Connection(launch, answer);
    this.#connections.push(connection);
    await connection.client.connect(connection.transport);
    return connection;
  }

  /** Runs Node with `input` on stdin, to its end. */
  node(args, input = "", env = {}) {
    const child = spawn(process.execPath, args, { cwd: this.dir, env: { ...this.env, ...env } });
    const got = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) child[name].setEncoding("utf8").on("data", (text) => (got[name] += text));
    child.stdin.on("error", () => {}).end(input);
    return new Promise((done) => child.on("close", (code) => done({ ...got, code })));
  }

  async pipe(input, args = [], env = {}) {
    const got = await this.node([this.server, ...args], input, env);
    return { ...got, lines: got.stdout.split("\n").flatMap((line) => (line ? JSON.parse(line) : [])) };
  }

  async close() {
    await Promise.all(this.#connections.splice(0).map(({ client }) => client.close()));
    fs.rmSync(this.top, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Call it in a `describe`: each test there gets it afresh. */
export function useScratch() {
  const scratch = new Scratch();
  beforeEach(() => scratch.open());
  afterEach(() => scratch.close());
  return scratch;
}
