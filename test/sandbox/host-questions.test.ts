// Questions about hosts, with the built server, its sandbox and a real window. The test plays the user.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { join } from "node:path";
import { eventually } from "../server/scratch";
import { TestWindow, until, useScratch as useWorkspace } from "../workspace/scratch";
import { installed, useSandboxScratch } from "./scratch";

describe("a question about a host", () => {
  let scratch, window, server, url, host, requests;
  const box = useSandboxScratch();
  useWorkspace((given) => (scratch = given));

  async function openWindow() {
    window = new TestWindow(scratch, { folders: [box.dir], undoWorker: join(installed.root, "dist/undo-worker.js") });
    window.settings.unlisted = "sandbox";
    scratch.open.splice(0, 1, window);
    await window.servers.check();
  }

  beforeEach(async () => {
    requests = [];
    const api = await box.listen(createServer(({ method }, response) => (requests.push(method), response.end("done"))));
    [url, host] = [api.url, `localhost:${api.port}`];
    await openWindow();
    server = await box.connect(["--socket", scratch.socket], { env: (await box.usersProxy()).env });
  });

  const cards = () => window.workspace.questions.waiting;
  const card = () => until(() => cards()[0]);
  const deny = async (note?) => window.workspace.questions.answer((await card()).id, { decision: "deny", note });
  function changeSettings(values) {
    Object.assign(window.settings, values);
    window.settingsChanged.fire();
  }
  async function allow(scope = "chat") {
    const { id, offers } = await card();
    await window.workspace.questions.permit(id, offers, scope, () => changeSettings({ hosts: [host] }));
  }

  for (const [route, flags] of [
    ["to a port", ""],
    ["through the proxy", "--noproxy ''"],
    ["through a tunnel", "--noproxy '' -p"],
  ]) {
    it(`goes with a command that is stopped, and nothing is sent ${route}`, async () => {
      const reply = server.bash(`curl -s ${flags} -X DELETE ${url}`);
      await card();
      const [{ peer, decided }] = window.workspace.commands.all;
      await peer.order({ type: "stop", id: decided.id });
      assert.match((await reply).text, /nothing was sent/);
      await eventually("the card to go", () => cards().length === 0);

      const next = server.say(`curl -s ${flags} ${url}`);
      await allow();
      assert.deepEqual([await next, requests], ["done", ["GET"]]);
    });
  }

  it("lets through only the connections that are still open when it is answered", async () => {
    const reply = server.say(`curl -s ${url} & curl -s -m 1 -X DELETE ${url}; touch gave-up; wait`);
    await eventually("one request to give up", () => box.exists("gave-up"));
    await allow();
    assert.match(await reply, /^done\n\[\w+ added gave-up\]/);
    assert.deepEqual(requests, ["GET"]);
  });

  it("waits for a program that has only closed its own side", async () => {
    const code = `net.connect(${new URL(url).port}, "127.0.0.1").end("GET / HTTP/1.0\\r\\n\\r\\n", () => fs.writeFileSync("sent", "")).resume()`;
    const reply = server.bash(`node -e '${code}'`);
    await eventually("the request", () => box.exists("sent"));
    await allow();
    assert.deepEqual([(await reply).exitCode, requests], [0, ["GET"]]);
  });

  const hostsOn = ({ offers }) => offers.map(({ value }) => value).sort();

  it("lists all the hosts that a command contacts at once", async () => {
    const hosts = ["a", "b", "c", "d", "e"].map((name) => `${name}.test`);
    let asked = 0;
    window.workspace.questions.onChange((change) => change === "asked" && asked++);
    const reply = server.say(`for host in ${hosts.join(" ")}; do curl -s http://$host & done; wait`);
    assert.deepEqual(hostsOn(await card()), hosts);
    await allow();
    assert.deepEqual([await reply, asked], ["proxied".repeat(5), 1]);
  });

  it("gives way to a longer one for a later host, and to a shorter one when the settings allow some", async () => {
    const reply = server.say(
      "curl -s http://a.test & until [ -e go ]; do sleep 0.05; done; curl -s http://b.test; wait",
    );
    const first = await card();
    box.write("go", "");
    const both = await until(() => cards().find(({ id }) => id !== first.id));
    assert.deepEqual([hostsOn(first), hostsOn(both), cards().length], [["a.test"], ["a.test", "b.test"], 1]);
    changeSettings({ hosts: ["a.test"] });
    assert.deepEqual(hostsOn(await until(() => cards().find(({ id }) => id !== both.id))), ["b.test"]);
    await allow();
    assert.match(await reply, /^proxiedproxied/);
  });

  it("offers all of a registry's hosts, for every workspace", async () => {
    const reply = server.say("curl -s http://pypi.org; curl -s http://files.pythonhosted.org; curl -s http://a.test");
    const registry = await card();
    assert.deepEqual([hostsOn(registry), registry.forEveryWorkspace], [["files.pythonhosted.org", "pypi.org"], true]);
    await allow();
    const other = await until(() => cards().find(({ id }) => id !== registry.id));
    assert.deepEqual([hostsOn(other), other.forEveryWorkspace], [["a.test"], undefined]);
    await allow();
    assert.equal(await reply, "proxied".repeat(3));
  });

  it("is not told of in a job that had no part in it", async () => {
    const job = await server.bash("sleep 60", { background: true });
    const reply = server.bash(`curl -s ${url}`);
    await deny();
    assert.match((await reply).text, /refused/);
    assert.doesNotMatch((await server.call("job", { id: job.id, stop: true })).text, /refused/);
  });

  it("comes again once the host that was always allowed is removed from the settings", async () => {
    const first = server.say(`curl -s ${url}`);
    await allow("workspace");
    assert.deepEqual([await first, await server.say(`curl -s ${url}`)], ["done", "done"]);
    changeSettings({ hosts: [] });
    const later = server.bash(`curl -s ${url}`);
    await deny();
    assert.deepEqual([(await later).isError, requests.length], [true, 2]);
  });

  it("gives the model the user's note, and puts it on the command's row", async () => {
    const reply = server.bash(`curl -s ${url}`);
    await deny("use the mock");
    assert.match((await reply).text, /which the user denied.*Their note: use the mock/);
    const [{ verdict, note }] = (await window.row((await reply).id, ({ ended }) => ended)).answers;
    assert.deepEqual([verdict, note], ["deny", "use the mock"]);
  });

  it("is answered by adding the host to the settings", async () => {
    const reply = server.say(`curl -s ${url}`);
    await card();
    changeSettings({ hosts: [host] });
    assert.deepEqual([await reply, cards()], ["done", []]);
  });

  for (const [when, afterwards] of [
    ["at once", () => window.settingsChanged.fire()],
    ["also after Allow, if no one said that the rules had changed", allow],
  ]) {
    it(`is refused by a new rule that denies its command, ${when}`, async () => {
      const reply = server.say(`curl -s ${url}`);
      await card();
      window.settings.rules.push({ pattern: "curl", verdict: "deny", origin: "user" });
      await afterwards();
      assert.match(await reply, /refused a connection.*deny rule "curl"/);
      assert.deepEqual([cards(), requests], [[], []]);
    });
  }

  it("leaves the host and who allowed it on the row, also after a reload", async () => {
    const reply = server.bash(`curl -s ${url}`);
    await allow();
    const { id } = await reply;
    await window.close();
    await openWindow();
    const [{ verdict, permissions, scope }] = (await window.row(id, ({ answers }) => answers)).answers;
    assert.deepEqual([verdict, permissions, scope], ["allow", [{ kind: "host", value: host }], "chat"]);
  });

  it("is no denial if the window reloads meanwhile, and the next connection asks", async () => {
    const line = `curl -s ${url}; echo first; until [ -e go ]; do sleep 0.05; done; curl -s ${url}`;
    const started = server.bash(line, { background: true, until: "first" });
    await card();
    await window.close();
    const { id, text } = await started;
    assert.match(text, /nobody answered.*no denial/);
    await openWindow();
    box.write("go", "");
    await allow();
    assert.match((await server.call("output", { id, wait_ms: 20_000 })).text, /^done/);
  });
});
