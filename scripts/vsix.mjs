// Packs what is built into a VSIX. docs/internals/publishing.md says why the repository's address matters.
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { findVsix, listVsixFiles, readJson, root } from "./project.mjs";

/** The pages that VS Code and the Marketplace show, in which vsce refuses a link that it cannot resolve. */
const PAGES = ["README.md", "CHANGELOG.md"];
const RELATIVE = String.raw`\((?!\w+://|mailto:|#)[^)]+\)`;

/** Drops the pictures and keeps the links' text, which reads better than broken ones do. */
const withoutRelativeLinks = (markdown) =>
  markdown
    .replace(new RegExp(String.raw`!\[[^\][]*\]${RELATIVE}`, "g"), "")
    .replace(new RegExp(String.raw`\[([^\][]*)\]${RELATIVE}`, "g"), "$1")
    .replace(/<img\s[^>]*src=["'](?!\w+:)[^>]*>/g, "");

/** Leaves one VSIX in the root and returns its path. It packs a copy, so that the checkout's files stay as they are. */
export async function packageExtension(repository) {
  const { createVSIX, listFiles, PackageManager } = await import("@vscode/vsce");
  const copy = mkdtempSync(join(tmpdir(), "bash-mcp-vsix-"));
  try {
    const files = await listFiles({ cwd: root, packageManager: PackageManager.None });
    for (const file of [...files, ".vscodeignore"]) cpSync(join(root, file), join(copy, file));

    const manifest = { ...readJson(join(root, "package.json")), scripts: undefined, ...(repository && { repository }) };
    writeFileSync(join(copy, "package.json"), JSON.stringify(manifest, null, 2));
    if (!manifest.repository) {
      for (const page of PAGES.map((name) => join(copy, name)).filter(existsSync)) {
        writeFileSync(page, withoutRelativeLinks(readFileSync(page, "utf8")));
      }
    }

    for (const earlier of listVsixFiles()) rmSync(earlier);
    await createVSIX({ cwd: copy, packagePath: root, dependencies: false, allowMissingRepository: true });
    return findVsix();
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
