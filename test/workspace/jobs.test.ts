// A job's card, link and terminal, with the built server and a real window.
import assert from "node:assert/strict";
import { wholeAddress } from "../../src/workspace/job-links";
import { addressesIn } from "../../src/workspace/local-addresses";
import { useScratch } from "../server/scratch";
import { until, useScratch as useWorkspace } from "./scratch";

/** Prints its first argument, and the second once a line is typed. */
const SERVE = `require("http").createServer().listen(0, "127.0.0.1", function () {
  const filled = (text) => text.replace("ORIGIN", "http://127.0.0.1:" + this.address().port).replace("SECRET", process.env.LAB_TOKEN);
  process.stdout.write(filled(process.argv[2]));
  process.stdin.setRawMode(true).once("data", () => console.log(process.argv[3]));
});`;
const SECRET = "3f9a71c0be54d2e8";

describe("an address in output", () => {
  it("ends where the text around it begins", () => {
    for (const marked of [
      "«http://localhost:1/lab?token=3f9a»",
      "«http://localhost:1/»,«http://[::1]:1/?a=b,http://c»",
      "at «http://localhost:1/@me/page».",
      "«http://127.0.0.1:1?next=%2Fa%26b&c[]=1,2;d=$e:f!g*h|i#/j?k»",
      "(see «http://localhost:1/a_(b)»), or ['«http://[::1]:2/c»','«https://localhost/d»']",
      '[«http://localhost:1/a»](«http://localhost:1/b») <«http://localhost:1/c»> "«http://localhost:1/d»\\n"',
      "│«http://localhost:1/größe»│ **«http://localhost:1/it's»** «http://localhost:1»: ready «http://localhost:1/a»。",
      "«http://localhost:1/?to=http://0.0.0.0:2/&token=[masked: GitHub token]&a=1»!",
      "http://localhost.example.com/ http://localhost:1@example.com/ http://localhost@example.com http://127.0.0.10/",
      "http://localhost:99999/ http://localhost:1:a@example.com/ «http://localhost:1»\\@example.com file://localhost/a",
    ]) {
      assert.deepEqual(addressesIn(marked.replace(/[«»]/g, "")), marked.match(/(?<=«)[^»]+/g) ?? []);
    }
  });

  it("is localhost for all interfaces", () =>
    assert.deepEqual(addressesIn("http://0.0.0.0:1/ http://[::]:2"), ["http://localhost:1/", "http://localhost:2"]));
});

describe("a job of the built server", () => {
  let scratch, window, commands, server;
  const box = useScratch();
  useWorkspace((given) => (scratch = given));
  beforeEach(async () => {
    box.env.HOME = scratch.home;
    window = await scratch.window({ folders: [box.dir] });
    Object.assign(window.settings, { unlisted: "allow", undo: false, env: { LAB_TOKEN: SECRET } });
    ({ commands } = window.workspace);
    server = await box.connect(["--socket", scratch.socket]);
  });
  const type = (id, data) => commands.find(id).peer.order({ type: "input", id, data });

  async function serve(first, second = "") {
    box.write("serve.js", SERVE);
    const command = `'${process.execPath}' serve.js $'${first}' '${second}'`;
    const { id, text } = await server.bash(command, { background: true, until: "http" });
    await until(() => commands.find(id).url);
    return { id, text, live: commands.find(id), origin: new URL(commands.find(id).url).origin };
  }

  it("links to an address with a secret, which only the browser gets", async () => {
    const { id, text, live, origin } = await serve("\\e[4mORIGIN/lab?token=\\e[1mSECRET\\e[0m&a=%2F.\\n");
    assert.equal(live.url, `${origin}/lab?token=[masked: LAB_TOKEN]&a=%2F`);
    assert.equal(await wholeAddress(live, live.url), `${origin}/lab?token=${SECRET}&a=%2F`);
    await server.call("job", { id, stop: true });
    assert.ok(!JSON.stringify([text, await window.row(id, () => true)]).includes(SECRET));
  });

  it("links to an address that is longer than a card's line", async () => {
    const rest = `/?state=${"abcdefg".repeat(200)}`;
    const { live, origin } = await serve(`ORIGIN${rest}\\n`);
    assert.equal(await wholeAddress(live, live.url), origin + rest);
  });

  it("links to all of an address that was printed in two parts", async () => {
    const { id, live, origin } = await serve("ORIGIN/lab?to", "ken=3f9a");
    await until(() => live.lines.length > 0);
    await type(id, "x");
    await until(() => live.url === `${origin}/lab?token=3f9a`);
  });

  it("masks a typed token for the model, the card and the history, and leaves a name", async () => {
    const command = 'read -p "Name: " a; read -p "Paste your token:" b; echo "$a has $b" | tee saved';
    const { id } = await server.bash(command, { background: true, until: "Name:" });
    const shows = (line) => until(() => commands.jobs[0].lastLine === line);
    await type(id, "shop-2024\r");
    await shows("Paste your token:");
    for (const key of "k9x2Lz\x7fq") await type(id, key);
    await shows("Paste your token:[masked: token]");
    await type(id, "7w\r");
    const expected = "Name: shop-2024\nPaste your token:[masked: token]\nshop-2024 has [masked: token]";
    assert.equal((await window.row(id, ({ ended }) => ended)).ended.output, expected);
    assert.equal((await server.bash("cat saved")).blocks[0], "shop-2024 has [masked: token]");
    assert.equal(box.read("saved"), "shop-2024 has k9x2Lq7w\n");
  });
});
