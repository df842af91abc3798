import assert from "node:assert/strict";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { outcome, ROOT, scratchFolder } from "./scratch";

describe("docs/scripts.md", () => {
  const scratch = scratchFolder();
  const page = readFileSync(join(ROOT, "docs/scripts.md"), "utf8");
  const blocks = [...page.matchAll(/^```(\w+)\n(.*?)^```$/gms)].map(([, language, code]) => ({ language, code }));
  const [installCheck, ...rest] = blocks;

  it("has an install check that lists three movies", async () => {
    symlinkSync(join(ROOT, "examples"), scratch.path("examples"));
    const { stdout } = await scratch.bash(["-ec", installCheck.code], "", { MCP_LOG_FILE: scratch.path("a.log") });
    assert.equal(JSON.parse(outcome(JSON.parse(stdout)).text).length, 3);
  });

  it("has shell examples that print what the page shows under them", async () => {
    assert.ok(rest.some(({ language }) => language === "text"));
    for (const [at, { language, code }] of rest.entries()) {
      if (language !== "sh") continue;
      const ran = await scratch.bash(["-ec", code.replaceAll("/path/to/checkout", '"$CHECKOUT"')], "", {
        CHECKOUT: ROOT,
      });
      const stdout = rest[at + 1]?.language === "text" ? rest[at + 1].code : "";
      assert.deepEqual(ran, { stdout, stderr: "", code: 0 });
    }
  });

  it("has configurations that parse", () => {
    const keys = rest
      .filter(({ language }) => language === "json")
      .flatMap(({ code }) => Object.keys(JSON.parse(code)));
    assert.deepEqual(keys, ["bashMcp.scripts", "servers", "mcpServers"]);
  });
});
