import assert from "node:assert/strict";
import { secretAskedFor } from "../../../src/output/mask/prompts";
import { readAll, scratchStores } from "./scratch";

describe("a prompt", () => {
  const asksForSecret = (prompt) => !!secretAskedFor(prompt.split("\n"));

  it("asks for a secret, in any wording", () => {
    const prompts = [
      ...[
        "Paste your token:",
        "Token? ",
        "token> ",
        "Your API key ",
        "API-Key: ",
        "GITHUB_TOKEN=",
        "apiKey: ",
        "Pass: ",
      ],
      ...["[sudo] password for me: ", "me@host's password: ", "Enter passphrase for key '/home/me/.ssh/id': "],
      ...["AWS Secret Access Key [****ABCD]: ", "Client secret (leave empty to skip): ", "Enter PIN", "Enter a key: "],
      ...["Enter the 6-digit code that we sent you: ", "Verification code: ", "This needs a one-time password. OTP: "],
      ...["Open the URL in your browser and paste the code here: ", "? Paste your authentication token: "],
      ...["Paste your token. It is stored in the keychain: ", "Recovery phrase: ", "Username or token: "],
      ...["Enter your token. Press Enter when done: ", "Paste your token below.\nIt is never sent anywhere.\n> "],
      ...["Create a token at https://example.com/new\nPaste it here: ", "◆  What is your API key?\n│  _\n└"],
      ...["Enter key-store password # ", "Paste the token file contents: "],
      ...["Passwort: ", "Mot de passe : ", "Введите пароль: ", "请输入密码：", "Password for 'https://me@host': "],
    ];
    assert.deepEqual(
      prompts.filter((prompt) => !asksForSecret(prompt)),
      [],
    );
  });

  it("asks for something else, also where it names a secret", () => {
    const prompts = [
      ...["Project name: ", "package name: (token-service) ", "Username: ", "Save the token? [y/N] ", "Token name: "],
      ...["Enter a name for the new key: ", "Enter file in which to save the key (/home/me/.ssh/id): ", "Key size: "],
      ...["Which branch? (fix-token-refresh) ", ">>> for key in d:\n... ", "if token is None:\n(Pdb) "],
      ...["Press any key to continue", "Country code: ", "Project key: ", "Public key: ", "keywords: ", "Passenger: "],
      ...["Token saved. Project name: ", "Token saved.", "Paste your token: abc\nProject name?\n> ", "me@mac:~/code$ "],
      ...[
        "Token saved\n>>> ",
        "Folder (~/code/app): ",
        "AWS Access Key ID [None]: ",
        "Project name [secret-santa]: ",
        "",
      ],
    ];
    assert.deepEqual(prompts.filter(asksForSecret), []);
  });
});

