import assert from "node:assert/strict";
import { usePanel } from "./page";
import { file, grants, history, hostQuestion, job, question, ready, reason, row, running, state } from "./states";

describe("panel: a waiting card", () => {
  const open = usePanel();
  const click = (name) => (panel) => panel.button(name).click();
  const fill = (name, text) => (panel) => panel.page.getByRole("textbox", { name }).fill(text);
  const choose = (name) => (panel) => panel.page.getByRole("radio", { name }).check();
  const press = (keys) => (panel) => panel.page.keyboard.press(keys);
  const jump = (panel) => panel.deliver({ type: "focusOldest" });
  const allow = { type: "allow", id: "q" };
  const deny = { type: "deny", id: "q" };
  const permit = (kind, value, scope) => ({ type: "permit", id: "q", permissions: [{ kind, value }], scope });
  const always = permit("rule", "npm test", "workspace");
  const back = { type: "returnFocus" };
  const [menu, details, editPattern] = ["Rule options", "Details", "Edit the pattern"].map(click);

  function check(name, steps, expected) {
    it(name, async () => {
      const panel = await open({ waiting: [question("q")] });
      for (const step of steps) {
        await step(panel);
        await panel.pass(600);
      }
      assert.deepEqual(await panel.intents(), expected);
    });
  }

  check("allows", [click("Allow")], [allow]);
  check("denies", [click("Deny")], [deny]);
  check("denies with a note", [details, fill("Note", " use pnpm "), click("Deny")], [{ ...deny, note: "use pnpm" }]);
  check("denies on Enter in the note", [details, fill("Note", "no"), press("Enter")], [{ ...deny, note: "no" }]);
  check("does not allow on Ctrl+Enter in the note", [details, fill("Note", ""), press("Control+Enter")], []);
  check("always allows, for the workspace", [click("Always allow npm test")], [always]);
  check(
    "always allows an edited pattern, for the chat",
    [menu, editPattern, fill("Pattern", "npm "), choose("This chat only"), click("Always allow npm in this chat")],
    [permit("rule", "npm", "chat")],
  );
  check(
    "keeps the menu's choice when it closes",
    [menu, choose("User settings"), press("Escape"), click("Always allow npm test in every workspace")],
    [{ ...always, scope: "user" }],
  );
  check(
    "saves no blank pattern",
    [menu, editPattern, fill("Pattern", " "), (p) => p.clickAt(p.button("Always allow"))],
    [],
  );
  check("does not answer on Enter in a pattern", [menu, editPattern, fill("Pattern", "npm"), press("Enter")], []);
  check("allows an edit", [click("Edit"), fill("Edited", "ls"), click("Allow")], [{ ...allow, command: "ls" }]);
  check(
    "allows an edit by keys",
    [click("Edit"), fill("Edited", "ls"), press("Control+Enter")],
    [{ ...allow, command: "ls" }],
  );
  check("sends no edit when nothing changed", [click("Edit"), click("Allow")], [allow]);
  check("drops a cancelled edit", [click("Edit"), fill("Edited", "ls"), press("Escape"), click("Allow")], [allow]);
  check("does not allow a blank edit", [click("Edit"), fill("Edited", " "), press("Control+Enter")], []);
  check("allows on Ctrl+Enter after the jump, and gives focus back", [jump, press("Control+Enter")], [allow, back]);
  check("allows on Cmd+Enter", [jump, press("Meta+Enter")], [allow, back]);
  check("denies by keyboard after the jump", [jump, press("Tab"), press("Tab"), press("Enter")], [deny, back]);
  check("approves on no single key", [jump, ...["Enter", "Space", "y", "a", "Shift+Enter"].map(press)], []);
  check("ignores Ctrl+Enter away from the card", [press("Control+Enter")], []);

  it("offers only what suits the question", async () => {
    const { page } = await open({ waiting: [question("q", "y", { kind: "input", suggest: [] })] });
    assert.deepEqual(await page.locator(".question button").allInnerTexts(), ["Allow", "Deny", "Details"]);
  });

  it("marks the parts that are asked about, and says why", async () => {
    const line = "ls && rm a > b; touch c";
    const reasons = [
      { ...reason(line, "touch c", "no rule allows it"), isGeneral: true },
      reason(line, "rm a > b", "removes a"),
      reason(line, "> b", "writes to b"),
      reason(line, "ls", "only reads", "allow"),
    ];
    const { page, text } = await open({ waiting: [question("q", line, { reasons, description: "Tidy up" })] });
    assert.equal(await text(".command"), line);
    assert.deepEqual(await page.locator("mark").allInnerTexts(), ["rm a > b", "touch c"]);
    const stake = "Removes a. Writes to b. It can also change other files and use the network.";
    assert.equal(await text(".stake"), stake);
    assert.equal(await text(".description"), "The model says: Tidy up");
  });

  it("keeps the folder, the chat and the note one click away, and moves no answer for them", async () => {
    const panel = await open({ waiting: [question("q", "npm test", { client: "codex" })] });
    const before = await panel.button("Allow").boundingBox();
    assert.match(await panel.text(".question"), /^(?![^]*(shop|Chat 1))[^]*codex/);
    assert.equal(await panel.page.getByRole("textbox").count(), 0);
    await details(panel);
    assert.match(await panel.text(".question"), /\/home\/me\/shop[^]*codex[^]*Chat 1/);
    assert.deepEqual(await panel.button("Allow").boundingBox(), before);
  });

  it("counts the reasons past the fourth, but leaves none out where the command leaves the sandbox", async () => {
    const reasons = [..."ABCDEF"].map((name) => reason("make", "make", `sets ${name}`));
    const panel = await open({ waiting: [question("q", "make", { reasons })] });
    assert.equal(await panel.text(".stake"), "Sets A. Sets B. Sets C. Sets D. \n2 more reasons");
    await panel.click("2 more reasons");
    assert.match(await panel.text(".stake"), /Sets F\.$/);
    await panel.send({ waiting: [question("other", "make", { reasons, leavesSandbox: "it pushes" })] });
    assert.match(await panel.text(".stake"), /Sets F\. Runs outside the sandbox, since it pushes\.$/);
  });

  it("says what is destroyed first, and names first the rule that matters most", async () => {
    const writes = [..."abcd"].map((name) => ({ ...reason("x", "x", `writes to ${name}`), isOrdinary: true }));
    const more = { reasons: [...writes, reason("x", "x", "deletes src")], suggest: ["touch", "rm -r src $"] };
    const panel = await open({ waiting: [question("q", "x", more)] });
    assert.match(await panel.text(".stake"), /^Deletes src\. Writes to a\./);
    assert.equal(await panel.button("Always allow rm -r src +1").count(), 1);
  });

  it("does not say of an edited command what was at stake in the first", async () => {
    const more = { reasons: [reason("x", "x", "deletes src")], leavesSandbox: "it pushes" };
    const panel = await open({ waiting: [question("q", "x", more)] });
    await panel.click("Edit");
    assert.match(await panel.text(".stake"), /^Allow runs your version, outside the sandbox if it needs that\./);
  });

  it("shows the whole of a long job that text is typed into", async () => {
    const detail = `ssh ${"-o Option=yes ".repeat(9)}root@db.example.test`;
    const panel = await open({ waiting: [question("q", "reboot", { kind: "input", detail, suggest: [] })] });
    assert.equal(await panel.page.getByRole("group", { name: "The job" }).textContent(), detail);
  });

  it("breaks no flag and no port across lines, at any width", async () => {
    const whole = ["--force-with-lease", "-rf", "--no-verify", "localhost:5432", "-p", "8080:80", ":54321"];
    const command = `run ${whole.slice(0, -1).join(" ")} https://a-long-name-of-a-host.eu-west.example.test:54321/x`;
    const panel = await open({ waiting: [question("q", command)] });
    for (let width = 280; width <= 420; width += 7) {
      await panel.page.setViewportSize({ width, height: 900 });
      const broken = await panel.page.locator(".command .page").evaluate((page, words) => {
        const walker = document.createTreeWalker(page, NodeFilter.SHOW_TEXT);
        const tops = [];
        for (let node; (node = walker.nextNode());)
          for (let at = 0; at < node.length; at++) {
            const range = new Range();
            range.setStart(node, at);
            range.setEnd(node, at + 1);
            tops.push(Math.round(range.getBoundingClientRect().top));
          }
        return words.filter((word) => {
          const at = page.textContent.indexOf(word);
          return tops[at] !== tops[at + word.length - 1];
        });
      }, whole);
      assert.deepEqual(broken, [], `at ${width} px`);
    }
  });

  it("keeps Always allow to one line, and says its rules in words", async () => {
    const suggest = ["> out/*.log", "git push --force-with-lease origin a-long-name-of-a-branch $", "npm test"];
    const panel = await open({ waiting: [question("q", "make", { suggest })] }, { width: 280 });
    const button = panel.page.getByRole("button", { name: /^Always allow git push .* \+2$/ });
    assert.equal((await button.boundingBox()).height, (await panel.button("Allow").boundingBox()).height);
    await menu(panel);
    assert.deepEqual(await panel.page.locator(".menu li").allInnerTexts(), [
      "Writing to out/‹any text›.log",
      "git push --force-with-lease origin a-long-name-of-a-branch, and nothing more",
      "npm test, also with more arguments",
    ]);
    assert.doesNotMatch(await panel.text(".question"), /[*$]/);
  });

  describe("of the sandbox and of Undo", () => {
    const outside = {
      ...reason("cp a /data", "/data", "is outside the workspace"),
      settledBy: { kind: "folder", value: "/data" },
    };
    const cases = [
      [hostQuestion("q", "a.test"), "Allow for this chat", permit("host", "a.test", "chat")],
      [hostQuestion("q", "a.test"), "Always allow in this workspace", permit("host", "a.test", "workspace")],
      [hostQuestion("q", "a.test"), "Deny", deny],
      [
        question("q", "make", { sandboxWouldSpare: true }),
        "Turn on the sandbox and run",
        { type: "runInSandbox", id: "q" },
      ],
      [
        question("q", "cp a /data", { reasons: [outside] }),
        "Always allow writing to /data",
        permit("folder", "/data", "workspace"),
      ],
      [question("q", "rm a", { kind: "undo", detail: "restore a", suggest: [] }), "Allow", allow],
    ];
    for (const [card, name, intent] of cases) {
      it(`${card.kind}: ${name} is inert at first, and then answers by Tab and Enter`, async () => {
        const panel = await open({ waiting: [card] }, { settled: false });
        await panel.clickAt(panel.button(name));
        assert.deepEqual(await panel.intents(), []);
        await panel.pass(600);
        await jump(panel);
        for (let tabs = 0; tabs < 10 && (await panel.focused()) !== name; tabs++) await press("Tab")(panel);
        await press("Enter")(panel);
        assert.deepEqual(await panel.intents(), [intent, back]);
      });
    }

    it("names each permission that it asks for, once", async () => {
      const offers = [
        ...["/data/a", "/data/b", "/data/c"].map((value) => ({ kind: "folder", value })),
        { kind: "variable", value: "NPM_TOKEN" },
      ];
      const reasons = offers.map(({ value }) => ({ ...reason("", "", `needs ${value}`), caution: "That is a risk." }));
      const panel = await open({ waiting: [question("q", "make", { kind: "permission", offers, reasons })] });
      const wants = "Wants to write to /data/a, /data/b and /data/c, and use the variable NPM_TOKEN. That is a risk.";
      assert.equal((await panel.page.locator(".stake").textContent()).trim(), wants);
    });

    it("allows a host for the chat on Ctrl+Enter, and announces the host", async () => {
      const panel = await open({ waiting: [hostQuestion("q", "a.test")] });
      assert.equal(await panel.text("[aria-live]"), "Bash MCP asks: connect to a.test");
      await jump(panel);
      await press("Control+Enter")(panel);
      assert.deepEqual(await panel.intents(), [permit("host", "a.test", "chat"), back]);
    });

    it("says above its buttons that a command leaves the sandbox, and what cannot be undone", async () => {
      const more = { leavesSandbox: "it pushes", notUndoable: ["A push stays."] };
      const panel = await open({ waiting: [question("q", "git push", more)] });
      const card = panel.page.getByRole("article", { name: "Run this command outside the sandbox?" });
      assert.match(
        await card.innerText(),
        /git push\s+Runs outside the sandbox, since it pushes\. A push stays\.\s+Allow/,
      );
    });

    it("is alone in saying that the sandbox does not work, for as long as it waits", async () => {
      const notices = [
        { id: "server sandbox", level: "warning", text: "No bwrap.", actions: [] },
        { id: "settings", level: "error", text: "A bad rule.", actions: [] },
      ];
      const panel = await open({ notices, waiting: [question("q", "npm test", { sandboxProblem: "No bwrap." })] });
      assert.deepEqual((await panel.text("main")).match(/No bwrap|A bad rule/g), ["A bad rule", "No bwrap"]);
      await panel.send({ waiting: [] });
      assert.deepEqual((await panel.text("main")).match(/No bwrap|A bad rule/g), ["No bwrap", "A bad rule"]);
    });

    it("says why a click did not work, and keeps its buttons in place", async () => {
      const panel = await open({ waiting: [question("q")] });
      const before = await panel.button("Allow").boundingBox();
      await panel.send({
        waiting: [question("q", "npm test", { problem: "No such rule.", sandboxProblem: "No bwrap." })],
      });
      assert.match(await panel.text(".question"), /No such rule\.[^]*cannot work here\. No bwrap\./);
      assert.deepEqual(await panel.button("Allow").boundingBox(), before);
    });
  });

  it("keeps a note with its own card", async () => {
    const panel = await open({ waiting: [question("a"), question("b")] });
    for (const index of [1, 0]) await panel.button("Details").nth(index).click();
    await panel.page.getByRole("textbox").first().fill("for a");
    await panel.send({ waiting: [question("b")] });
    assert.equal(await panel.page.getByRole("textbox").inputValue(), "");
  });

  describe("is inert for 500 ms", () => {
    const notices = [{ id: "n", level: "info", text: "Hello", actions: ["Use it"] }];
    const rows = Array.from({ length: 40 }, (_, n) => row(`${n}`, "make"));

    function checkInert(name, before, change, button = "Allow") {
      it(name, async () => {
        const panel = await open(before);
        await (typeof change === "function" ? change(panel) : panel.send(change));
        const answers = async () => {
          await panel.clickAt(panel.button(button).first());
          return (await panel.intents()).length;
        };
        assert.equal(await answers(), 0);
        await panel.pass(490);
        assert.equal(await answers(), 0);
        await panel.pass(70);
        assert.equal(await answers(), 1);
      });
    }

    const one = { waiting: [question("a")] };
    for (const button of ["Allow", "Deny", "Always allow npm test"])
      checkInert(`when it appears: ${button}`, {}, one, button);
    checkInert("when the card above goes", { waiting: [question("z"), question("a")] }, one);
    checkInert("when it takes another's very place", { waiting: [question("z")] }, one);
    checkInert("when its command changes", { waiting: [question("a", "npm tost")] }, one);
    checkInert("when a notice pushes it down", one, { notices });
    checkInert("when the page scrolls", { ...one, history: history(rows) }, ({ page }) =>
      page.evaluate("scrollBy(0, 20)"),
    );
    checkInert("when the view is resized", one, ({ page }) => page.setViewportSize({ width: 400, height: 900 }));
    checkInert("when the view is shown again", one, async (panel) => {
      await panel.deliver({ type: "hidden" });
      await panel.pass(1000);
      await panel.send({});
    });
    checkInert("as is the grants card", {}, { grants: grants("1") }, "Accept");
    checkInert("as are changed grants", { grants: grants("1") }, { grants: grants("2") }, "Accept");

    const second = { jobs: [job("b")] };
    checkInert("as is Stop, when the job above it ends", { jobs: [job("a"), job("b")] }, second, "Stop");
    checkInert(
      "as is Stop, when a command takes another's place",
      { running: [running("a")] },
      { running: [running("b")] },
      "Stop",
    );
    checkInert(
      "as is a notice's button, when its text changes",
      { notices },
      { notices: [{ ...notices[0], text: "Hallo" }] },
      "Use it",
    );
    const failed = (id) => row(id, "make", { ended: { exitCode: 1 }, undo: ready([file("a")]) });
    checkInert(
      "as is Undo, when a row pushes it down",
      { history: history([failed("1")]) },
      { history: history([row("2", "ls"), failed("1")]) },
      "Undo",
    );

    it("but Stop is not after the user has scrolled, nor to the keys", async () => {
      const panel = await open({ ...second, history: history(rows) });
      await panel.page.evaluate("scrollBy(0, 20)");
      await panel.clickAt(panel.button("Stop"));
      await panel.send({ notices });
      await panel.button("Stop").press("Enter");
      assert.equal((await panel.intents()).length, 2);
    });

    it("and says so from the moment that a hidden view is shown", async () => {
      const panel = await open(one);
      await panel.deliver({ type: "hidden" });
      await panel.pass(1000);
      await panel.send({});
      assert.equal(await panel.button("Allow").getAttribute("aria-disabled"), "true");
    });

    it("to the keys too", async () => {
      const panel = await open(one, { settled: false });
      await jump(panel);
      await panel.page.keyboard.press("Control+Enter");
      assert.deepEqual(await panel.intents(), []);
    });

    it("but not when something arrives below it", async () => {
      const panel = await open(one);
      await panel.send({ waiting: [question("a"), question("b")], history: history(rows.slice(0, 2)) });
      await panel.clickAt(panel.button("Allow").first());
      assert.deepEqual(await panel.intents(), [{ type: "allow", id: "a" }]);
    });
  });

  describe("and the keyboard", () => {
    it("is announced, and leaves the keyboard where it is", async () => {
      const panel = await open({ history: history([row("1", "make")]) });
      await panel.page.getByRole("searchbox").focus();
      await panel.send({ waiting: [question("a", "touch one")] });
      assert.equal(await panel.focused(), "Search history");
      assert.equal(await panel.text("[aria-live]"), "Bash MCP asks: touch one");
      await panel.send({ waiting: [] });
      assert.equal(await panel.text("[aria-live]"), "");
    });

    it("never passes a withdrawn card's keys to the next, which is one Tab away", async () => {
      const panel = await open({ waiting: [question("a"), question("b")] });
      await jump(panel);
      await panel.send({ waiting: [question("b")] });
      await panel.pass(600);
      await panel.page.keyboard.press("Control+Enter");
      assert.deepEqual(await panel.intents(), []);
      await panel.page.keyboard.press("Tab");
      await panel.page.keyboard.press("Control+Enter");
      assert.deepEqual(await panel.intents(), [{ type: "allow", id: "b" }]);
    });

    it("jumps to the oldest question in a view that was still loading", async () => {
      const panel = await open();
      await jump(panel);
      await panel.send(state({ waiting: [question("a"), question("b")] }));
      await panel.pass(600);
      await panel.page.keyboard.press("Control+Enter");
      assert.deepEqual(await panel.intents(), [{ type: "allow", id: "a" }, back]);
    });

    it("keeps focus in the panel when the last card goes", async () => {
      const panel = await open({ waiting: [question("a")] });
      await panel.button("Deny").focus();
      await panel.send({ waiting: [] });
      assert.equal(await panel.page.evaluate("document.activeElement.tagName"), "MAIN");
    });

    it("shows a way up to someone who reads far down the history", async () => {
      const panel = await open({ history: history(Array.from({ length: 80 }, (_, n) => row(`${n}`, "make"))) });
      await panel.page.evaluate("scrollTo(0, 1500)");
      await panel.send({ waiting: [question("a")] });
      await panel.button("1 waiting").click();
      await panel.button("1 waiting").waitFor({ state: "detached" });
      assert.equal(await panel.page.evaluate("scrollY"), 0);
    });
  });
});
