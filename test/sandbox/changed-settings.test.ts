// A session with the sandbox on, when the settings that shape a shell's start change.
import assert from "node:assert/strict";
import { join } from "node:path";
import { TestWindow, until, useScratch as useWorkspace } from "../workspace/scratch";
import { installed, useSandboxScratch } from "./scratch";

describe("a sandboxed session whose settings change", () => {
  let scratch, window, server;
  const box = useSandboxScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(async () => {
    window = new TestWindow(scratch, { folders: [box.dir], undoWorker: join(installed.root, "dist/undo-worker.js") });
    Object.assign(window.settings, { unlisted: "sandbox", env: { A_TOKEN: "given" } });
    scratch.open.push(window);
    await window.servers.check();
    server = await box.connect(["--socket", scratch.socket], { env: { A_TOKEN: "inherited" } });
  });

  it("has the new setup inside and outside, and still asks about a PATH that was changed inside", async () => {
    await server.bash("python3 -m venv --without-pip .venv; A=a; PATH=$PATH:/mine");
    window.settings.setup = "source .venv/bin/activate";
    const line = 'echo "$A $(command -v python) ${PATH##*:} $(type -t deactivate)"';
    const expected = `a ${box.path(".venv/bin/python")} /mine function`;
    const inside = await server.bash(line);
    assert.deepEqual([inside.blocks[0], inside.sandbox], [expected, true]);

    const outside = server.bash(`${line}; touch made`, { outside: true });
    const { questions } = window.workspace;
    const question = await until(() => questions.waiting[0]);
    assert.match(JSON.stringify(question), /PATH.*\/mine/);
    assert.doesNotMatch(JSON.stringify(question), /VIRTUAL_ENV/);
    questions.answer(question.id, { decision: "run" });
    assert.equal((await outside).blocks[0], expected);
  });

  it("takes the change on both sides though a command has made those variables read-only", async () => {
    window.settings.env = { A_TOKEN: "given", PROFILE: "prod" };
    window.settings.rules = [{ pattern: "sh show out", verdict: "outside", origin: "user" }];
    box.write("show", 'echo "<$A_TOKEN> $PROFILE"');
    await server.bash("readonly A_TOKEN PROFILE; f() { echo kept; }");
    window.settings.env = { PROFILE: "dev" };
    assert.equal((await server.bash("sh show; f")).blocks[0], "<> dev\nkept");
    assert.match((await server.bash("sh show out")).blocks[0], /^<(?!given).*> dev$/);
  });

  it("does not get an inherited secret when env no longer replaces it", async () => {
    box.write("show", 'echo "<$A_TOKEN>"');
    assert.equal((await server.bash("sh show")).blocks[0], "<given>");
    window.settings.env = {};
    assert.equal((await server.bash("sh show")).blocks[0], "<>");
  });
});
