import assert from "node:assert/strict";
import { Intent } from "../../src/protocol/panel";
import { usePanel } from "./page";
import { grants, history, job, NOW, question, refused, row, running, examples, state } from "./states";

describe("panel: buttons and clocks", () => {
  const open = usePanel();

  function check(parts, buttons) {
    it(Object.keys(buttons).join(", "), async () => {
      const panel = await open(parts);
      for (const [name, intent] of Object.entries(buttons)) {
        await panel.button(name).press("Enter");
        await panel.pass(600);
        assert.deepEqual(await panel.intents(), [Intent.parse(intent)], name);
      }
    });
  }

  it("gives no two elements one id, however they arrive", async () => {
    const panel = await open({ running: [running("r")] });
    for (const { parts } of Object.values(examples)) {
      await panel.send(parts);
      await panel.pass(600);
      const ids = await panel.page.locator("[id]").evaluateAll((all) => all.map(({ id }) => id));
      assert.deepEqual(ids, [...new Set(ids)]);
    }
  });

  check(examples.empty.parts, {
    "Try it": { type: "tryIt" },
    "Turn on the sandbox": { type: "turnOnSandbox" },
    "Open Chat": { type: "openChat" },
    "No thanks": { type: "declineSetup" },
    "Use this setup": { type: "useSetup", setup: "source .venv/bin/activate" },
    "Stop Chat asking twice": { type: "askOnce" },
    "Edit rules": { type: "editRules" },
  });
  check(
    { ...examples.empty.parts, environment: { ...examples.empty.parts.environment, withoutChat: true } },
    { "Connect your agent": { type: "connectAgent" } },
  );
  check(
    { grants: grants("t"), notices: [{ id: "n", level: "info", text: "Hello", actions: ["Use it"] }] },
    {
      Dismiss: { type: "notice", id: "n" },
      "Use it": { type: "notice", id: "n", action: "Use it" },
      Accept: { type: "grants", token: "t", accept: true },
      "Not now": { type: "grants", token: "t", accept: false },
    },
  );
  check(
    { running: [running("r")] },
    {
      Stop: { type: "stop", id: "r" },
      "Continue in background": { type: "background", id: "r" },
      "Open output": { type: "openOutput", id: "r" },
    },
  );
  check(
    { jobs: [job("j")] },
    {
      Stop: { type: "stop", id: "j" },
      "Open in terminal": { type: "openTerminal", id: "j" },
      "http://localhost:5173/": { type: "openUrl", id: "j" },
    },
  );
  check({ jobs: [job("j", { terminal: false })] }, { "Open output": { type: "openOutput", id: "j" } });

  const rule = { pattern: "make all", verdict: "allow", origin: "user" };
  check(
    { history: history([row("1", "make", { decided: { by: "rule", rule }, ended: { exitCode: 2 } })], { matches: 9 }) },
    {
      "make all": { type: "showRule", id: "1" },
      Copy: { type: "copy", id: "1" },
      "Open output": { type: "openOutput", id: "1" },
      "Show more": { type: "moreHistory" },
      "Clear history": { type: "clearHistory" },
      "Hide the first steps": { type: "hideSteps" },
    },
  );
  check(
    { history: history([refused("1", "sudo ls", { by: "ban", lift: "sudo" })]) },
    {
      "Ask next time": { type: "askNextTime", id: "1" },
    },
  );

  check({ environment: { off: "No folder is open.", needsFolder: true } }, { "Open Folder": { type: "openFolder" } });
  check(
    { environment: { ...state({}).environment, sandboxProblem: "bubblewrap is not installed." } },
    { "Check Set-up": { type: "checkSetup" } },
  );

  it("offers a setup also once commands have run", async () => {
    const panel = await open({ ...examples.empty.parts, history: history([row("1", "make")]) });
    assert.match(await panel.text(), /This folder has \.venv/);
  });

  describe("the first steps", () => {
    const environment = (more) => ({ ...state({}).environment, ...more });
    const steps = ({ page }) =>
      page
        .locator(".steps li")
        .evaluateAll((all) =>
          all.map((step) => `${step.querySelector("[aria-label=Done]") ? "✓" : "-"} ${step.innerText.split("\n")[0]}`),
        );

    it("stay once a command has run, with those that were taken ticked", async () => {
      const panel = await open({
        environment: environment({ stepsDone: ["tryIt"] }),
        history: history([row("1", "ls")]),
      });
      const left = ["Turn on the sandbox", "Open Chat", "Stop Chat asking twice", "Edit rules"];
      assert.deepEqual(await steps(panel), ["✓ Try it", ...left.map((name) => `- ${name}`)]);
    });

    it("go when all are taken or the user hides them, except from an empty panel", async () => {
      const allDone = { sandbox: true, stepsDone: ["tryIt", "openChat", "askOnce", "editRules"] };
      for (const more of [allDone, { hidesSteps: true }]) {
        const panel = await open({ environment: environment(more), history: history([row("1", "ls")]) });
        assert.deepEqual(await steps(panel), []);
        await panel.send({ history: history([]) });
        assert.equal((await steps(panel)).length, 5);
      }
    });

    it("never say that the sandbox is on where it cannot work, and say why once", async () => {
      const notices = [{ id: "server sandbox", level: "warning", text: "It is the home folder.", actions: [] }];
      const checked = environment({ sandbox: true, sandboxProblem: "It is the home folder." });
      const panel = await open({ environment: environment({ sandbox: true }) });
      assert.match(await panel.text(), /The sandbox is on/);
      for (const parts of [{ notices }, { environment: checked }, { notices: [] }]) {
        await panel.send(parts);
        assert.deepEqual((await panel.text()).match(/The sandbox is on|home folder/g), ["home folder"]);
      }
    });
  });

  it("draws what a message has between backticks as code", async () => {
    const text = "Run `sudo apt install bubblewrap`.";
    const panel = await open({
      notices: [{ id: "n", level: "warning", text, actions: [] }],
      waiting: [question("q", "make", { problem: text, sandboxProblem: text })],
      history: history([row("1", "make", { ended: { why: text, warnings: [text] } })]),
    });
    assert.doesNotMatch(await panel.text(), /`/);
    assert.equal(await panel.page.locator("code", { hasText: "sudo apt install bubblewrap" }).count(), 5);
  });

  it("says of a workspace's setting that it turns the sandbox off", async () => {
    const panel = await open({ grants: { ...grants("t"), turnsSandboxOff: true } });
    assert.match(await panel.text(".grants"), /turns the sandbox off/);
    assert.doesNotMatch(await panel.text(".grants"), /give the agent more/);
  });

  it("puts a question above the settings that wait to be accepted", async () => {
    const panel = await open({ grants: grants("t"), waiting: [question("q")] }, { height: 700 });
    const [allow, accept] = [await panel.button("Allow").boundingBox(), await panel.button("Accept").boundingBox()];
    assert.ok(allow.y < accept.y && accept.y + accept.height < 700, `Allow at ${allow.y}, Accept at ${accept.y}`);
  });

  it("keeps a way back to settings that were postponed", async () => {
    const panel = await open({ grants: { ...grants("t"), postponed: true } });
    assert.equal(await panel.button("Accept").count(), 0);
    for (const answer of ["Not now", "Accept"]) {
      await panel.button("Review settings").press("Enter");
      await panel.pass(600);
      await panel.button(answer).press("Enter");
    }
    assert.deepEqual(
      (await panel.intents()).map(({ accept }) => accept),
      [false, true],
    );
  });

  it("says where a command runs and for which client, and what it waits for", async () => {
    const panel = await open({
      running: [running("r", { sandbox: true, client: "codex", awaitsSnapshot: true })],
      jobs: [job("j", { leftSandbox: true, leftBy: "1" })],
    });
    assert.match(await panel.text(), /codex[^]*first snapshot[^]*Outside the sandbox[^]*started with &/);
  });

  it("offers no background to a command that cannot go there", async () => {
    const panel = await open({ running: [running("r", { detachable: false })] });
    assert.deepEqual(await panel.page.locator(".live button").allInnerTexts(), ["Stop", "Open output"]);
  });

  it("says why it is off, and offers nothing to run", async () => {
    const panel = await open({ environment: { off: "No folder is open." } });
    assert.match(await panel.text(), /No folder is open\./);
    assert.equal(await panel.page.getByRole("button").count(), 0);
  });

  it("draws nothing before a whole state, and keeps what a later one leaves out", async () => {
    const panel = await open();
    await panel.send({ now: NOW, jobs: [] });
    assert.equal(await panel.text("#root"), "");
    await panel.send(state({ jobs: [job("j")] }));
    await panel.send({ now: NOW, running: [running("r")] });
    assert.match(await panel.text(), /npm run build[^]*npm run dev/);
  });

  it("ticks by the extension host's clock", async () => {
    const panel = await open({ running: [running("r")], jobs: [job("j")] }, { settled: false });
    const times = () => panel.page.locator(".time, .quiet-for").allInnerTexts();
    assert.deepEqual(await times(), ["12s", "up 12m 34s"]);
    await panel.pass(6500);
    assert.deepEqual(await times(), ["18s", "Quiet for 6s", "up 12m 40s"]);
    await panel.send({ now: NOW + 3_600_000 });
    assert.deepEqual(await times(), ["1h 0m", "Quiet for 1h 0m", "up 1h 12m"]);
  });

  it("keeps Stop in its place while output arrives", async () => {
    const panel = await open({ running: [running("r")] });
    const before = await panel.button("Stop").boundingBox();
    await panel.send({ running: [running("r", { lines: Array.from({ length: 50 }, (_, n) => `line ${n}`) })] });
    assert.deepEqual(await panel.button("Stop").boundingBox(), before);
    assert.match(await panel.text(".tail"), /^line 42\n[^]*line 49$/);
  });
});
