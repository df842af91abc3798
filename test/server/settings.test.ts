import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { SERVER, useScratch } from "./scratch";

describe("settings as people write them", () => {
  const box = useScratch();

  it("may give a choice in any case, in a file and in flags", async () => {
    const file = box.write("s.json", '{ "bashMcp.rules": { "ls": "Deny" } }');
    const flags = ["--unlisted", " DENY", "--on-timeout", "Kill", "--tools", "Bash"];
    const server = await box.connect(["--settings", file, ...flags]);
    for (const line of ["ls", "touch a"]) assert.equal((await server.bash(line)).status, "denied", line);
  });

  it("may come through a pipe, which can be read only once", () => {
    const line = `"$0" "$1" --settings <(echo '{ "bashMcp.rules": { "ls": "deny" } }') --check ls`;
    const printed = execFileSync("bash", ["-c", line, process.execPath, SERVER], { encoding: "utf8" });
    assert.equal(JSON.parse(printed).verdict, "deny");
  });

  it("let nothing run while a key is misspelt, and name it", async () => {
    const file = box.write(".vscode/settings.json", '{ "bashMCP.unlisted": "deny" }');
    const { code, stderr } = await box.pipe("", ["--settings", file]);
    assert.deepEqual([code, stderr.includes('line 1: "bashMCP.unlisted" is not a setting')], [2, true], stderr);
    const { status, text } = await (await box.connect(["--window"])).bash("touch a");
    assert.deepEqual([status, text.includes("bashMCP.unlisted")], ["denied", true], text);
  });
});
