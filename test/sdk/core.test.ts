import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync } from "node:fs";
import fc from "fast-check";
import { call, CORE, outcome, request, scratchFolder } from "./scratch";

const CONFIG = { protocolVersion: "2025-03-26", serverInfo: { name: "é // /* x */ ,]", version: "1" } };
const TOOLS = {
  tools: [{ name: "it" }, { name: "with-needs", inputSchema: { required: ["a", "b"] } }, { name: "undefined" }],
};
const CONFIG_FILE = "assets/mcpserverconfig.json";
const TOOLS_FILE = "assets/tools_list.json";
const PING = request(2, "ping");
const PONG = { jsonrpc: "2.0", id: 2, result: {} };

describe("the bash core", () => {
  const scratch = scratchFolder();

  beforeEach(() => {
    scratch.write("mcpserver_core.sh", readFileSync(CORE));
    scratch.write(CONFIG_FILE, JSON.stringify(CONFIG));
    scratch.write(TOOLS_FILE, JSON.stringify(TOOLS));
  });

  /** Serves `input` from a strict script whose tool `it` is `body`. */
  function serve(input, { body = 'printf "%s\\n" "$1"', before = "", after = "", env = {} } = {}) {
    const lines = ["set -euo pipefail", before, "source ./mcpserver_core.sh", after, `tool_it() { ${body}\n}`];
    lines.push("tool_with-needs() { echo ran; }", "tool_unlisted() { echo ran; }", 'run_mcp_server "$@"');
    return scratch.pipe(scratch.write("script.sh", lines.join("\n")), input, env);
  }

  describe("answers the call and the next request when a tool", () => {
    function check(title, body, text, isError = false, after = "") {
      it(title, async () => {
        const { replies, code, stderr } = await serve(call("it") + PING, { body, after });
        assert.deepEqual([outcome(replies[0]), replies[1], code, stderr], [{ text, isError }, PONG, 0, ""]);
      });
    }
    check("fails", "echo no; return 1", "no", true);
    check("exits in silence", "exit 3", "it failed with status 3 and printed nothing.", true);
    check("prints nothing", ":", "");
    check("execs", "exec echo gone", "gone");
    check("closes its output", "echo first; exec >&- 2>&-", "first");
    check("sets -e", "set -e; echo first; false; echo second", "first", true);
    check("goes past a failure, as in $(...)", "false; echo second", "second");
    check("reads stdin", "cat; echo read", "read");
    check("has an exit trap", "trap 'echo last' EXIT; echo first", "first\nlast");
    check("waits for its children", "echo child & wait; echo parent", "child\nparent");
    check("opens /dev/stdout", "echo a; echo b >/dev/stdout", "a\nb");
    check("prints blank lines", "printf '\\n a \\r\\n\\n\\n'", "\n a \r\n\n");
    check("prints NUL and stray bytes", "printf 'a\\0b\\377c'", "a\0b\ufffdc");
    check("stops in half a character", "printf 'a\\360'", "a\ufffd");
    check("prints what looks like a reply", `echo '{"id":2}'`, '{"id":2}');
    check("reads the script's globals", 'echo "$name $line"', "a b", false, "readonly name=a line=b");
    check("counts in the script's locale", "word=日本; echo ${#word}", "2");
    check("fails under an ERR trap", "echo no; return 1", "no", true, "set -E; trap 'exit 9' ERR");
    check("belongs to a script with its own log and IFS", "echo ok", "ok", false, "log() { echo loud; }; IFS=:");

    it("leaves a child behind, which lives on", async () => {
      const body = `(until [ -e go ]; do sleep 0.02; done; echo late; : >alive) & printf started`;
      const { replies } = await serve(call("it") + PING, { body });
      assert.deepEqual([outcome(replies[0]).text, replies[1]], ["started", PONG]);
      await scratch.bash(["-c", ": >go; until [ -e alive ]; do sleep 0.02; done"]);
    });

    it("moves and sets variables", async () => {
      const { replies } = await serve(call("it") + call("it"), { body: 'echo "$PWD ${seen-}"; cd /; seen=1' });
      assert.deepEqual(replies.map(outcome), Array(2).fill({ text: `${scratch.path()} `, isError: false }));
    });

    it("writes to stderr", async () => {
      const { replies, stderr } = await serve(call("it"), { body: "echo a >/dev/stderr; printf b >&2; echo c" });
      assert.deepEqual([outcome(replies[0]).text, stderr], ["c", "a\nb"]);
    });
  });

  describe("passes intact", () => {
    async function roundTrip(texts, after = "") {
      const input = texts.map((text) => call("it", { text })).join("");
      const { replies } = await serve(input, { body: `jq -r .text <<<"$1"`, after });
      assert.deepEqual(
        replies.map((reply) => outcome(reply).text),
        texts,
      );
    }
    it("text that looks like code", async () => {
      await roundTrip(['$(touch x) `touch x` "; touch x; " \\ %s * \\ud800', "-n", "a\0b", "\ufeffa\n\n"]);
      assert.equal(existsSync(scratch.path("x")), false);
    });
    it("any text", () => roundTrip(fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 15 })));
    it("text too long for an argument, under set -a", () => roundTrip(["a日本😀".repeat(30_000)], "set -a"));

    it("long numbers", async () => {
      const args = '{"n":[12345678901234567890,-0.12345678901234567891],"s":"\\\\\\":12345678901234567890\\\\"}';
      const { replies } = await serve(call("it", "ARGS").replace('"ARGS"', args));
      assert.equal(outcome(replies[0]).text, args);
    });

    it("all but half a surrogate pair", async () => {
      const { replies } = await serve(call("it", { text: "a\ud83d \\ud83d 😀" }));
      assert.deepEqual(JSON.parse(outcome(replies[0]).text), { text: "a\ufffd \\ud83d 😀" });
    });

    it("ids of every kind", async () => {
      const ids = ["0", "-1.5", "9007199254740993", '"7"', '""', '"a\\n\\"%s"', "null", "false", '[1,{"a":2}]'];
      const requests = [call("it"), request(1, "ping"), request(1, "nothing")];
      const input = ids.flatMap((id) => requests.map((line) => line.replace('"id":1', `"id":${id}`)));
      const { stdout } = await serve(input.join(""));
      assert.deepEqual(
        [...stdout.matchAll(/"id":(.*?),"(?:result|error)"/g)].map((found) => found[1]),
        ids.flatMap((id) => requests.map(() => id)),
      );
    });
  });

  describe("refuses, and serves on after,", () => {
    function check(title, input, code, message) {
      it(title, async () => {
        const { replies } = await serve(Buffer.concat([Buffer.from(input), Buffer.from(PING)]));
        assert.deepEqual([replies[0].error.code, replies[1]], [code, PONG]);
        assert.match(replies[0].error.message, message);
      });
    }
    check("broken JSON", "{oops\n", -32700, /Parse error/);
    check("two requests on a line", PING.trim() + PING, -32700, /Parse error/);
    check("a line that ends in half a character", [0xe6, 0x0a], -32700, /Parse error/);
    check("a batch", `[${PING.trim()}]\n`, -32600, /one JSON object/);
    check("null", "null\n", -32600, /one JSON object/);
    check("a request with no version", '{"id":1,"method":"ping"}\n', -32600, /jsonrpc/);
    check("an unknown method", request(1, "no/such"), -32601, /no\/such/);
    check("an unlisted tool", call("unlisted"), -32602, /not found: unlisted.*tools_list\.json/);
    check("a tool with no function", call("undefined"), -32602, /not found.*tool_undefined/);
    check("a call with no name", request(1, "tools/call", []), -32602, /not found/);
    check("arguments that are no object", call("it", false), -32602, /JSON object/);
  });

  it("names missing arguments, and takes empty ones as given", async () => {
    const { replies } = await serve(call("with-needs") + call("with-needs", { a: false, b: "" }));
    assert.deepEqual(replies.map(outcome), [
      { text: "Missing required argument: a, b", isError: true },
      { text: "ran", isError: false },
    ]);
  });

  it("answers no notification, response or blank line, and takes a BOM, CRLF and an open last line", async () => {
    const quiet = `${request(undefined, "notifications/initialized")}{"jsonrpc":"2.0","id":1,"result":{}}\n\n \t\r\n`;
    const { replies } = await serve(`\ufeff${PING.trim()}\r\n${quiet}${request(3, "prompts/list").trim()}`);
    assert.deepEqual(replies, [PONG, { jsonrpc: "2.0", id: 3, result: { prompts: [] } }]);
  });

  it("fills in a missing protocol version", async () => {
    scratch.write(CONFIG_FILE, "{}");
    const asked = ["2024-11-05", "1999-01-01", undefined];
    const { replies } = await serve(
      asked.map((protocolVersion) => request(1, "initialize", { protocolVersion })).join(""),
    );
    assert.deepEqual(
      replies.map((reply) => reply.result.protocolVersion),
      ["2024-11-05", "2025-11-25", "2025-11-25"],
    );
  });

  describe("reads its files", () => {
    const BOTH = request(1, "initialize") + request(2, "tools/list");

    function check(title, save) {
      it(title, async () => {
        scratch.write(CONFIG_FILE, save(JSON.stringify(CONFIG, null, 2)));
        scratch.write(TOOLS_FILE, save(JSON.stringify(TOOLS, null, 2)));
        const { replies } = await serve(BOTH);
        assert.deepEqual([replies[0].result, replies[1].result], [CONFIG, TOOLS]);
      });
    }
    check("with a BOM, CRLF and blank lines", (json) => `\ufeff\n${json}\n`.replaceAll("\n", "\r\n\r\n"));
    check("with comments", (json) => `/* a\n"b */ ${json.replaceAll("\n", ' // c"\n')}`);
    check("with trailing commas", (json) => json.replace(/\n *[\]}]/g, ",$&"));

    function checkNamed(title, content, cause) {
      it(`and names one that is ${title}`, async () => {
        for (const file of [CONFIG_FILE, TOOLS_FILE]) {
          if (content) scratch.write(file, content);
          else rmSync(scratch.path(file));
        }
        const { replies } = await serve(BOTH + call("it") + PING);
        [CONFIG_FILE, TOOLS_FILE, TOOLS_FILE].forEach((file, at) => {
          assert.match(replies[at].error.message, new RegExp(`${file} ${cause}`));
        });
        assert.deepEqual(replies[3], PONG);
      });
    }
    checkNamed("missing", undefined, "is missing");
    checkNamed("broken", '// note\n{\n"a" 1}', "is not valid JSON: .*line 3");
    checkNamed("no object", "[]", "must hold a JSON object");
    checkNamed("UTF-16", Buffer.from("\ufeff{}", "utf16le"), "is not UTF-8");

    it("again for each list", async () => {
      const body = `echo '{"tools":[]}' >"$MCP_TOOLS_LIST_FILE"`;
      const { replies } = await serve(call("it") + request(2, "tools/list"), { body });
      assert.deepEqual(replies[1].result, { tools: [] });
    });
  });

  describe("logs", () => {
    it("to a new folder, also after a cd, and to stderr on request", async () => {
      const env = { MCP_LOG_FILE: "logs/a.log", MCP_LOG_STDERR: "1" };
      const { replies, stderr } = await serve(call("it"), { body: "cd assets; log WARN '%s a'; log b", env });
      const lines = /^\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\] \[WARN\] %s a\n\[.*\] \[INFO\] b$/m;
      assert.match(scratch.read("logs/a.log"), lines);
      assert.match(stderr, /\[WARN\] %s a/);
      assert.equal(outcome(replies[0]).text, "");
    });

    it("nothing, and serves on, where the log cannot be written", async () => {
      const { replies } = await serve(call("it"), { body: "log a", before: "MCP_LOG_FILE=script.sh/a.log" });
      assert.deepEqual(outcome(replies[0]), { text: "", isError: false });
    });
  });

  it("starts nothing when sourced, and sets SCRIPT_DIR", async () => {
    const { stdout } = await scratch.bash(["-c", 'cd assets; source ../mcpserver_core.sh; echo "$SCRIPT_DIR"'], PING);
    assert.deepEqual([stdout, existsSync(scratch.path("mcpserver.log"))], [`${scratch.path()}\n`, false]);
  });

  it("says how to install a missing jq", async () => {
    const { code, stdout, stderr } = await serve(PING, { before: "PATH=/nowhere" });
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /jq is not on PATH.*install jq/);
  });

  it("runs jq twice for a call", async () => {
    scratch.write("bin/jq", '#!/bin/sh\nprintf x >>runs\nPATH=${PATH#*:} exec jq "$@"\n');
    const { replies } = await serve(call("it") + call("it"), { body: "cat runs", before: "PATH=$PWD/bin:$PATH" });
    // One at the start, to see that jq works.
    assert.deepEqual([replies.length, scratch.read("runs").length], [2, 1 + 2 * 2]);
  });
});
