// No server runs in these tests: the window alone tells what is wrong with a script's file.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { until, useScratch } from "./scratch";

describe("the notice about a hosted script's file", () => {
  let scratch, window, file;
  useScratch((given) => (scratch = given));
  const notices = () => [...window.problems.values()].join("\n");
  const good = () => `#!/bin/bash\ntouch '${scratch.path("ran")}'\nshopt -s extglob\ncase a in @(a|b)) ;; esac\n`;
  const MISSING = /^The script is missing: t\/shop\.sh\. Put it back, or remove it from the settings\.$/;

  /** As an editor does that saves by renaming. */
  function save(text, mode = 0o755) {
    scratch.write("t/shop.tmp", text);
    chmodSync(scratch.path("t/shop.tmp"), mode);
    rmSync(file, { recursive: true, force: true });
    renameSync(scratch.path("t/shop.tmp"), file);
  }

  function list(...paths) {
    window.settings.scripts = paths.map((path) => ({ path }));
    window.settingsChanged.fire();
  }

  beforeEach(async () => {
    file = scratch.path("t/shop.sh");
    save(good());
    window = await scratch.window();
    list(file);
  });

  const replacedBy = (make) => () => {
    rmSync(file);
    make();
  };
  for (const [what, spoil, text] of [
    ["is deleted", () => rmSync(file), MISSING],
    ["loses its folder", () => rmSync(scratch.path("t"), { recursive: true }), MISSING],
    ["is a link to nothing", replacedBy(() => symlinkSync("nothing", file)), MISSING],
    ["is replaced by a folder", replacedBy(() => mkdirSync(file)), /t\/shop\.sh is a folder/],
    ["is replaced by a FIFO", replacedBy(() => execFileSync("mkfifo", [file])), /not an ordinary file/],
    // Root can read a file whatever its mode.
    ["cannot be read", replacedBy(() => symlinkSync("shop.sh", file)), /t\/shop\.sh cannot be read/],
    ["is no shell script and not executable", () => save("#!/usr/bin/env python3\n", 0o644), /not executable.*chmod/],
    ["gets CRLF line ends", () => save(good().replaceAll("\n", "\r\n")), /CRLF/],
    ["is saved with an error", () => save(`${good()}fi\n`), /t\/shop\.sh has an error on line 5: .* token "fi"\./],
    ["gets an error in place", () => scratch.write("t/shop.sh", `${good()}echo \`a\n`), /line 5: .*matching backtick/],
    ["has an error and is not executable", () => save(`${good()}[[ a b ]]\n`, 0o644), /line 5: conditional/],
    ["has an error and uses env", () => save("#!/usr/bin/env bash\nfi\n"), /error on line 2/],
    ["has an error for sh", () => save("#!/bin/sh\nfi\n"), /error on line 2/],
  ]) {
    it(`comes when it ${what}, and goes when it is mended, with nothing run`, async () => {
      spoil();
      await until(() => text.test(notices()));
      assert.doesNotMatch(notices(), /`|\bE[A-Z]{4,}\b/);
      save(good());
      await until(() => notices() === "");
      assert.equal(existsSync(scratch.path("ran")), false);
    });
  }

  it("goes when the script is renamed back", async () => {
    renameSync(file, scratch.path("away"));
    await until(() => MISSING.test(notices()));
    renameSync(scratch.path("away"), file);
    await until(() => notices() === "");
  });

  it("goes with the script's setting, as does what its server has said", async () => {
    rmSync(file);
    await (await window.connect()).request("problem", { key: file, text: "It did not answer." });
    await until(() => window.problems.size === 2);
    list();
    assert.equal(notices(), "");
  });

  for (const [what, script, mode] of [
    ["a bash script that is not executable", () => good(), 0o644],
    ["a script in another language", () => "#!/usr/bin/env python3\nprint(1)\n", 0o755],
    ["a shell that only the script names, which is not started", () => `#!${scratch.top}/bash\nfi\n`, 0o755],
  ]) {
    it(`says nothing of ${what}`, async () => {
      scratch.write("../bash", good());
      chmodSync(scratch.path("../bash"), 0o755);
      rmSync(file);
      await until(() => notices() !== "");
      save(script(), mode);
      await until(() => notices() === "");
      assert.equal(existsSync(scratch.path("ran")), false);
    });
  }
});
