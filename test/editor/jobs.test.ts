// What a job's card and terminal need a real editor for. The rest is tested in test/workspace/jobs.test.ts.
import assert from "node:assert/strict";
import { eventually, useEditor } from "./harness";

const SERVE = `require("http").createServer((_, response) => response.end("served")).listen(0, "127.0.0.1", function () {
  const rest = process.argv[2].replace("SECRET", process.env.LAB_TOKEN);
  console.log("Open (\\x1b[36mhttp://127.0.0.1:\\x1b[1m" + this.address().port + "\\x1b[22m" + rest + "\\x1b[0m).");
});`;
const SECRET = "3f9a71c0be54d2e8";

describe("a job in the editor", () => {
  const editor = useEditor({
    chat: false,
    files: { "serve.js": SERVE },
    settings: { "bashMcp.unlisted": "allow", "bashMcp.env": { LAB_TOKEN: SECRET } },
  });

  for (const rest of ["/lab?token=SECRET", "/@me/a%2Fb?next=%2Fa%26b&c[]=1+2#/x%3Fy"]) {
    it(`opens its link ${rest} as it was printed`, async () => {
      const command = `'${process.execPath}' serve.js '${rest}'`;
      const reply = await editor.agent.bash(command, { background: true, until: "\\)\\." });
      const [origin] = /http:\/\/[\d.:]+/.exec(reply);
      const opening = editor.page.context().waitForEvent("page");
      await editor.answer(/^http:/, editor.card("serve.js"));
      const tab = await opening;
      await tab.getByText("served").waitFor();
      assert.equal(tab.url(), origin + rest.replace("SECRET", SECRET));
      await tab.close();
      assert.ok(!(reply + (await editor.panel.getByRole("main").innerText())).includes(SECRET));
    });
  }

  it("masks a token that the user types into its terminal", async () => {
    const command = 'read -p "Paste your token: " x; echo "got $x"; echo "$x" >typed';
    const reply = await editor.agent.bash(command, { background: true, until: "token: " });
    await editor.answer("Open in terminal");
    await editor.page.locator(".terminal-wrapper.active .xterm.focus").waitFor();
    await editor.page.keyboard.type("marmaladx");
    await editor.page.keyboard.press("Backspace");
    await editor.page.keyboard.type("e\n");
    await eventually("the answer", () => editor.workspace.exists("typed") && editor.workspace.read("typed"));
    assert.equal(editor.workspace.read("typed"), "marmalade\n");
    const output = await editor.agent.call("output", { id: /job (\w+)/.exec(reply)[1], from: 1 });
    assert.match(output, /Paste your token: \[masked: token\]\n.*got \[masked: token\]/);
  });
});
