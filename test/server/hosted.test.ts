import assert from "node:assert/strict";
import { join } from "node:path";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { eventually, gone, ROOT, useSandbox } from "./sandbox";

const SCRIPT = `#!/bin/bash
MCP_CONFIG_FILE=t/assets/config.json MCP_TOOLS_LIST_FILE=t/assets/tools.json MCP_LOG_FILE=t/log
source '${join(ROOT, "sdk/mcpserver_core.sh")}'
tool_echo() { jq -r .text <<<"$1"; }
tool_key() { echo "$SHOP_API_KEY"; }
tool_no() { echo refused; false; }
tool_flood() { seq 100000; }
tool_hang() { sh -c 'echo $$ >pid; exec sleep 600'; }
run_mcp_server
`;

describe("a hosted script", () => {
  const box = useSandbox();
  const listTools = (names) =>
    box.write("t/assets/tools.json", JSON.stringify({ tools: names.map((name) => ({ name })) }));
  const host = (args = [], options?, script = SCRIPT) => {
    box.write("t/assets/config.json", '{ "instructions": "Runs a shop." }');
    listTools(["echo", "key", "no", "flood", "hang"]);
    return box.connect(["--script", box.write("t/shop.sh", script), ...args], options);
  };

  it("is served in place of our tools, with its results masked and bounded", async () => {
    const server = await host([], { env: { SHOP_API_KEY: "k3y-of-the-shop" } });
    assert.equal(server.client.getInstructions(), "Runs a shop.");
    assert.equal((await server.client.listTools()).tools.length, 5);
    assert.equal((await server.call("echo", { text: "$(a)\n'é'" })).text, "$(a)\n'é'");
    assert.equal((await server.call("key", {})).text, "[masked: SHOP_API_KEY]");
    const flood = (await server.call("flood", {})).text;
    assert.ok(flood.length <= 30_000 && flood.includes("was cut") && !flood.includes("output with id"));
    for (const [tool, text] of [
      ["no", /^refused/],
      ["bash", /not found/i],
    ]) {
      const reply = await server.call(tool, {});
      assert.equal(reply.isError, true);
      assert.match(reply.text, text);
    }
  });

  it("goes by the rules, and a question shows the arguments", async () => {
    const server = await host(["--deny", "shop.sh key", "--ask", "shop.sh echo"], {
      answer: () => ({ action: "decline" }),
    });
    assert.equal((await server.call("key", {})).status, "denied");
    assert.equal((await server.call("echo", { text: "this" })).status, "denied");
    assert.match(server.questions[0].message, /shop\.sh echo[^]*"text": "this"/);
  });

  it("is ended by a cancel, and started again for the next call", async () => {
    const server = await host();
    const cancel = new AbortController();
    const call = server.call("hang", {}, { signal: cancel.signal });
    const pid = await box.pid("pid");
    cancel.abort();
    await assert.rejects(call);
    await gone(pid);
    assert.equal((await server.call("echo", { text: "back" })).text, "back");
  });

  it("gains a tool without a restart", async () => {
    const server = await host();
    await server.client.listTools();
    let told = false;
    server.client.setNotificationHandler(ToolListChangedNotificationSchema, () => void (told = true));
    box.write("t/shop.sh", SCRIPT.replace("tool_no", "tool_new"));
    listTools(["new"]);
    await eventually("the news of it", () => told);
    assert.equal((await server.call("new", {})).blocks[0], "refused");
  });

  const answering = (call) => `while read -r line; do
    id=$(jq .id <<<"$line")
    case $line in *'"initialize"'*) echo '{"id":'$id',"result":{}}' ;; *tools/call*) ${call} ;; esac
  done`;
  const RESULT = '"result":{"content":[{"type":"text","text":"fine"}]}';
  for (const [what, call, text] of [
    ["quotes the id", `echo '{"id":"'$id'",${RESULT}}'`, /^fine$/],
    ["sends a request first", `echo '{"id":'$id',"method":"ping"}'; echo '{"id":'$id',${RESULT}}'`, /^fine$/],
    ["ends with no newline", `printf '{"id":'$id',${RESULT}}'; exit`, /^fine$/],
    ["gives an error no id", `echo '{"id":null,"error":{"message":"unreadable"}}'`, /^unreadable/],
    ["writes broken JSON", `echo '{"jsonrpc":"2.0","result":"a"b"}'`, /not valid JSON/],
    ["gives no tool's result", `echo '{"id":'$id',"result":7}'`, /not a tool's result: 7/],
    ["falls silent", "echo stuck >&2; sleep 600", /stuck\n\[shop\.sh: timed out/],
  ]) {
    it(`is understood, with no #! line, when it ${what}`, async () => {
      const file = box.write("shop.sh", answering(call), 0o755);
      const server = await box.connect(["--script", file], { env: { BASH_MCP_TIMEOUT_MS: "3000" } });
      assert.match((await server.call("any", {})).text, text);
    });
  }

  it("is refused with CRLF line ends, by name", async () => {
    const server = await host([], {}, SCRIPT.replaceAll("\n", "\r\n"));
    await assert.rejects(server.client.listTools(), /shop\.sh has CRLF/);
  });

  for (const [script, cause] of [
    ["echo 'no jq here' >/dev/stderr; exit 3", /shop\.sh did not answer initialize \(exit code 3\)[^]*no jq here/],
    ["echo thinking >&2; sleep 600", /shop\.sh did not answer initialize \(silent[^]*thinking/],
  ]) {
    it(`is named with its stderr after: ${script}`, async () => {
      const server = await host([], { env: { BASH_MCP_TIMEOUT_MS: "1000" } }, script);
      await assert.rejects(server.client.listTools(), cause);
      assert.match((await server.call("echo", {})).text, /shop\.sh/);
    });
  }
});
