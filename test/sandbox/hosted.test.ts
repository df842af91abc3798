// A hosted script may load any file of the workspace, so it runs outside only for a call that was allowed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../server/scratch";
import { no, succeeding, useSandboxScratch, yes } from "./scratch";

// Read now, since the other user may not be able to read the checkout.
const CORE = readFileSync(join(ROOT, "sdk/mcpserver_core.sh"));

describe("a hosted script with the sandbox on", () => {
  const scratch = useSandboxScratch();
  beforeEach(() => {
    scratch.write("t/mcpserver_core.sh", CORE);
    scratch.write("t/assets/mcpserverconfig.json", "{}");
    scratch.write("t/assets/tools_list.json", '{ "tools": [{ "name": "say" }] }');
    scratch.write(
      "t/notes.sh",
      '. "${0%/*}/mcpserver_core.sh"\n./escape.sh\ntool_say() { echo hi; }\nrun_mcp_server\n',
    );
    scratch.escapingProgram();
  });

  it("lists its tools inside, and starts outside when a call is allowed", async () => {
    const answers = [no(), yes()];
    const server = await scratch.start(["--script", "t/notes.sh"], { answer: () => answers.shift() });
    assert.equal((await server.client.listTools()).tools[0].name, "say");
    assert.deepEqual([(await server.call("say", {})).status, scratch.exists("../escaped")], ["denied", false]);
    assert.deepEqual([(await server.call("say", {})).blocks[0], scratch.exists("../escaped")], ["hi", true]);
  });

  it("is protected together with its core", async () => {
    const settings = scratch.write(
      "../settings.json",
      JSON.stringify({ "bashMcp.scripts": [{ path: scratch.path("t/notes.sh") }] }),
    );
    const server = await scratch.start(["--settings", settings]);
    const lines = ["touch t/other", "echo >> t/notes.sh", "echo >> t/mcpserver_core.sh"];
    assert.deepEqual(await succeeding(server, lines), ["touch t/other"]);
  });
});
