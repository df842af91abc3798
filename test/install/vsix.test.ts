import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../package.json";
import { copyCheckout } from "./checkout";

describe("the VSIX", function () {
  this.timeout(300_000);
  let folder, root, vsix, files;
  before(() => {
    folder = mkdtempSync(join(tmpdir(), "vsix-"));
    root = copyCheckout(folder, { withPackages: true });
    execFileSync(process.execPath, ["scripts/package.mjs"], { cwd: root, stdio: "pipe" });
    vsix = join(root, `${manifest.name}-${manifest.version}.vsix`);
    const listing = execFileSync("python3", ["-m", "zipfile", "-l", vsix], { encoding: "utf8" });
    files = [...listing.matchAll(/^extension\/(\S+)/gm)].map(([, name]) => name);
  });
  after(() => rmSync(folder, { recursive: true, force: true }));

  it("is under 3 MB", () => assert.ok(statSync(vsix).size < 3e6));

  it("has every file that the manifest names, what the Marketplace asks for, and each platform's terminal", () => {
    const named = [
      ...JSON.stringify({ ...manifest, exports: 0, types: 0 }).matchAll(/"(?:\.\/)?((?:dist|media)\/[^"]+)"/g),
    ];
    const platforms = ["linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"].map(
      (one) => `dist/prebuilds/${one}/pty.node`,
    );
    const bundles = readdirSync(join(root, "dist")).filter((name) => name.endsWith(".js") && name !== "library.js");
    const wanted = [...named.map(([, file]) => file), ...bundles.map((name) => `dist/${name}`), ...platforms];
    const others = ["readme.md", "changelog.md", "LICENSE.txt", "dist/NOTICES.txt", "sdk/mcpserver_core.sh"];
    assert.deepEqual(
      [...wanted, ...others].filter((file) => !files.includes(file)),
      [],
    );
    assert.deepEqual(
      files.filter((file) => /^(src|test|node_modules)\//.test(file)),
      [],
    );
    assert.ok(readFileSync(join(root, manifest.icon)).readUInt32BE(16) >= 128, "the icon is too small");
  });

  it("has the licences of what it bundles", () => {
    const notices = readFileSync(join(root, "dist/NOTICES.txt"), "utf8");
    const names = [
      "@modelcontextprotocol/sdk",
      `@lydell/node-pty-${process.platform}-${process.arch}`,
      "@anthropic-ai/sandbox-runtime",
      "@xterm/headless",
      "@vscode/codicons",
      "preact",
      "unbash",
      "zod",
    ];
    assert.deepEqual(
      names.filter((name) => !notices.includes(`\n${name} `)),
      [],
    );
  });
});