describe("an answer that is typed into a job", () => {
  const newStore = scratchStores();

  /** Steps take turns: what the job prints, and the keys that are typed. Gives the output after each print. */
  async function converse(...steps: string[]) {
    const { store, ran } = newStore();
    const output = await store.createTerminal(40, 10);
    const seen = [];
    for (const [index, step] of steps.entries()) {
      if (index % 2 === 1) output.noteTyped(step);
      else {
        output.write("stdout", Buffer.from(step.replaceAll("\n", "\r\n")));
        await output.drawn();
        seen.push(readAll(output).replace(/\[masked: [^\]]+\]/g, "█"));
      }
    }
    return { seen, last: seen.at(-1), elsewhere: (text) => readAll(ran(text)) };
  }
  const byCharacters = (text) => [...text].flatMap((key) => [key, key]);

  it("is masked at each character, and when it is printed again", async () => {
    const { seen, last, elsewhere } = await converse(
      "Token: ",
      ...byCharacters("k9x2 Lq7w"),
      "\r",
      "\nuses k9x2 Lq7w.\n",
    );
    assert.deepEqual([...new Set(seen.slice(1, -1).map((text) => text.trimEnd()))], ["Token: █"]);
    assert.equal(last, "Token: █\nuses █.\n");
    assert.equal(elsewhere("k9x2 Lq7w and k9x2"), "[masked: Token] and k9x2");
  });

  const LONG = "ab12".repeat(200);
  for (const [name, steps, expected] of [
    ["a short code", ["Code: ", "123456\r", "123456\nsent 123456 in 1234567 ms\n"], "Code: █\nsent █ in 1234567 ms\n"],
    ["a hidden word", ["Pass: ", "gherkin\r", "got gherkin\n"], "Pass: got █\n"],
    ["a marked paste", ["Key: ", "\x1b[200~k9x2Lq7w\x1b[201~\r", "\nk9x2Lq7w\n"], "Key:\n█\n"],
    ["erased text", ["Key: ", "wrong\x15no \x17k9x2Lz\x7fq7w\r", "\nk9x2Lq7w\n"], "Key:\n█\n"],
    ["a moved cursor", ["Key: ", "9x2L7w\x1b[D\x1b[Dq\x01k\r", "\nk9x2Lq7w\n"], "Key:\n█\n"],
    ["an arrow key that is echoed", ["Key: ", "k9x2L\x1b[Dq7w\r", "k9x2L^[[Dq7w\n"], "Key: █\n"],
    ["Ctrl+C", ["Key: ", "k9x2Lq\x03", "k9x2Lq^C\n"], "Key: █\n"],
    ["a terminal's reply", ["Key: ", "\x1b[1;6Rk9x2\x1b[ILq7w\r", "k9x2Lq7w\n"], "Key: █\n"],
    ["several rows", ["Key: ", `${LONG}\r`, `${LONG}\n`], "Key: █\n"],
    ["half an echo", ["Key: ", "k9x2Lq7w\r", "k9x2L"], "Key: █"],
    ["a prompt that is redrawn", ["? Key › ", "k9x2", "\r\x1b[K? Key: k9x2", "Lq\r", "\r\x1b[K✔ k9x2Lq\n"], "✔ █\n"],
    ["one key before it", ["Go on? ", "y", "yToken: ", "gherkin\r", "gherkin\n"], "Go on? yToken: █\n"],
    ["no Enter after it", ["PIN: ", "4711", "4711\nName: ", "shop\r", "shop\n"], "PIN: █\nName: shop\n"],
    ["a second one", ["Key: ", "k9x2\r", "k9x2\nAgain: ", "k9x3\r", "k9x3\n"], "Key: █\nAgain: █\n"],
    ["several lines", ["Paste your codes:\n", "k9x2\r", "k9x2\n", "Lq7w\r", "Lq7w\n"], "Paste your codes:\n█\n█\n"],
    ["other input after it", ["Key: ", "k9x2\r", "k9x2\n> ", "help\r", "help\n"], "Key: █\n> help\n"],
    ["any prompt, if it is generated", ["> ", "x_7Hq2mZ9aLk4Pw8Rt5Yb3\r", "x_7Hq2mZ9aLk4Pw8Rt5Yb3\n"], "> █\n"],
  ]) {
    it(`is masked with ${name}`, async () =>
      assert.equal((await converse(...steps)).last.replace(/ \n/g, "\n"), expected));
  }

  it("is masked only in its own job if it is plain words", async () => {
    const { last, elsewhere } = await converse("What should the code do? ", "sort the list\r", "sort the list\n");
    assert.deepEqual([last, elsewhere("sort the list")], ["What should the code do? █\n", "sort the list"]);
  });

  it("is left if it is an ordinary one", async () => {
    for (const [prompt, answer] of [
      ["Use a token? ", "y"],
      ["Use a token? ", "yes"],
      ["Which key? ", "2"],
      ["Private key: ", "~/.ssh/id_ed25519"],
      ["Project name: ", "my-token-service-2024"],
      ["Commit: ", "9fceb02d0ae598e95dc970b74767f19"],
      ["Description: ", "Enter a secret code: now"],
    ]) {
      const { last } = await converse(prompt, ...byCharacters(answer), "\r", `\n${answer}\n`);
      assert.equal(last, `${prompt}${answer}\n${answer}\n`);
    }
  });
});
