import { deepEqual, equal, match, ok } from "node:assert/strict";
import { Pattern } from "../../../src/output";
import { lines, MASKED, print, readAll, scratchStores, SECRET } from "./scratch";

describe("a job's terminal", () => {
  const fresh = scratchStores();
  async function start(columns = 20, rows = 5) {
    const { store } = fresh();
    const output = await store.createTerminal(columns, rows);
    const draw = (text: string) => (print(output, text.replaceAll("\n", "\r\n")), output.drawn());
    const all = () => readAll(output);
    return { output, draw, all, store };
  }

  /** Each row is what the job prints, and what is then new. */
  const check = (name: string, ...steps: [string, string][]) =>
    it(name, async () => {
      const { output, draw } = await start();
      for (const [printed, news] of steps) {
        await draw(printed);
        equal(output.hasNew(new Pattern("\\S")), news !== "");
        equal(output.takeNew(8000).stdout, news);
      }
      output.end();
      equal(output.takeNew(8000).stdout, "");
    });

  check("a prompt and its answer", [">>> ", ">>>"], ["6*7\n42\n>>> ", "6*7\n42\n>>>"], ["", ""]);
  check("lines that scroll", ["a\nb\n", "a\nb"], [lines(300), lines(300).trim()], ["300\n", "300"]);
  check("a redraw", ["a 0%\nb 0%\n\x1b[2A\x1b[2Ka 9%\n\n", "a 9%\nb 0%"], ["\x1b[2A\x1b[2Ka 100%\n\n", "a 100%"]);
  check("a line longer than the screen", [`${"日x ".repeat(900)}.\n`, `${"日x ".repeat(900)}.`]);
  check("a secret that wraps", [`token is ${SECRET.slice(0, 15)}`, "token is"], [`${SECRET.slice(15)}\n`, MASKED]);
  for (const clear of ["\x1b[H\x1b[2J\x1b[3J", "\x1b[2J\x1b[3J\x1b[H", "\x1b[1;1H\x1b[0J", "\x1bc"]) {
    check(
      `all is new after ${JSON.stringify(clear)}`,
      [`${lines(200)}ok\n`, `${lines(200)}ok`],
      [`${clear}ok\n`, "ok"],
      [`${clear}ok\n`, "ok"],
      [lines(99), lines(99).trim()],
    );
  }
  check(
    "a full-screen program",
    ["a\n", "a"],
    ["\x1b[?1049h\x1b[Hmenu", "menu"],
    ["\x1b[2J\x1b[Hmenu", "menu"],
    ["\x1b[?1049lb\n", "b"],
  );

  it("keeps a screen that was cleared unread, and says so", async () => {
    const { output, draw, all } = await start();
    await draw("old\n\x1b[H\x1b[2Jnew\n");
    const { stdout, notes } = output.takeNew(1000);
    equal(stdout, "new");
    match(notes.join(), /cleared/);
    equal(all(), "old\nnew\n");
  });

  it("loses and repeats no line, whatever its size becomes", async () => {
    const { output, draw, all } = await start();
    const text = lines(150, (n) => `${n} ${"x".repeat(n % 50)}.`);
    const sizes = [
      [80, 40],
      [10, 3],
      [200, 50],
      [7, 60],
      [20, 5],
    ];
    for (const [columns, rows] of sizes) {
      await draw(text);
      output.resize(columns, rows);
    }
    equal(all(), text.repeat(sizes.length));
    output.end();
    equal(all(), text.repeat(sizes.length));
  });

  it("pages and searches the screen with what scrolled off", async () => {
    const { output, draw } = await start();
    await draw(lines(20_000));
    equal(await output.page({ from: -1 }, 1000), "20000\n[stdout line 20000 of 20000]");
    match(await output.search({ pattern: new Pattern("^(3|19999)$") }, 1000), /^3:3\n19999:19999\n/);
    deepEqual(output.lastLines(2), ["19999", "20000"]);
  });

  it("answers a query for the cursor's position", async () => {
    const { output, draw } = await start();
    const replies: string[] = [];
    output.onReply((data) => replies.push(data));
    await draw("ab\x1b[6n");
    deepEqual(replies, ["\x1b[1;3R"]);
  });

  it("answers a query or not by when it was written, and not by when it is drawn", async () => {
    const { output, draw } = await start();
    const replies: string[] = [];
    output.onReply((data) => replies.push(data));
    void draw("a\x1b[6n");
    output.setAnswering(false);
    void draw("b\x1b[6n");
    output.setAnswering(true);
    await draw("c\x1b[6n");
    deepEqual(replies, ["\x1b[1;2R", "\x1b[1;4R"]);
  });

  it("counts its backlog, and leaves no one waiting when it is dropped", async () => {
    const { output, draw, store } = await start();
    const drawn = draw(`${lines(1000)}\x1b[2J`);
    ok(output.backlog > 0);
    store.drop(output);
    await drawn;
    equal(output.backlog, 0);
  });
});
