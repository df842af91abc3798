// The package as a stranger gets it: installed outside the checkout, with nothing else of ours in reach.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { toolCall } from "../server/scratch";
import { until, useScratch } from "../workspace/scratch";
import { copyCheckout } from "./checkout";

const ROOT = join(__dirname, "../..");

const TYPED = `import { BashServer, BashSession } from "vscode-bash-mcp";
const result: { output: string; exitCode: number } = await new BashSession({ timeout: 1 }).run("ls");
const text: string = (await new BashServer().bash({ command: result.output })).content[0].text;
// @ts-expect-error
await new BashServer().bash({ comand: text });
`;

/** Each block of `language` on a page, with the text block after it, which is what it prints. */
function examplesIn(page, language) {
  const markdown = fs.readFileSync(join(ROOT, page), "utf8");
  const found = [...markdown.matchAll(new RegExp("^```" + language + "\\n([^`]*)```\\n\\n```text\\n([^`]*)```", "gm"))];
  assert.ok(found.length > 0, `${page} has no examples`);
  return found.map(([, code, printed]) => ({ code, printed }));
}

const SOURCES = {
  "npm pack's tarball": (run, folder) =>
    join(
      folder,
      run(
        "npm",
        ["pack", "--silent", "--pack-destination", folder],
        copyCheckout(folder, { withPackages: true }),
      ).trim(),
    ),
  "a git+file: URL": (run, folder) => {
    const repository = copyCheckout(folder, { withPackages: false });
    const identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      [...identity, "commit", "-qm", "all"],
    ])
      run("git", args, repository);
    return `git+file://${repository}`;
  },
};

for (const [source, make] of Object.entries(SOURCES)) {
  describe(`installed from ${source}`, function () {
    this.timeout(600_000);
    let folder, app;
    const run = (program, args, cwd = app, input = "") => {
      const inherited = Object.entries(process.env).filter(([name]) => name !== "npm_config_local_prefix");
      const env = { ...Object.fromEntries(inherited), PATH: `${app}/node_modules/.bin:${process.env.PATH}` };
      return execFileSync(program, args, { cwd, input, env, encoding: "utf8", stdio: "pipe" });
    };

    before(() => {
      folder = fs.mkdtempSync(join(tmpdir(), "install-"));
      fs.mkdirSync((app = join(folder, "app")));
      fs.writeFileSync(join(app, "package.json"), '{ "type": "module" }');
      run("npm", ["install", "--prefer-offline", make(run, folder)]);
    });
    after(() => fs.rmSync(folder, { recursive: true, force: true }));

    it("brings no other package, and has the bash SDK", () => {
      assert.deepEqual(
        fs.readdirSync(join(app, "node_modules")).filter((name) => name[0] !== "."),
        ["vscode-bash-mcp"],
      );
      assert.ok(fs.existsSync(join(app, "node_modules/vscode-bash-mcp/sdk/mcpserver_core.sh")));
    });

    it("runs a job on a terminal", () => {
      const call = toolCall(1, "bash", { command: "[ -t 0 ] && echo on a tty", background: true, until: "tty" });
      const reply = run("bash-mcp", [], app, call);
      assert.equal(JSON.parse(reply).result.content[0].text, "on a tty");
    });

    it("answers as the manual's shell examples show", () => {
      for (const { code, printed } of [...examplesIn("docs/clients.md", "sh"), ...examplesIn("docs/rules.md", "sh")]) {
        assert.equal(run("bash", ["-ec", code]), printed);
      }
    });

    describe("in a project", () => {
      let scratch;
      useScratch((made) => (scratch = made));

      /** Resolves to the `_meta` of the reply to one command. */
      async function bash(flags, command) {
        const env = { PATH: process.env.PATH, HOME: scratch.home };
        const server = spawn(join(app, "node_modules/.bin/bash-mcp"), flags, { cwd: scratch.folder, env });
        server.stdin.write(toolCall(1, "bash", { command }));
        server.stdout.once("data", () => server.stdin.end());
        return JSON.parse(await text(server.stdout)).result._meta["bash-mcp/result"];
      }

      it("takes a command back, with --undo and --revert", async () => {
        scratch.write("notes.txt", "mine");
        const { id } = await bash(["--undo"], "rm notes.txt");
        assert.deepEqual(scratch.names(), []);
        run("bash-mcp", ["--revert", id], scratch.folder);
        assert.equal(scratch.read("notes.txt"), "mine");
      });

      it("confines a command, with --unlisted sandbox", async () => {
        const script = "open('inside', 'w'); import os; open(os.environ['HOME'] + '/outside', 'w')";
        const { sandbox, exitCode } = await bash(["--unlisted", "sandbox"], `python3 -c "${script}"`);
        assert.deepEqual([sandbox, exitCode, scratch.names()], [true, 0, ["inside"]]);
        assert.ok(!fs.existsSync(join(scratch.home, "outside")));
      });

      it("asks in the open window, with --window", async () => {
        const { questions } = (await scratch.window()).workspace;
        const reply = bash(["--window"], "touch made");
        questions.answer((await until(() => questions.waiting[0])).id, { decision: "run" });
        assert.deepEqual([(await reply).exitCode, scratch.names()], [0, ["made"]]);
      });
    });

    it("imports as the manual's example shows, with types that stand alone", () => {
      const [{ code, printed }] = examplesIn("docs/tools.md", "js");
      assert.equal(run(process.execPath, ["--input-type=module", "--eval", code]), printed);
      fs.writeFileSync(join(app, "typed.ts"), TYPED);
      const flags = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
      assert.equal(run(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), ...flags, "typed.ts"]), "");
    });
  });
}
