import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { call, CORE, outcome, request, ROOT, scratchFolder } from "./scratch";

const EXAMPLES = join(ROOT, "examples");

describe("the examples", () => {
  const scratch = scratchFolder();

  async function ask(server, tool, args, env = {}) {
    const script = join(EXAMPLES, "tools", `${server}.sh`);
    const settings = { MCP_LOG_FILE: scratch.path("example.log"), FILES_ROOT: scratch.path("root"), ...env };
    return outcome((await scratch.pipe(script, call(tool, args), settings)).replies[0]);
  }

  /** A pattern is an expected error; anything else is the expected result, as text or as JSON. */
  function expect({ text, isError }, expected) {
    assert.equal(isError, expected instanceof RegExp, text);
    if (expected instanceof RegExp) assert.match(text, expected);
    else assert.deepEqual(typeof expected === "string" ? text : JSON.parse(text), expected);
  }

  function check(server, tool, args, expected) {
    it(`${tool} ${JSON.stringify(args)}`, async () => expect(await ask(server, tool, args), expected));
  }

  for (const [server, count] of Object.entries({ cinema: 3, weather: 1, system: 2, files: 4 })) {
    it(`${server} serves the MCP SDK's client, with no Node on PATH`, async () => {
      mkdirSync(scratch.path("bin"));
      for (const program of ["jq", "dirname"]) {
        const found = execFileSync("bash", ["-c", `type -P ${program}`], { encoding: "utf8" }).trim();
        symlinkSync(found, scratch.path(`bin/${program}`));
      }
      const client = new Client({ name: "test", version: "1" });
      const env = { PATH: scratch.path("bin"), MCP_LOG_FILE: scratch.path("example.log") };
      await client.connect(new StdioClientTransport({ command: join(EXAMPLES, "tools", `${server}.sh`), env }));
      try {
        assert.deepEqual([client.getServerVersion().name, (await client.listTools()).tools.length], [server, count]);
        if (server === "cinema") {
          const result = await client.callTool({ name: "get_movies" });
          expect(outcome({ result }), JSON.parse(readFileSync(join(EXAMPLES, "tools/assets/movies.json"), "utf8")));
        }
      } finally {
        await client.close();
      }
    });
  }

  describe("cinema", () => {
    const booking = { movieId: 2, showTime: "20:00", numTickets: 3 };
    const booked = { title: "Last Train to Low Orbit", showTime: "20:00", numTickets: 3, total: 35.7 };
    check("cinema", "book_ticket", booking, booked);
    check("cinema", "book_ticket", { ...booking, movieId: 9 }, /No movie/);
    check("cinema", "book_ticket", { ...booking, showTime: "20" }, /17:15, 20:00/);
    check("cinema", "book_ticket", { ...booking, numTickets: 1.5 }, /whole number/);
    check("cinema", "validate_age", { movieId: 2, age: 12 }, { allowed: true, minimumAge: 12 });
    check("cinema", "validate_age", { movieId: 2, age: 11 }, { allowed: false, minimumAge: 12 });
    check("cinema", "validate_age", { movieId: 2, age: "old" }, /number of years/);
  });

  describe("weather", () => {
    const KEY = "k&y 1";
    const service = createServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url, "http://127.0.0.1");
      if (pathname !== "/v1/current.json") return response.end("<html>");
      if (searchParams.get("key") !== KEY) return response.writeHead(401).end('{"error":{"message":"Bad key."}}');
      const current = { temp_c: 0, wind_kph: 9, condition: { text: "Fog" } };
      response.end(JSON.stringify({ location: { name: searchParams.get("q") }, current }));
    });
    beforeEach(() => once(service.listen(0, "127.0.0.1"), "listening"));
    afterEach(() => void service.close());

    const place = "São Paulo & @x #1";
    const address = (path = "v1") => `http://127.0.0.1:${service.address().port}/${path}`;
    const weather = (url, key) =>
      ask("weather", "get_weather", { location: place }, { WEATHER_API_URL: url, WEATHER_API_KEY: key });

    it("asks the service, and keeps the key out of the log", async () => {
      expect(await weather(address(), KEY), { place, celsius: 0, windKph: 9, sky: "Fog" });
      assert.equal(scratch.read("example.log").includes(KEY), false);
    });
    it("passes on a refusal", async () => expect(await weather(address(), "wrong"), /HTTP 401\. Bad key/));
    it("names a missing key", async () => expect(await weather(address(), ""), /WEATHER_API_KEY/));
    it("names a wrong address", async () => expect(await weather(address("v0"), KEY), /WEATHER_API_URL/));
    it("says that the service hung up", async () => {
      service.once("connection", (socket) => socket.destroy());
      expect(await weather(address(), KEY), /could not be reached: curl/);
    });
  });

  describe("system", () => {
    it("measures a disk", async () => {
      const disk = JSON.parse((await ask("system", "disk_usage", {})).text);
      assert.equal(disk.mount, "/");
      assert.ok(disk.sizeKiB > 0 && disk.sizeKiB >= disk.freeKiB);
    });
    it("ranks processes, this one among them", async () => {
      const processes = JSON.parse((await ask("system", "list_processes", { by: "memory", limit: 99_999 })).text);
      assert.ok(processes.some(({ pid }) => pid === process.pid));
      assert.deepEqual(
        processes,
        processes.toSorted((a, b) => b.memoryKiB - a.memoryKiB),
      );
      assert.equal(JSON.parse((await ask("system", "list_processes", { limit: 2 })).text).length, 2);
    });
    check("system", "disk_usage", { path: "--no-such" }, /--no-such.*No such file/);
    check("system", "list_processes", { by: "age" }, /cpu or memory/);
    check("system", "list_processes", { limit: 0 }, /whole number/);
  });

  describe("files", () => {
    beforeEach(() => {
      scratch.write("outside/secret", "kept");
      scratch.write("root/-n", "text\n");
      scratch.write("root/in/rows.json", '\ufeff[{"b":"x,\\"y","a":1},\r\n\r\n{"c":[1],"a":false}]\r\n');
      scratch.write("root/in/one.json", "{}");
      symlinkSync("../outside", scratch.path("root/link"));
      symlinkSync("../outside/new", scratch.path("root/dangling"));
    });
    check("files", "list_files", { path: "in" }, "one.json\nrows.json");
    check("files", "read_file", { path: "-n" }, "text\n");
    check("files", "read_file", { path: "none" }, /not a file/);
    check("files", "json_to_csv", { path: "in/rows.json" }, '"b","a","c"\n"x,""y",1,\n,false,"[1]"');
    check("files", "json_to_csv", { path: "in/one.json" }, /one\.json.*array of objects/);
    check("files", "list_files", { path: "link/" }, /outside/);
    check("files", "list_files", { path: ".." }, /outside/);

    it("writes a file", async () => {
      expect(await ask("files", "write_file", { path: "new/a b", content: "é\n\n" }), "Wrote ./new/a b");
      assert.equal(scratch.read("root/new/a b"), "é\n\n");
    });

    it("cannot leave its folder", async () => {
      const paths = ["../outside/secret", "in/../../outside/secret", "link/secret", "link//new/x", "dangling"];
      for (const path of [...paths, scratch.path("outside/secret")]) {
        expect(await ask("files", "read_file", { path }), /outside the folder/);
        expect(await ask("files", "write_file", { path, content: "lost" }), /outside the folder/);
      }
      assert.deepEqual([readdirSync(scratch.path("outside")), scratch.read("outside/secret")], [["secret"], "kept"]);
    });
  });

  it("the template for a new script greets, and logs outside its folder", async () => {
    const filled = (file) => readFileSync(join(ROOT, "sdk/template", file), "utf8").replaceAll("__NAME__", "my-1");
    scratch.write("t/mcpserver_core.sh", readFileSync(CORE));
    for (const file of ["config.json", "tools.json"]) scratch.write(`t/assets/my-1_${file}`, filled(file));
    const input = request(1, "initialize") + call("greet", { name: "%s" }) + call("greet");
    const { replies } = await scratch.pipe(scratch.write("t/my-1.sh", filled("script.sh")), input, {
      HOME: scratch.path("home"),
    });
    assert.equal(replies[0].result.serverInfo.name, "my-1");
    expect(outcome(replies[1]), "Hello, %s!");
    expect(outcome(replies[2]), /required argument: name/);
    assert.match(scratch.read("home/.local/state/bash-mcp-scripts/my-1.log"), /Greeting %s/);
    assert.deepEqual(readdirSync(scratch.path("t")).sort(), ["assets", "mcpserver_core.sh", "my-1.sh"]);
  });

  it("the workspace's tests pass", () => {
    const output = execFileSync(process.execPath, ["--test", "--test-reporter=tap"], { cwd: EXAMPLES });
    assert.match(output.toString(), /^# pass 2$/m);
  });

  it("the workspace's dev server serves the total", async () => {
    const server = spawn(process.execPath, ["serve.mjs"], { cwd: EXAMPLES, env: {} });
    try {
      const [line] = await once(createInterface(server.stdout), "line");
      const response = await fetch(line.replace("Listening on ", ""));
      assert.match(await response.text(), /^\d+ orders, \d+\.\d\d in all\n$/);
    } finally {
      server.kill();
    }
  });
});
