import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { join } from "node:path";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";
import { eventually, gone, ROOT, useScratch } from "./scratch";
import { useScratch as useWindows } from "../workspace/scratch";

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
const BROKEN = SCRIPT.replace("tool_no() {", "tool_no() { if");

describe("a hosted script", () => {
  const box = useScratch();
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

  describe("that speaks only MCP 2026-07-28", () => {
    const script = `jq -c --unbuffered 'select(has("id")) | {jsonrpc: "2.0", id} + (
      if .params._meta["io.modelcontextprotocol/protocolVersion"] != "2026-07-28"
        or .params._meta["io.modelcontextprotocol/clientCapabilities"] == null
      then {error: {code: -32022, message: "Unsupported protocol version", data: {supported: ["2026-07-28"]}}}
      else {result: ({resultType: "complete"} + {
        "server/discover": {supportedVersions: ["2026-07-28"], instructions: "Is new."},
        "tools/list": {tools: [{name: "echo", inputSchema: {type: "object"}}], ttlMs: 1},
        "tools/call": {content: [{type: "text", text: .params.arguments.text}]}
      }[.method])} end)'`;

    for (const [when, before] of [
      ["at once", ""],
      ["slowly", "[ -e started ] || { touch started; sleep 3; }\n"],
    ]) {
      it(`is served when it starts ${when}`, async () => {
        const server = await host([], {}, before + script);
        assert.equal(server.client.getInstructions(), "Is new.");
        assert.equal((await server.client.listTools()).tools[0].name, "echo");
        assert.equal((await server.call("echo", { text: "hi" })).text, "hi");
      });
    }
  });

  it("is served although it refuses initialize, as long as its tools work", async () => {
    const server = await host([], {}, SCRIPT.replace("config.json", "missing.json"));
    assert.equal((await server.call("echo", { text: "hi" })).text, "hi");
  });

  for (const [script, cause] of [
    [
      `jq -c --unbuffered '{id, error: {message: "no \\(.method)"}}'`,
      /neither protocol.*no initialize.*no server\/discover/,
    ],
    ["cat >/dev/null", /did not answer initialize \(exit code 0\)/],
    ["while read -r _; do echo hello; done", /did not answer initialize \(exit code 0\)[^]*hello/],
  ]) {
    it(`is reported as the server starts, with no wait for the time limit: ${script}`, async () => {
      const server = await host([], {}, script);
      await eventually("the report", () => server.stderr.includes("shop.sh"));
      assert.match(server.stderr, cause);
      await assert.rejects(server.client.listTools(), cause);
    });
  }

  describe("in a window", () => {
    let scratch, window;
    useWindows((made) => (scratch = made));
    const openWindow = async () => {
      window = await scratch.window({ folders: [box.dir] });
      Object.assign(window.settings, { unlisted: "allow", scripts: [{ path: box.path("t/shop.sh") }] });
      window.settingsChanged.fire();
    };
    const notice = () => [...window.problems.values()].join("");
    const names = async (server) => (await server.client.listTools()).tools.map(({ name }) => name);
    const hostBeforeWindow = (script) => host(["--socket", scratch.socket], { env: { HOME: scratch.home } }, script);
    const hostInWindow = (script) => openWindow().then(() => hostBeforeWindow(script));
    const announcements = (server) => {
      const all = [];
      server.client.setNotificationHandler(ToolListChangedNotificationSchema, (one) => void all.push(one));
      return all;
    };

    it("holds its first list back until the window answers", async () => {
      const server = await hostBeforeWindow(SCRIPT);
      const listed = names(server);
      await server.client.ping();
      await openWindow();
      assert.equal((await listed).length, 5);
    });

    it("announces its tools to a client that asks no more, once a window answers", async () => {
      const told = announcements(await hostBeforeWindow(SCRIPT));
      await openWindow();
      await eventually("the tools to be announced", () => told.length > 0);
    });

    it("keeps its tools while the window is away", async () => {
      const server = await hostInWindow(SCRIPT);
      const tools = await names(server);
      await window.close();
      assert.deepEqual(await names(server), tools);
    });

    it("says that it is missing, and then that it is no longer listed, which needs no notice", async () => {
      const server = await hostInWindow(SCRIPT);
      window.settings.unlisted = "ask";
      renameSync(box.path("t/shop.sh"), box.path("t/away"));
      assert.match((await server.call("echo", {})).text, /^The script is missing: shop\.sh\. Put it back/);
      await eventually("the notice", () => /missing/.test(notice()));
      window.settings.scripts = [];
      window.settingsChanged.fire();
      renameSync(box.path("t/away"), box.path("t/shop.sh"));
      await names(server);
      assert.match((await server.call("echo", {})).text, /^[^(]*shop\.sh is not among the accepted bashMcp\.scripts$/);
      assert.equal(notice(), "");
    });

    it("starts while its folder is gone, and follows its files once that is back", async () => {
      await openWindow();
      await (await hostBeforeWindow(SCRIPT)).client.close();
      renameSync(box.path("t"), box.path("away"));
      const server = await box.connect(["--socket", scratch.socket, "--script", box.path("t/shop.sh")]);
      const told = announcements(server);
      assert.deepEqual(await names(server), []);
      await eventually("the notice", () => /^The script is missing[^:]*:[^:]*$/.test(notice()));
      renameSync(box.path("away"), box.path("t"));
      await eventually("the tools to be announced", () => told.length === 1 && notice() === "");
      listTools(["echo"]);
      await eventually("the new list to be announced", () => told.length === 2);
    });

    it("fails its call after a save with an error and keeps its tools, and the notice goes when it is mended", async () => {
      const server = await hostInWindow(SCRIPT);
      const tools = await names(server);
      box.write("t/shop.sh", BROKEN);
      const reply = await server.call("echo", { text: "hi" });
      assert.equal(reply.isError, true);
      assert.match(reply.text, /line 6: syntax error/);
      await eventually("the notice", () => /line 6: syntax error/.test(notice()));
      assert.deepEqual(await names(server), tools);
      box.write("t/shop.sh", SCRIPT);
      await eventually("the notice to go", () => notice() === "");
      assert.equal((await server.call("echo", { text: "hi" })).blocks[0], "hi");
    });

    it("lists no tools if it starts with an error, and announces them when it is mended", async () => {
      const server = await hostInWindow(BROKEN);
      assert.deepEqual(await names(server), []);
      await eventually("the notice", () => /syntax error/.test(notice()));
      const told = announcements(server);
      renameSync(box.write("t/shop.tmp", SCRIPT), box.path("t/shop.sh"));
      await eventually("the tools to be announced", () => told.length > 0 && notice() === "");
      assert.equal((await names(server)).length, 5);
    });
  });

  it("does not run an edit when it is saved, but when a call has been allowed", async () => {
    const server = await host();
    await server.client.listTools();
    let told = false;
    server.client.setNotificationHandler(ToolListChangedNotificationSchema, () => void (told = true));
    box.write("t/shop.sh", SCRIPT.replace("\n", "\ntouch ran\n"));
    listTools(["echo"]);
    await eventually("the new list", () => told);
    assert.equal(box.exists("ran"), false);
    await server.call("echo", { text: "hi" });
    assert.equal(box.exists("ran"), true);
  });

  it("is named on stderr when it is saved with an error, and is not run for that", async () => {
    const server = await host();
    box.write("t/shop.sh", BROKEN.replace("\n", "\ntouch ran\n"));
    await eventually("the report", () => /shop\.sh has an error on line 7/.test(server.stderr));
    assert.equal(box.exists("ran"), false);
  });

  it("is served although data follows its last command", async () => {
    const server = await host([], {}, `${SCRIPT}exit\n) not bash (\n`);
    assert.equal((await server.client.listTools()).tools.length, 5);
    assert.equal((await server.call("echo", { text: "hi" })).text, "hi");
  });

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
