import assert from "node:assert/strict";
import { usePanel } from "./page";
import { edits, file, history, obstacle, read, ready, refused, repository, rewind, row } from "./states";

describe("panel: history", () => {
  const open = usePanel();
  const show = (...rows) => open({ history: history(rows) });
  const titles = (panel) => panel.page.locator(".row-title").allInnerTexts();

  function check(facts, starts, finished) {
    it(`${facts || `no facts for ${finished.decided.by}`}: starts ${starts}`, async () => {
      const { page } = await show(finished);
      const said = await page.locator(".facts > span").allTextContents();
      assert.equal(said.map((fact) => fact.trim()).join(" · "), facts);
      assert.equal(await page.locator(".details").count(), starts === "open" ? 1 : 0);
    });
  }

  const rule = { pattern: "make", verdict: "allow", origin: "user" };
  const make = (more) => row("1", "make", more);
  const inSandbox = { by: "unlisted", sandbox: true };
  const answered = (...hosts) => [{ verdict: "allow", permissions: hosts.map((value) => ({ kind: "host", value })) }];
  const repositories = [repository("a stash was dropped")];
  check("", "closed", make({ decided: inSandbox }));
  check("", "closed", make({ decided: { by: "unlisted", client: "codex" } }));
  check("", "closed", read("1", "ls"));
  check("", "open", make({ decided: inSandbox, ended: { warnings: ["It made .git."] } }));
  check("allowed by you", "closed", make());
  check("edited and allowed by you", "closed", make({ decided: { edited: true } }));
  check("allowed by rule make", "closed", make({ decided: { by: "rule", rule: { ...rule, pattern: "make $" } } }));
  check("Exit code 2", "open", make({ decided: inSandbox, ended: { exitCode: 2 } }));
  check("Timed out · allowed by you", "open", make({ ended: { status: "timeout" } }));
  check("Stopped (SIGTERM) · allowed by you", "open", make({ ended: { status: "killed", signal: "SIGTERM" } }));
  check("End not known · allowed by you", "closed", make({ ended: null }));
  check("1 file changed · beside npm run dev", "closed", edits("1", [file("a")], ["npm run dev"]));
  check("withdrawn", "closed", refused("1", "make", { by: "cancel" }));
  check("denied by you", "closed", refused("1", "make", {}));
  check("banned", "open", refused("1", "sudo ls", { by: "ban" }));
  check("2 files changed", "closed", make({ decided: inSandbox, undo: ready([file("a"), file("b")]) }));
  check("no undo · allowed by you", "closed", make({ undo: { state: "unavailable", why: "too slow" } }));
  check("outside the sandbox · allowed by you", "closed", make({ decided: { leftSandbox: true } }));
  check("asked about a.test", "closed", { ...make({ decided: inSandbox }), answers: answered("a.test") });
  check("asked about 2 hosts", "closed", { ...make({ decided: inSandbox }), answers: answered("a.test", "b.test") });
  check("into npm init · allowed by you", "closed", row("1", "y", { decided: { kind: "input", job: "npm init" } }));
  check("Refused", "open", make({ decided: { kind: "undo" }, ended: { exitCode: 1 } }));
  check("git’s state changed · allowed by you", "closed", make({ undo: ready([], { repositories }) }));
  check(
    "1 file and git’s state changed · allowed by you",
    "closed",
    make({ undo: ready([file("a")], { repositories }) }),
  );
  for (const [kind, status, words] of [
    ["command", "partlyUndone", "partly undone"],
    ["command", "redone", "redone"],
    ["undo", "partlyUndone", "partly redone"],
  ]) {
    check(words, "closed", make({ decided: { ...inSandbox, kind }, undo: ready([file("a")], { status }) }));
  }

  it("says what is usual only once the row is open", async () => {
    const panel = await show(make({ decided: { ...inSandbox, client: "codex" } }));
    assert.doesNotMatch(await panel.text(".rows"), /unasked|sandbox|codex/);
    await panel.page.getByText("make").click();
    assert.match(await panel.text(".rows"), /codex[^]*Chat 1[^]*Ran unasked in the sandbox/);
  });

  it("names a row's client where there are several, and keeps a closed row's facts to one line", async () => {
    const busy = { by: "rule", rule, leftSandbox: true, client: "gemini-cli" };
    const { page } = await show(make({ decided: busy, undo: ready([file("a")]) }), row("2", "ls"));
    assert.match(await page.locator(".facts").first().textContent(), /for gemini-cli$/);
    const [long, short] = await page.locator(".facts").evaluateAll((all) => all.map((line) => line.clientHeight));
    assert.equal(long, short);
  });

  it("does not show an undo that was denied as the command itself", async () => {
    assert.deepEqual(await titles(await show(refused("1", "rm a", { kind: "undo" }))), ["Undo of rm a"]);
  });

  it("shows the latest command's output until the next finishes, or for good once it is clicked", async () => {
    const [one, two, three] = ["one", "two", "three"].map((id) => row(id, "make", { ended: { output: id } }));
    const panel = await show(one);
    const outputs = () => panel.page.locator(".output").allInnerTexts();
    assert.deepEqual(await outputs(), ["one"]);
    await panel.send({ history: history([two, one]) });
    assert.deepEqual(await outputs(), ["two"]);
    await panel.page.locator(".output").click();
    await panel.send({ history: history([three, two, one]) });
    assert.deepEqual(await outputs(), ["three", "two"]);
  });

  it("offers Review changes for each chat that changed files", async () => {
    const chats = ["a", "b", "c"].map((id) => ({ id, chat: `Chat ${id}`, commands: 2 }));
    const panel = await open({ history: history([make()], { chats }) });
    await panel.button("1 more chat").press("Enter");
    for (const button of await panel.button("Review changes").all()) await button.press("Enter");
    assert.deepEqual(
      await panel.intents(),
      chats.map(({ id }) => ({ type: "review", id })),
    );
  });

  it("opens a row on a click on its command, and keeps it open as rows arrive", async () => {
    const first = row("1", "touch one", { ended: { output: "ran-42" } });
    const panel = await show(row("0", "true"), first);
    assert.doesNotMatch(await panel.text(), /ran-42/);
    await panel.page.getByText("touch one").click();
    await panel.send({ history: history([row("2", "make"), row("0", "true"), first]) });
    assert.equal(await panel.text(".output"), "ran-42");
  });

  it("brings a row into view when the user opens it", async () => {
    const rows = Array.from({ length: 12 }, (_, n) => row(`${n}`, `make ${n}`, { undo: ready([file("a")]) }));
    const panel = await open({ history: history(rows) }, { height: 500 });
    await panel.page.getByText("make 11").click();
    const { y, height } = await panel.button("Undo").boundingBox();
    assert.ok(y + height <= 500, `Undo is at ${y}`);
  });

  it("keeps a closed row of several lines as low as any other", async () => {
    const { page } = await show(
      row("1", "make"),
      row("2", `git commit -m "$(cat <<'E'\nA message that is long\nE\n)" && make`),
    );
    const [one, several] = await page.locator(".row-head").evaluateAll((all) => all.map((head) => head.clientHeight));
    assert.ok(several < one * 1.5, `${several} px against ${one} px`);
  });

  it("folds neighbouring reads, but not one that failed, nor the latest, whose output is shown", async () => {
    const earlier = [read("1", "ls"), read("2", "pwd"), read("3", "cat x", { exitCode: 1 }), read("4", "id")];
    const panel = await show(read("0", "date", { output: "Monday" }), ...earlier);
    assert.deepEqual(await titles(panel), ["date", "2 readsls · pwd", "cat x", "id"]);
    assert.equal(await panel.text(".output"), "Monday");
    await panel.click("2 reads");
    assert.deepEqual(await titles(panel), ["date", "2 reads", "ls", "pwd", "cat x", "id"]);
  });

  it("does not fold away the read that is being looked at", async () => {
    const panel = await show(read("1", "pwd"));
    await panel.page.getByText("pwd").click();
    await panel.send({ history: history([read("3", "id"), read("2", "ls"), read("1", "pwd")]) });
    assert.deepEqual(await titles(panel), ["id", "2 reads", "ls", "pwd"]);
    assert.match(await panel.focused(), /^pwd/);
  });

  it("searches, keeps what is typed ahead of the answer, and folds no match", async () => {
    const rows = [read("1", "ls a"), read("2", "ls b")];
    const panel = await show(...rows);
    const box = panel.page.getByRole("searchbox");
    await box.pressSequentially("ls");
    assert.deepEqual((await panel.intents()).at(-1), { type: "search", query: "ls" });
    await panel.send({ history: history(rows, { query: "l", total: 5 }) });
    assert.equal(await box.inputValue(), "ls");
    assert.deepEqual(await titles(panel), ["ls a", "ls b"]);
    await panel.send({ history: history([], { query: "ls", total: 5 }) });
    assert.match(await panel.text(), /No command matches/);
    const afterItEnds = async () => {
      for (const query of ["ls", ""])
        await panel.send({ history: history(rows, { query }) }).then(() => panel.pass(200));
      return box.inputValue();
    };
    assert.equal(await afterItEnds(), "ls");
    await box.blur();
    assert.equal(await afterItEnds(), "");
  });

  it("moves between rows, and opens them, with the arrow keys", async () => {
    const panel = await show(row("1", "one"), row("2", "two"), row("3", "three"));
    await panel.page.locator(".row-head").first().focus();
    for (const key of ["End", "ArrowUp", "ArrowRight", "ArrowRight"]) await panel.page.keyboard.press(key);
    assert.equal(await panel.text(".open .row-title"), "two");
    await panel.page.keyboard.press("ArrowLeft");
    assert.equal(await panel.page.locator(".open").count(), 0);
  });

  describe("undo", () => {
    const files = [file("a"), file("b", { doubt: "saved meanwhile" }), file("c", { diffable: false })];
    const changed = (undo, kind = "command") => row("1", "make", { decided: { kind }, undo });
    const undo = (...names) => ({ type: "undo", id: "1", skip: names.map((name) => `key ${name}`) });

    async function opened(...args) {
      const panel = await show(changed(...args));
      await panel.page.locator(".row-head").click();
      return {
        ...panel,
        box: (name) => panel.page.getByRole("checkbox", { name, exact: true }),
        update: (next) => panel.send({ history: history([changed(next)]) }),
      };
    }

    it("says what changed and what is not covered before the click", async () => {
      const panel = await opened(ready(files, { total: 9, caveats: ["HEAD moved."] }));
      const said = /9 files changed while this ran[^]*saved meanwhile[^]*And 6 more files[^]*HEAD moved\.[^]*Undo/;
      assert.match(await panel.text(".changes"), said);
      await panel.click("a");
      assert.deepEqual(await panel.intents(), [{ type: "diff", id: "1", key: "key a" }]);
      assert.equal(await panel.button("c").count(), 0);
    });

    it("says how many files a long list leaves out, and shows those that it knows on a click", async () => {
      const many = Array.from({ length: 20 }, (_, n) => file(`file ${n}`));
      const panel = await opened(ready(many, { total: 320 }));
      assert.equal(await panel.page.getByRole("checkbox").count(), 6);
      await panel.click("314 more files");
      assert.equal(await panel.page.getByRole("checkbox").count(), 20);
      assert.match(await panel.text(".changes"), /And 300 more files\. What is not listed goes back too\./);
    });

    it("says how many paths are missing from the lists of what stays", async () => {
      const paths = Array.from({ length: 8 }, (_, n) => ({ name: `big${n}`, why: "is large" }));
      const failed = { ...row("1", "make", { ended: { exitCode: 1 } }), rewind: rewind(files, { leftAlone: paths }) };
      const panel = await open({ history: history([failed], { leftOut: { paths, total: 70 } }) });
      await panel.click("Undo leaves out 70 files or folders");
      assert.match(await panel.text(), /big7 is large\.\s+And 62 more\.[^]*big4 stays[^]*And 3 more\./);
    });

    it("shows Rewind's list before anything is rewound, and sends that list's plan with the ticks", async () => {
      const offered = { ...row("1", "make", { ended: { exitCode: 1 } }), canRewind: true };
      const first = await show(offered);
      await first.click("Rewind to here");
      assert.deepEqual(await first.intents(), [{ type: "planRewind", id: "1" }]);

      const listing = await show({ ...offered, rewind: rewind([file("a"), file("b")]) });
      assert.deepEqual(await listing.page.locator(".rewind .verb").allInnerTexts(), ["revert", "revert"]);
      await listing.page.getByRole("checkbox", { name: "b" }).uncheck();
      for (const name of ["a", "Rewind", "Cancel"]) await listing.click(name);
      assert.deepEqual(await listing.intents(), [
        { type: "diff", id: "1", key: "key a", upToNow: true },
        { type: "rewind", id: "1", skip: ["key b"], plan: "the plan" },
        { type: "cancelRewind", id: "1" },
      ]);
    });

    it("skips the files in doubt, and follows the ticks", async () => {
      const panel = await opened(ready(files));
      await panel.click("Undo");
      await panel.box("b").check();
      await panel.box("c").uncheck();
      await panel.click("Undo");
      assert.deepEqual(await panel.intents(), [undo("b"), undo("c")]);
    });

    it("does nothing with no file ticked, or while it works", async () => {
      const panel = await opened(ready([files[1]]));
      await panel.pass(600);
      await panel.clickAt(panel.button("Undo"));
      await panel.update({ ...ready(files), state: "working" });
      await panel.pass(600);
      await panel.clickAt(panel.button("Undoing…"));
      assert.deepEqual(await panel.intents(), []);
    });

    it("names obstacles, listed or not, and keeps them unticked over later attempts", async () => {
      const panel = await opened(ready([files[0], files[2]], { obstacles: [obstacle("a"), obstacle("far")] }));
      assert.match(
        await panel.text(".changes [role=alert]"),
        /a: it has unsaved changes\s+far: it has unsaved changes/,
      );
      await panel.click("Untick these files");
      await panel.update(ready([files[0], files[2]], { obstacles: [obstacle("farther")] }));
      await panel.box("farther").uncheck();
      await panel.click("Undo");
      assert.deepEqual((await panel.intents())[0].skip.sort(), undo("a", "far", "farther").skip);
    });

    it("keeps the keyboard on the row once it is undone", async () => {
      const panel = await opened(ready(files));
      await panel.button("Undo").focus();
      await panel.update({ ...ready(files), state: "undone" });
      assert.match(await panel.focused(), /^make.*undone.*Copy/);
    });

    it("undoes git's state alone, and can leave it unticked", async () => {
      const panel = await opened(ready([], { repositories }));
      assert.match(await panel.text(".changes"), /a stash was dropped/);
      await panel.click("Undo");
      await panel.update(ready([files[0]], { repositories }));
      await panel.box("git").uncheck();
      await panel.click("Undo");
      assert.deepEqual(await panel.intents(), [undo(), undo("git")]);
    });

    it("offers only what is left of a command that is partly undone", async () => {
      const panel = await opened(ready([file("a", { undone: true }), files[1]], { status: "partlyUndone" }));
      assert.equal(await panel.box("a").count(), 0);
      await panel.pass(600);
      await panel.clickAt(panel.button("Undo"));
      await panel.box("b").check();
      await panel.click("Undo");
      assert.deepEqual(await panel.intents(), [undo()]);
    });

    it("offers Undo from here only where the chat changed more afterwards", async () => {
      const panel = await opened(ready(files));
      assert.equal(await panel.button("Undo from here").count(), 0);
      await panel.send({ history: history([{ ...changed(ready(files)), laterChanges: 2 }]) });
      await panel.button("Undo from here").press("Enter");
      assert.deepEqual(await panel.intents(), [{ ...undo("b"), andLater: true }]);
    });

    it("is Redo on an undo's row", async () => {
      const panel = await opened(ready([files[0]]), "undo");
      await panel.click("Redo");
      assert.deepEqual(await panel.intents(), [undo()]);
    });

    it("gives the reason when there is none", async () => {
      const panel = await opened({ state: "unavailable", why: "The snapshot was late." });
      assert.match(await panel.text(), /No undo: The snapshot was late\./);
      await panel.update(ready([], { caveats: ["Ignored folders do not come back."] }));
      assert.match(await panel.text(), /Ignored folders do not come back/);
      assert.equal(await panel.button("Undo").count(), 0);
    });
  });
});
