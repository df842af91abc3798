// Everyday work in the sandbox, with real tools. Packages come from registries that the tests serve on the loopback.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { createServer as createHttpServer } from "node:http";
import { createServer } from "node:net";
import { join } from "node:path";
import { eventually } from "../server/scratch";
import { installed, TSX_FOLDERS, useSandboxScratch, yes } from "./scratch";

describe("real work in the sandbox", function () {
  this.timeout(180_000);
  const scratch = useSandboxScratch();

  /** Serves each path of `files` with its type and content. */
  function serve(files) {
    const server = createHttpServer(({ url }, response) => {
      const [type, content] = files[url] ?? [];
      response.writeHead(type ? 200 : 404, type && { "content-type": type }).end(content);
    });
    return scratch.listen(server);
  }

  it("installs with npm, runs an install script and the tests, and installs again from its cache", async () => {
    const manifest = { name: "answer", version: "1.0.0", scripts: { install: "echo exports.n=42 > index.js" } };
    scratch.write("../source/package/package.json", JSON.stringify(manifest));
    const files = {
      "/answer.tgz": ["application/gzip", execFileSync("tar", ["czC", scratch.path("../source"), "package"])],
    };
    const registry = await serve(files);
    const versions = { "1.0.0": { ...manifest, dist: { tarball: `${registry.url}/answer.tgz` } } };
    files["/answer"] = [
      "application/json",
      JSON.stringify({ name: "answer", "dist-tags": { latest: "1.0.0" }, versions }),
    ];
    scratch.write("../home/.npmrc", `registry=${registry.url}\naudit=false\nupdate-notifier=false\n`);
    scratch.write("package.json", JSON.stringify({ scripts: { test: "node -p \"require('answer').n\"" } }));

    const server = await scratch.start([], { answer: yes });
    assert.match(await server.inside("npm install answer && npm test"), /^42$/m);
    registry.close();
    assert.match(await server.inside("rm -rf node_modules && npm ci --offline && npm test"), /^42$/m);
    assert.deepEqual([server.questions.length, scratch.exists("../home/.npm")], [1, false]);
  });

  it("runs tsx, which needs a Unix socket of its own", async () => {
    // The workspace gets its own tsx, because a checkout under /tmp cannot be seen from inside.
    for (const name of TSX_FOLDERS) fs.cpSync(join(installed.root, name), scratch.path(name), { recursive: true });
    scratch.write("main.ts", "const answer: number = 42;\nconsole.log(`${answer}`);\n");
    const server = await scratch.start();
    assert.equal(await server.output("node node_modules/tsx/dist/cli.mjs main.ts"), "42");
  });

  it("runs a dev server that sees the user's edits, for the next command and for the user", async () => {
    scratch.write("src/page.txt", "first");
    scratch.write(
      "serve.cjs",
      `let page = "first";
      require("fs").watch("src", () => (page = require("fs").readFileSync("src/page.txt", "utf8")));
      const server = require("http").createServer((_, response) => response.end(page));
      server.listen(0, "localhost", () => console.log("http://localhost:" + server.address().port + "/"));`,
    );
    const server = await scratch.start();
    const job = await server.bash("node serve.cjs", { background: true, until: "localhost:\\d+/" });
    const [url] = /http:\S+/.exec(job.text);
    assert.equal(await server.inside(`curl -s ${url}`), "first");
    scratch.write("src/page.txt", "edited");
    const page = () => fetch(url).then((response) => response.text(), String);
    await eventually("the edited page", async () => (await page()) === "edited");
    assert.deepEqual(server.questions, []);
  });

  it("makes a Python environment, installs with pip, and tests with multiprocessing", async () => {
    const info = "../source/answer-1.0.dist-info";
    scratch.write("../source/answer.py", "n = 42\n");
    scratch.write(`${info}/METADATA`, "Metadata-Version: 2.1\nName: answer\nVersion: 1.0\n");
    scratch.write(`${info}/WHEEL`, "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n");
    scratch.write(`${info}/RECORD`, "");
    const zip = ["-m", "zipfile", "-c", "wheel", "answer.py", "answer-1.0.dist-info"];
    execFileSync("python3", zip, { cwd: scratch.path("../source"), env: scratch.env });
    const wheel = "/answer-1.0-py3-none-any.whl";
    const index = await serve({
      "/answer/": ["text/html", `<!DOCTYPE html><a href="${wheel}">${wheel.slice(1)}</a>`],
      [wheel]: ["application/zip", fs.readFileSync(scratch.path("../source/wheel"))],
    });
    const test = [
      "import answer, multiprocessing, unittest",
      "class Test(unittest.TestCase):",
      "  def test(self):",
      "    with multiprocessing.Pool(2) as pool, multiprocessing.Manager() as manager:",
      "      self.assertEqual(pool.map(abs, list(manager.list([-answer.n]))), [42])",
    ];
    scratch.write("test_answer.py", `${test.join("\n")}\n`);

    const env = { PIP_CONFIG_FILE: "/dev/null", PIP_INDEX_URL: index.url, PIP_DISABLE_PIP_VERSION_CHECK: "1" };
    const server = await scratch.start(["--host", `localhost:${index.port}`], { env });
    await server.inside("python3 -m venv .venv && source .venv/bin/activate");
    assert.doesNotMatch(await server.inside("pip install answer"), /WARNING/);
    assert.match(await server.inside("python -m unittest"), /Ran 1 test[^]*OK/);
    assert.deepEqual(server.questions, []);
  });

  it("compiles and runs C", async () => {
    scratch.write("main.c", '#include <stdio.h>\nint main(void) { puts("compiled"); }\n');
    assert.match(await (await scratch.start()).inside("make -s main && ./main"), /^compiled$/m);
  });

  it("reaches a database that speaks first, after one question for all connections", async () => {
    const database = createServer((socket) => {
      socket.once("data", (query) => socket.end(`row for ${query}`)).write("hello\n");
    });
    const { port } = await scratch.listen(database);
    const query = `exec 3<>/dev/tcp/127.0.0.1/${port}; read -r _ <&3; echo query >&3; cat <&3`;
    scratch.write("test.sh", `for _ in 1 2 3; do (${query}) & done; wait`);
    const server = await scratch.start([], { answer: yes });
    for (let run = 0; run < 2; run++) assert.equal(await server.inside("bash test.sh | sort -u"), "row for query");
    assert.equal(server.questions.length, 1);
  });
});
