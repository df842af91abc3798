// A real workspace in a scratch folder, and the one `check` that the rows of these tests go through.
import { deepEqual } from "node:assert/strict";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { disk } from "../../../src/files/disk";
import { type Context, judge, type ShellView } from "../../../src/policy";
import { defaultSettings, type Settings } from "../../../src/settings/table";

const FILES = `notes.md lib/one.js lib/deep/two.js .env.local tls.pem odd/--pre=x mirror/HEAD mirror/objects/o mirror/refs/r
  .vscode/tasks.json ../beyond/file ../home/file ../ours/state`;

export type Setup = Partial<Settings> & {
  allow?: string[];
  ask?: string[];
  deny?: string[];
  shell?: Partial<ShellView>;
};

/** Call it in a `describe`. `exit` is a link that leads out of the workspace, and `plain` one to a secret. */
export function scratch(parent = tmpdir(), moreFiles = "") {
  const top = fs.realpathSync(fs.mkdtempSync(join(parent, "policy-")));
  const root = join(top, "work space");
  before(() => {
    for (const name of `${FILES} ${moreFiles}`.trim().split(/\s+/)) {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), "b\na\n");
    }
    fs.symlinkSync("../beyond", join(root, "exit"));
    fs.symlinkSync("tls.pem", join(root, "plain"));
  });
  after(() => fs.rmSync(top, { recursive: true }));
  // A suite that is filtered out runs no hook.
  process.once("exit", () => fs.rmSync(top, { recursive: true, force: true }));

  function context({ allow = [], ask = [], deny = [], shell, ...settings }: Setup = {}): Context {
    const rules = Object.entries({ allow, ask, deny }).flatMap(([verdict, patterns]) =>
      patterns.map((pattern) => ({ pattern, verdict, origin: "user" })),
    ) as Settings["rules"];
    const variables = new Map(Object.entries({ HOME: join(top, "home"), PATH: "/usr/bin:/bin" }));
    const folders = { workspace: [root], ownFolders: [join(top, "ours")] };
    return {
      disk,
      settings: { ...defaultSettings("editor"), rules, ...folders, ...settings },
      shell: { cwd: root, variables, functions: new Set(), options: new Set(), ...shell },
    };
  }

  /** Rows stand a line each, or with ` ¦ ` between them. `↵` is a newline within one. */
  function check(verdict: string, rows: string, setup: Setup = {}) {
    const wrong = rows
      .trim()
      .split(/\s*\n\s*| ¦ /)
      .map((row) => ({ row, ...judge(row.replaceAll("↵", "\n"), context(setup)).reasons[0] }))
      .filter((got) => got.verdict !== verdict || got.why?.includes("not understood ("))
      .map((got) => `${got.row} → ${got.verdict}: ${got.why}`);
    deepEqual(wrong, []);
  }

  return { top, root, context, check };
}
