// Our server and its peers, each as a process on stdio with a tool that runs a command.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { cached } from "../editor/cache.mjs";
import { root } from "../project.mjs";

const PEERS = [
  { name: "@sealgate/bash-mcp", version: "0.1.0", entry: "dist/index.js", tool: "run" },
  { name: "mcp-server-commands", version: "0.5.0", entry: "build/index.js", tool: "run_command" },
];

export const OURS = { name: "Bash MCP", file: join(root, "dist/server.js"), tool: "bash" };

/** In the user's cache, and so outside the project's dependencies. */
export function installPeers() {
  const specs = PEERS.map(({ name, version }) => `${name}@${version}`);
  const folder = cached(`peers-${PEERS.map(({ version }) => version).join("-")}`, (into) =>
    execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", into, ...specs], { stdio: "inherit" }),
  );
  return PEERS.map((peer) => ({ ...peer, file: join(folder, "node_modules", peer.name, peer.entry) }));
}

/** `home` must lie outside `cwd` for Undo and the sandbox. */
export async function start({ name, file, tool, args = [], variables }, cwd, home = cwd) {
  // A secret to look for, so that masking has work to do.
  const env = { PATH: process.env.PATH, HOME: home, LANG: "C.UTF-8", BENCH_API_TOKEN: "not-a-real-token-0123456789" };
  const child = spawn(process.execPath, [file, ...args], {
    cwd,
    env: { ...env, ...variables },
    stdio: ["pipe", "pipe", "ignore"],
  });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  let id = 0;
  async function request(method, params) {
    send({ id: ++id, method, params });
    const { value } = await lines.next();
    if (!value) throw new Error(`${name} ended without an answer to ${method}`);
    return JSON.parse(value).result;
  }
  await request("initialize", {
    protocolVersion: "2025-03-26",
    capabilities: {},
    clientInfo: { name: "bench", version: "0" },
  });
  send({ method: "notifications/initialized" });
  return {
    name,
    pid: child.pid,
    /** Whether it succeeded, with `expected` in its reply. */
    async run(command, expected, more) {
      const result = await request("tools/call", { name: tool, arguments: { command, ...more } });
      return !result.isError && result.content.some(({ text }) => text.includes(expected));
    },
    /** Resolves to the reply of another of its tools, and fails if that is an error. */
    async call(name, args) {
      const { isError, content } = await request("tools/call", { name, arguments: args });
      if (isError) throw new Error(`${name} failed: ${content[0].text}`);
      return content.map(({ text }) => text).join("");
    },
    async close() {
      child.kill();
      await once(child, "close");
    },
  };
}

/** A piece of work that fails the benchmark unless the command succeeds with `expected` in its reply. */
export const checked = (server, command, expected, more) => async () => {
  if (!(await server.run(command, expected, more))) throw new Error(`${server.name} failed at: ${command}`);
};
