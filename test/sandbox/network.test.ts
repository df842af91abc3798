// The sandbox's network. Every server here is on the loopback: a name under `.test` reaches only the test's own proxy.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { createServer as createHttpServer } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { createServer } from "node:net";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../server/scratch";
import { no, useSandboxScratch, yes } from "./scratch";

const textAt = (url) =>
  fetch(url, { signal: AbortSignal.timeout(5000) }).then(
    (response) => response.text(),
    () => undefined,
  );

describe("the network in the sandbox", () => {
  const scratch = useSandboxScratch();

  it("has only a loopback of its own", async () => {
    const server = await scratch.start();
    assert.equal(await server.output("node -p 'Object.keys(os.networkInterfaces()).join()'"), "lo");
  });

  for (const address of ["127.0.0.1", "0.0.0.0"]) {
    it(`publishes a job's server on ${address} for as long as it listens`, async () => {
      const server = await scratch.start();
      const code = `http.createServer((_, r) => r.end("from inside")).listen(0, "${address}", function () { console.log("port " + this.address().port) })`;
      const job = await server.bash(`node -e '${code}'`, { background: true, until: "port \\d+" });
      const port = /port (\d+)/.exec(job.text)[1];
      assert.equal(await server.say(`curl -s localhost:${port}`), "from inside");
      await eventually("the port", async () => (await textAt(`http://127.0.0.1:${port}`)) === "from inside");
      await server.call("job", { id: job.id, stop: true });
      await eventually("the port to be free", () => scratch.listen(undefined, { port }).catch(() => false));
      assert.deepEqual(server.questions, []);
    });
  }

  it("asks once about a port of the user's, and stops the command's time meanwhile", async () => {
    const [listed, granted] = [await scratch.listen(), await scratch.listen()];
    const server = await scratch.start(["--host", `localhost:${listed.port}`], { answer: () => sleep(5000).then(yes) });
    assert.deepEqual([await server.output(`curl -s ${listed.url}`), server.questions.length], ["from outside", 0]);
    assert.equal(await server.output(`curl -s ${granted.url}`, { timeout_ms: 4000 }), "from outside");
    assert.deepEqual([await server.output(`curl -s ${granted.url}`), server.questions.length], ["from outside", 1]);
  });

  it("lets nothing reach a port that is refused, or that no one can be asked about", async () => {
    const { url, port, connections } = await scratch.listen();
    for (const answer of [no, undefined]) {
      const server = await scratch.start([], { answer });
      const reply = await server.script(`curl -s ${url}; curl -s --noproxy '' ${url}; curl -s -p --noproxy '' ${url}`);
      assert.match(reply.text, new RegExp(`refused a connection to localhost:${port}.*outside: true`));
      assert.equal(server.questions.length, answer ? 1 : 0);
    }
    assert.equal(connections(), 0);
  });

  it("reaches a port that the user opens while a command runs", async () => {
    const server = await scratch.start([], { answer: yes });
    const reply = server.output("touch waiting; until curl -s $(cat url 2>/dev/null) 2>/dev/null; do sleep 0.1; done");
    await eventually("the command", () => scratch.exists("waiting"));
    scratch.write("url", (await scratch.listen()).url);
    assert.equal(await reply, "from outside");
  });

  it("reaches a port that the user has opened as another closed", async () => {
    const server = await scratch.start([], { answer: yes });
    // A look at the ports that is due anyway can hide the fault in one round.
    for (let round = 0; round < 10; round++) {
      const { url, close } = await scratch.listen();
      assert.equal(await server.output(`curl -s ${url}`), "from outside");
      close();
    }
  });

  it("reaches a port that the user has opened after a server inside gave it up", async () => {
    const server = await scratch.start([], { answer: yes });
    scratch.write(
      "once.js",
      `const fs = require("node:fs");
      require("node:http").createServer((_, reply) => reply.end("from inside"))
        .listen(0, "127.0.0.1", function () { fs.writeFileSync("port", String(this.address().port)) });
      setInterval(() => fs.existsSync("stop") && process.exit(), 50);`,
    );
    await server.say("node once.js >/dev/null 2>&1 & until [ -s port ]; do sleep 0.1; done");
    const port = Number(scratch.read("port"));
    const url = `http://127.0.0.1:${port}`;
    await eventually("the port", () => textAt(url));
    await server.say("touch stop; wait");
    const listen = () => scratch.listen(undefined, { port }).catch(() => undefined);
    await eventually("the port to be free", listen);
    assert.equal(await server.output(`curl -s ${url}`), "from outside");
  });

  it("publishes a port that opens as another closes, in a process that a command has left running", async () => {
    const server = await scratch.start();
    scratch.write(
      "move.js",
      `const fs = require("node:fs");
      const listen = (name) => require("node:http").createServer((_, reply) => reply.end(name))
        .listen(0, "127.0.0.1", function () { fs.writeFileSync(name, "http://127.0.0.1:" + this.address().port) });
      const first = listen("first");
      const timer = setInterval(() => fs.existsSync("go") && (clearInterval(timer), first.close(), listen("second")), 50);`,
    );
    await server.say("node move.js >/dev/null 2>&1 & until [ -s first ]; do sleep 0.1; done; sleep 0.5");
    scratch.write("go", "");
    await eventually("the port", async () => scratch.exists("second") && (await textAt(scratch.read("second"))));
  });

  it("carries a reply that comes after the client has closed its side", async () => {
    const echo = createServer({ allowHalfOpen: true }, (socket) => {
      let bytes = 0;
      socket.on("data", (chunk) => (bytes += chunk.length)).on("end", () => socket.end(`${bytes}`));
    });
    const { port } = await scratch.listen(echo);
    const server = await scratch.start(["--host", `localhost:${port}`]);
    const code = `net.connect(${port}, "127.0.0.1").end(Buffer.alloc(5e6)).pipe(process.stdout)`;
    assert.equal(await server.output(`node -e '${code}'`), "5000000");
  });

  it("sends listed hosts through the user's proxy, and asks once about another for all that wait", async () => {
    const { env, requests } = await scratch.usersProxy();
    const answer = ({ message }) => (message.includes("asked.test") ? yes() : no());
    const server = await scratch.start(["--host", "*.listed.test"], { env, answer });
    assert.equal(
      await server.output("curl -s http://a.listed.test; curl -s -p http://b.listed.test"),
      "proxiedtunnelled",
    );
    assert.equal(server.questions.length, 0);
    assert.equal(await server.output("for i in 1 2 3; do curl -s http://asked.test & done; wait"), "proxied".repeat(3));
    assert.equal(server.questions.length, 1);
    requests.length = 0;
    const reply = await server.script("curl -s http://listed.test; curl -s -p http://a.listed.test.other.test");
    assert.match(reply.text, /connection to listed\.test and a\.listed\.test\.other\.test, which/);
    assert.deepEqual(requests, []);
  });

  it("passes a request on whole through the proxy, and nothing that follows it", async () => {
    const seen = [];
    const origin = createHttpServer(async (request, response) => {
      const { method, url, headers } = request;
      seen.push([method, url, headers["x-mine"], headers["proxy-connection"], (await text(request)).length]);
      response.end("done");
    });
    const { port, url } = await scratch.listen(origin);
    scratch.write("body", "x".repeat(3_000_000));
    const server = await scratch.start(["--host", `localhost:${port}`]);
    const curl = `curl -sS --noproxy '' -H 'X-Mine: a'`;
    await server.output(`${curl} --data-binary @body '${url}/a?b=%2F'; ${curl} -T - ${url}/chunks <body`);
    const two = [1, 2].map((i) => `GET ${url}/${i} HTTP/1.1\\r\\nHost: a\\r\\n\\r\\n`).join("");
    await server.script(`exec 3<>/dev/tcp/127.0.0.1/\${HTTP_PROXY##*:}; printf '${two}' >&3; cat <&3`);
    assert.deepEqual(seen, [
      ["POST", "/a?b=%2F", "a", undefined, 3_000_000],
      ["PUT", "/chunks", "a", undefined, 3_000_000],
      ["GET", "/1", undefined, undefined, 0],
    ]);
  });

  it("takes a request for an https:// address as axios sends it, and checks the certificate", async () => {
    scratch.asUser(
      "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=a.test -addext subjectAltName=DNS:a.test",
    );
    const [key, cert] = ["key", "cert"].map(scratch.read);
    const { port } = await scratch.listen(createHttpsServer({ key, cert }, (_, reply) => reply.end("x".repeat(1e6))));
    const { env } = await scratch.usersProxy({ "a.test:443": port, "b.test:443": port });
    const server = await scratch.start(["--host", "*.test"], {
      env: { ...env, NODE_EXTRA_CA_CERTS: scratch.path("cert") },
    });
    const get = (host) =>
      `curl -s -o /dev/null -w '%{http_code} %{size_download}\\n' --request-target https://${host}/ http://${host}`;
    assert.match(await server.output(`${get("a.test")}; ${get("b.test")}`), /^200 1000000\n502 /);
  });

  it("tells a client that its connection closes, passes on an upgrade, and shows a reset", async () => {
    const origin = createServer((socket) =>
      socket.once("data", (request) => {
        if (/^upgrade:/im.test(request)) return socket.end("HTTP/1.1 101 OK\r\nUpgrade: echo\r\n\r\n");
        if (!request.includes("/cut")) return socket.end("HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n");
        socket.write("HTTP/1.1 200 OK\r\n\r\npart");
        setTimeout(() => socket.resetAndDestroy(), 200);
      }),
    );
    const { port, url } = await scratch.listen(origin);
    const server = await scratch.start(["--host", `localhost:${port}`]);
    const curl = "curl -s --noproxy ''";
    assert.match(await server.output(`${curl} -i ${url}`), /^Connection: close/m);
    assert.doesNotMatch(await server.output(`${curl} -i -H 'Connection: Upgrade' -H 'Upgrade: h2c' ${url}`), /101/);
    assert.match((await server.script(`${curl} -i -H 'Connection: Upgrade' -H 'Upgrade: echo' ${url}`)).text, /101 OK/);
    assert.equal(
      (await server.script(`${curl} ${url}/cut; echo $?; curl -s ${url}/cut; echo $?`)).text,
      "part56\npart56",
    );
  });

  it("delivers the reply of a host that refuses an upload and closes", async () => {
    const refuse = (socket) =>
      socket.write("HTTP/1.1 413 Too Large\r\nContent-Length: 0\r\n\r\n", () => socket.destroy());
    const { port, url } = await scratch.listen(createServer((socket) => socket.once("data", () => refuse(socket))));
    scratch.write("body", Buffer.alloc(30_000_000));
    const server = await scratch.start(["--host", `localhost:${port}`]);
    const curl = `curl -s -H Expect: --data-binary @body -w '%{http_code} ' ${url}`;
    assert.equal(
      (await server.script(`for i in 1 2 3; do ${curl}; ${curl} --noproxy ''; done`)).text.trim(),
      "413 ".repeat(6).trim(),
    );
  });

  it("delivers a large download unchanged to a program that reads slowly, by each way", async () => {
    const content = randomBytes(20_000_000);
    const { port, url } = await scratch.listen(createHttpServer((_, response) => response.end(content)));
    const { env } = await scratch.usersProxy({ "files.test:80": port });
    const server = await scratch.start(["--host", `localhost:${port}`, "--host", "files.test"], { env });
    const ways = [url, `--noproxy '' ${url}`, `--noproxy '' -p ${url}`, "--noproxy '*' http://files.test"];
    const sums = await server.output(ways.map((way) => `curl -sS ${way} | { sleep 0.2; sha256sum; }`).join("\n"));
    assert.deepEqual(sums.match(/\w+/g), Array(4).fill(createHash("sha256").update(content).digest("hex")));
  });

  it("takes * for any host but the user's own machine", async () => {
    const [{ env }, own] = [await scratch.usersProxy(), await scratch.listen()];
    const server = await scratch.start(["--host", "*"], { env });
    assert.equal(await server.output("curl -s http://a.test; curl -s --noproxy '*' http://b.test"), "proxiedtunnelled");
    assert.equal(server.questions.length, 0);
    await server.script(`curl -s ${own.url}; curl -s --noproxy '' http://127.0.0.2:${own.port}`);
    assert.deepEqual([server.questions.length, own.connections()], [2, 0]);
  });

  it("says on the question about a port that Undo cannot reach there", async () => {
    const [{ env }, { url }] = [await scratch.usersProxy(), await scratch.listen()];
    const server = await scratch.start([], { env });
    await server.script(`curl -s ${url}; curl -s http://site.test`);
    assert.deepEqual(
      server.questions.map(({ message }) => /Undo cannot take back/.test(message)),
      [true, false],
    );
  });

  it("tells of the ports that are not published, past 256", async () => {
    const server = await scratch.start();
    const code = `for (let i = 0; i < 257; i++) net.createServer().listen(21000 + i, "127.0.0.1", () => i === 256 && console.log("ready"))`;
    const job = await server.bash(`node -e '${code}'`, { background: true, until: "ready" });
    assert.match(job.text, /256 ports of the sandbox are forwarded.*cannot reach 21\d{3} until/);
  });

  it("tells of the user's ports that cannot be reached, past 256", async () => {
    // Below the ports that the system hands out, one of which is the proxy's and is not forwarded.
    for (let i = 0; i < 257; i++) await scratch.listen(undefined, { port: 22000 + i });
    const server = await scratch.start();
    assert.match((await server.script("true")).text, /256 ports of the user's are forwarded.*cannot reach \d+/);
    assert.doesNotMatch((await server.script("true")).text, /forwarded/);
  });

  it("turns update checks off, unless the user has chosen", async () => {
    const server = await scratch.start([], { env: { NEXT_TELEMETRY_DISABLED: "0" } });
    const code = "echo $DO_NOT_TRACK $NEXT_TELEMETRY_DISABLED $(npm config get update-notifier)";
    assert.equal(await server.output(code), "1 0 false");
  });

  it("keeps a host that was allowed for one chat from another", async () => {
    const { url } = await scratch.listen();
    const answers = [yes(), no()];
    const server = await scratch.start([], { answer: () => answers.shift() });
    const errors = [];
    for (const chat of ["first", "second", "first"])
      errors.push((await server.script(`curl ${url}`, {}, { chat })).isError);
    assert.deepEqual([errors, server.questions.length], [[false, true, false], 2]);

    answers.push(no());
    const detached = server.script(
      `touch up; until [ -e go ]; do sleep 0.05; done; setsid -w curl ${url}`,
      {},
      { chat: "second" },
    );
    await eventually("the command", () => scratch.exists("up"));
    await server.bash("touch go; sleep 60", { background: true }, { chat: "first" });
    assert.deepEqual([(await detached).isError, server.questions.length], [true, 3]);
  });
});
