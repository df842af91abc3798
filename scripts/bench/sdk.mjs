// What a call costs on a script that sources sdk/mcpserver_core.sh. Its tool runs no program, so all of it is ours.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { interleaved, ms } from "./measure.mjs";

const CALLS = 31;
const MOST_JQ_RUNS = 2;
// In time, not as a ratio: jq 1.6 starts several times slower than later releases do.
const MOST_MS = 200;

const CORE = fileURLToPath(new URL("../../sdk/mcpserver_core.sh", import.meta.url));
const SCRIPT = 'source "$1"; tool_echo() { echo "$1"; }; run_mcp_server';
const COUNTING_JQ = '#!/bin/sh\necho >>"$JQ_RUNS"\nPATH=${PATH#*:} exec jq "$@"\n';

/** Hands `use` a function that makes one checked call on a server that has already answered one. */
async function withServer(folder, env, use) {
  const files = { MCP_TOOLS_LIST_FILE: join(folder, "tools.json"), MCP_LOG_FILE: join(folder, "bench.log") };
  const server = spawn("bash", ["-c", SCRIPT, "bench", CORE], {
    env: { ...process.env, ...files, ...env },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const closed = once(server, "close");
  const replies = createInterface(server.stdout)[Symbol.asyncIterator]();
  async function call() {
    const params = { name: "echo", arguments: { text: "hello" } };
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`);
    const { value } = await replies.next();
    if (JSON.parse(value ?? "{}").result?.content[0].text !== JSON.stringify(params.arguments)) {
      throw new Error(`The benchmark's script answered ${value ?? "nothing"}`);
    }
  }
  try {
    await call();
    return await use(call);
  } finally {
    server.stdin.end();
    await closed;
  }
}

function timeRow(folder) {
  return withServer(folder, {}, async (call) => {
    const [ours, bare] = await interleaved(CALLS, [call, () => execFileSync("jq", ["-n", "null"])]);
    return {
      work: "A call to a tool written in bash",
      ours: ms(ours),
      theirs: `${ms(bare)} (jq -n)`,
      ratio: `${(ours / bare).toFixed(1)}× as long`,
      goal: `under ${MOST_MS} ms`,
      met: ours < MOST_MS,
    };
  });
}

function countRow(folder) {
  const bin = join(folder, "bin");
  const runs = join(folder, "runs");
  mkdirSync(bin);
  writeFileSync(join(bin, "jq"), COUNTING_JQ, { mode: 0o755 });
  return withServer(folder, { PATH: `${bin}:${process.env.PATH}`, JQ_RUNS: runs }, async (call) => {
    writeFileSync(runs, "");
    for (let i = 0; i < CALLS; i++) await call();
    const perCall = readFileSync(runs).length / CALLS;
    return {
      work: "The core's jq runs for that call",
      ours: String(perCall),
      goal: `at most ${MOST_JQ_RUNS}`,
      met: perCall > 0 && perCall <= MOST_JQ_RUNS,
    };
  });
}

export async function sdkRows() {
  const folder = mkdtempSync(join(tmpdir(), "bash-mcp-bench-"));
  try {
    writeFileSync(join(folder, "tools.json"), JSON.stringify({ tools: [{ name: "echo" }] }));
    return [await timeRow(folder), await countRow(folder)];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
