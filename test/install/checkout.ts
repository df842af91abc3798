// Packing builds again, which would replace dist/ and the VSIX under the tests that run beside these. So it is done in a
// copy of the checkout.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "../../scripts/project.mjs";

/** Copies the files as they are, so that no test is of the last commit instead. Returns the copy's path. */
export function copyCheckout(into: string, { withPackages }: { withPackages: boolean }) {
  const copy = join(into, "checkout");
  const listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const files = execFileSync("git", listing, { cwd: root, encoding: "utf8" }).split("\0");
  for (const file of files) if (file && existsSync(join(root, file))) cpSync(join(root, file), join(copy, file));
  if (withPackages) symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  return copy;
}
