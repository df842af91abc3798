// Programs that ignore the proxy's variables, and connect by name. Each name is made up, and only the test's proxy knows it.
import assert from "node:assert/strict";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { eventually } from "../server/scratch";
import { useSandboxScratch, yes } from "./scratch";

const GET = `import socket, sys
c = socket.create_connection((sys.argv[1], int(sys.argv[2])), 20)
c.sendall(b"GET / HTTP/1.0\\r\\n\\r\\n")
print(c.makefile().read().split()[-1])
`;

describe("a connection by name from the sandbox", () => {
  const scratch = useSandboxScratch();

  async function start(hosts, options = {}, ports = {}) {
    const { env, requests } = await scratch.usersProxy(ports);
    scratch.write("get.py", GET);
    const args = hosts.flatMap((host) => ["--host", host]);
    return Object.assign(await scratch.start(args, { env, ...options }), { requests });
  }

  it("reaches an allowed host on the ports of the web, on a listed one and on a database's", async () => {
    const server = await start(["a.test", "*.b.test:7000"]);
    const wanted = ["a.test:80", "a.test:443", "x.b.test:7000"];
    await server.output(wanted.map((one) => `python3 get.py ${one.replace(":", " ")}`).join("\n"));
    assert.equal(await server.output("python3 get.py A.Test. 5432"), "tunnelled");
    assert.deepEqual([server.requests, server.questions], [[...wanted, "a.test:5432"], []]);
  });

  it("asks nothing and sends nothing for a lookup, and asks about the connection", async () => {
    const server = await start([]);
    const addresses = await server.output("getent hosts secret.a.test other.test secret.a.test | cut -d' ' -f1");
    const [first, second, again] = addresses.split("\n");
    assert.deepEqual([/^127\./.test(first), first === second, again, server.questions], [true, false, first, []]);
    assert.match(
      (await server.script("python3 get.py other.test 5432")).text,
      /refused a connection to other\.test:5432/,
    );
    assert.deepEqual([server.questions.length, server.requests], [1, []]);
  });

  it("is known by its name when a program gives the proxy the address", async () => {
    const server = await start(["a.test"]);
    await server.output("curl -s -p http://$(getent hosts a.test | cut -d' ' -f1)");
    assert.deepEqual([server.requests, server.questions], [["a.test:80"], []]);
  });

  it("leaves the machine's own name, and those under localhost, on the loopback", async () => {
    const server = await start([]);
    const code = `import socket; print(*[socket.gethostbyname(n) for n in (socket.gethostname(), "app.localhost")])`;
    assert.match(await server.output(`python3 -c '${code}'`), /^127\.0\.[01]\.1 127\.0\.0\.1$/);
  });

  it("says what to do about a port on which nothing listens, and why an allowed host failed", async () => {
    const server = await start(["a.test"], {}, { "a.test:443": null });
    assert.match((await server.script("python3 get.py a.test 7000")).text, /add a\.test:PORT to bashMcp\.hosts/);
    assert.match(
      (await server.script("python3 get.py a.test 443")).text,
      /a\.test is allowed, but could not be reached.*403/,
    );
  });

  it("reaches a database after a website of the same name, and two at once", async () => {
    const server = await start(["a.test"]);
    const code = "python3 get.py a.test 443; python3 get.py a.test 6379 & python3 get.py a.test 5432; wait $!";
    assert.equal(await server.output(code), "tunnelled\ntunnelled\ntunnelled");
  });

  it("asks before it lets a command that erases a database use a host that is listed with no port", async () => {
    const server = await start(["a.test"]);
    await server.inside("python3 get.py a.test 443 migrate reset");
    assert.match(await server.say("python3 get.py a.test 5432 migrate reset"), /refused a connection to a\.test:5432/);
    assert.deepEqual([server.requests, server.questions.length], [["a.test:443"], 1]);
  });

  it("says so if a server inside got the connection, or could not have its port", async () => {
    const server = await start(["a.test:7000"]);
    const serve = (port) =>
      `node -e 'http.createServer((_, r) => r.end("own")).listen(${port}, () => console.log("up"))'`;
    await server.bash(serve(3000), { background: true, until: "up" });
    assert.match(await server.inside("python3 get.py a.test 3000"), /^own\n.*a\.test:3000 did not leave the sandbox/);
    assert.match(await server.say(serve(7000)), /kept for connections to other hosts.*7000/);
  });

  it("sends nothing for a program that gave up while its host was slow", async () => {
    const received = [];
    const slow = createHttpServer().on("connect", (_, socket) => {
      setTimeout(() => socket.write("HTTP/1.1 200 OK\r\n\r\n"), 2000);
      socket.on("data", (data) => received.push(`${data}`)).on("end", () => received.push("end"));
    });
    const server = await scratch.start(["--host", "a.test"], {
      env: { HTTPS_PROXY: (await scratch.listen(slow)).url },
    });
    await server.script("curl -s -m 0.5 --noproxy '*' -d order=1 http://a.test");
    await eventually("the tunnel's end", () => received.length > 0);
    assert.deepEqual(received, ["end"]);
  });

  it("lets a command's own database listen on all addresses after a lookup", async () => {
    const server = await start(["a.test", "b.test:6379"]);
    const bind = `python3 -c 'import socket; socket.create_server(("", 6379))'`;
    await server.output(`python3 get.py a.test 443; ${bind}; getent hosts b.test`);
    await server.output(bind);
  });

  it("answers after malformed packets, and bounds the names with a note", async () => {
    const server = await start(["a.test"]);
    const code = `import os, socket
junk = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
for size in range(100): junk.sendto(os.urandom(size), ("127.0.0.1", 53))
try:
  for i in range(600): socket.gethostbyname(f"n{i}.test")
except OSError: print(i)`;
    scratch.write("many.py", code);
    assert.match(await server.inside("python3 many.py"), /^512\n.*512 names have been looked up/s);
    assert.equal(await server.output("python3 get.py a.test 80"), "tunnelled");
  }).timeout(60_000);

  describe("by a real tool", function () {
    this.timeout(120_000);

    it("works for Node's fetch", async () => {
      const server = await start(["a.test"]);
      const code = 'fetch("http://a.test").then((r) => r.text()).then(console.log)';
      assert.equal(await server.output(`env -u NODE_USE_ENV_PROXY node -e '${code}'`), "tunnelled");
    });

    it("works for Java, with no note on what Java keeps in /tmp", async () => {
      const server = await start(["a.test"]);
      scratch.write(
        "Get.java",
        `class Get { public static void main(String[] a) throws Exception {
          java.net.InetAddress.getLocalHost();
          java.io.File.createTempFile("left", null);
          System.out.print(new String(new java.net.URI("http://a.test").toURL().openStream().readAllBytes())); } }`,
      );
      assert.equal(await server.inside("java Get.java"), "tunnelled");
    });

    it("works for Maven, which asks once", async () => {
      const names =
        "<modelVersion>4.0.0</modelVersion><groupId>t</groupId><version>1</version><packaging>pom</packaging>";
      const repository = createHttpServer(({ url }, response) => {
        if (!url.endsWith("/parent-1.pom")) response.statusCode = 404;
        response.end(`<project>${names}<artifactId>parent</artifactId></project>`);
      });
      const server = await start([], { answer: yes }, { "maven.test:80": (await scratch.listen(repository)).port });
      const parent =
        "<parent><groupId>t</groupId><artifactId>parent</artifactId><version>1</version><relativePath/></parent>";
      scratch.write("pom.xml", `<project>${parent}${names}<artifactId>child</artifactId></project>`);
      const mirror = "<mirror><id>test</id><url>http://maven.test/</url><mirrorOf>*</mirrorOf></mirror>";
      scratch.write("settings.xml", `<settings><mirrors>${mirror}</mirrors></settings>`);
      assert.match(
        await server.inside("mvn -B -s settings.xml -Dmaven.repo.local=repository validate"),
        /Downloaded from test.*BUILD SUCCESS/s,
      );
      assert.equal(server.questions.length, 1, JSON.stringify(server.questions.map(({ message }) => message)));
    });

    it("works for psql", async () => {
      const error = Buffer.from("E\0\0\0\0SFATAL\0Mthe stand-in was reached\0\0");
      error.writeUInt32BE(error.length - 1, 1);
      const { port } = await scratch.listen(createServer((socket) => socket.once("data", () => socket.end(error))));
      const server = await start(["db.test:5432"], {}, { "db.test:5432": port });
      const { text } = await server.bash(
        "psql 'host=db.test user=me sslmode=disable gssencmode=disable' -c 'select 1'",
      );
      assert.match(text, /FATAL: +the stand-in was reached/);
    });

    for (const [way, flag] of [
      ["through the proxy", ""],
      ["by name", "--no-proxy-server"],
    ]) {
      it(`works for Chromium ${way}, whose own traffic costs no question`, async () => {
        const server = await start(["a.test"]);
        const chromium = `chromium --headless --no-sandbox --disable-gpu ${flag}`;
        const picture = scratch.tmpPath();
        await server.inside(`timeout 6 ${chromium} --remote-debugging-port=0 about:blank; true`);
        await server.inside(`${chromium} --screenshot=${picture}.png http://a.test && mv ${picture}.png ${picture}`);
        assert.deepEqual(server.questions, []);
        assert.ok(server.requests.length > 0 && server.requests.every((one) => one.includes("a.test")));
        assert.match(scratch.asUser(`head -c 4 ${picture}`), /PNG/);
        await server.script("curl -s http://accounts.google.com");
        assert.equal(server.questions.length, 1);
      });
    }
  });
});
