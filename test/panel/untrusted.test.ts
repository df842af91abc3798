import assert from "node:assert/strict";
import { usePanel } from "./page";
import { everywhere, question, reason } from "./states";

describe("panel: untrusted text", () => {
  const open = usePanel();

  /** The command as it is drawn, with each sign in ‹ and ›. */
  const drawn = ({ page }) =>
    page.locator(".command > .code").evaluate((box) => {
      const copy = box.cloneNode(true);
      for (const sign of copy.querySelectorAll(".sign")) sign.replaceWith(`‹${sign.textContent}›`);
      return copy.textContent;
    });

  function check(name, command, expected = command) {
    it(name, async () => assert.equal(await drawn(await open({ waiting: [question("q", command)] })), expected));
  }

  check("leaves ordinary text alone", "if x; then\n\techo 'é 日本 ⚠️ שלום'\n\n\nfi");
  check("shows a change of direction", "a\u202eb\u2066c\u061c", "a‹U+202E›b‹U+2066›c‹U+061C›");
  check("shows controls", "a\rb\x1b[2Kc\0d\x7fe\x85", "a‹CR›b‹ESC›[2Kc‹NUL›d‹U+007F›e‹U+0085›");
  check("shows false spaces", "a\u00a0b\u2028c\u3164d\u2800e", "a‹U+00A0›b‹U+2028›c‹U+3164›d‹U+2800›e");
  check("shows tags, selectors and half a pair", "a\u{e0041}b\ufe0fc\ud800", "a‹U+E0041›b‹U+FE0F›c‹U+D800›");
  check("counts a run", `a${"\u200b".repeat(900)}b`, "a‹U+200B ×900›b");
  check("counts blank lines", `a${"\n \t".repeat(500)}\n  b`, "a\n‹500 blank lines›\n  b");
  check("counts spaces", `a${" \t".repeat(9000)}b`, "a‹18,000 spaces›b");
  check("loses nothing between pages", "  echo 😀 one two\n".repeat(2000) + "😀".repeat(9001));

  it("keeps markup as text in every place", async () => {
    const markup = `<img src=x onerror="posted.push(1)"><a href="command:x">[a](b)</a>`;
    const panel = await open(everywhere(markup));
    assert.equal(await panel.page.locator("#root :is(img, a)").count(), 0);
    assert.ok((await panel.text(".output")).includes(markup));
    assert.deepEqual(await panel.intents(), []);
  });

  it("lets no hidden character through in any place, labels included", async () => {
    const panel = await open(everywhere("a\u202e\u200b\x07b"));
    const html = await panel.page.locator("#root").innerHTML();
    assert.match(html, /U\+202E U\+200B U\+0007/);
    assert.doesNotMatch(html, /[\u202e\u200b\x07]/);
  });

  it("shows what the edit field cannot", async () => {
    const panel = await open({ waiting: [question("q", "ls\u200b")] });
    await panel.button("Edit").click();
    assert.equal(await drawn(panel), "ls‹U+200B›");
  });

  it("says when a command must be scrolled", async () => {
    const panel = await open({ waiting: [question("q", `${"#\n".repeat(200)}rm x`)] });
    assert.match(await panel.text(".command > p"), /Scroll to read all of it: 201 lines/);
  });

  it("counts the lines, since a line break can look like wrapping", async () => {
    const panel = await open({ waiting: [question("q", "echo #\nrm x")] });
    assert.equal(await panel.text(".command > p"), "2 lines");
  });

  for (const unit of ["x", "a\n", "a\u200b", "\n", " ", " \n", "\u200b\u202e", "a; "]) {
    it(`draws 1 MiB of ${encodeURI(unit)} to its end, with few elements`, async () => {
      const command = `${unit.repeat(2 ** 20 / unit.length)}rm x`;
      const reasons = [reason(command, "rm x", "removes x")];
      const panel = await open({ waiting: [question("q", command, { reasons })] });
      assert.equal(await panel.page.locator(".page:last-child mark").textContent(), "rm x");
      assert.ok((await panel.page.locator("*").count()) < 2000);
      assert.ok(await panel.button("Edit").isDisabled());
      // The browser lays later pages out in a later frame, which can move the buttons. A screenshot waits for that.
      await panel.page.screenshot();
      await panel.pass(1000);
      await panel.button("Deny").click();
      assert.deepEqual(await panel.intents(), [{ type: "deny", id: "q" }]);
    });
  }
});
