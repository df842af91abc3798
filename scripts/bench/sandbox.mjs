// What the sandbox costs against the same server without it, and how that grows with the number of repositories.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, createReadStream, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { requirePrograms } from "../programs.mjs";
import { checked, OURS, start } from "./contenders.mjs";
import { interleaved, median, timed, timesAsLong } from "./measure.mjs";

const DOWNLOAD_BYTES = 100_000_000;
const TMP_FILES = 20_000;

function makeRepository(folder) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "hi.sh"), "echo hi\n");
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=b", "-c", "user.email=b@example.com", ...args], { cwd: folder });
  for (const args of ["init -q", "add .", "commit -qm first"]) git(...args.split(" "));
}

export async function sandboxRows() {
  requirePrograms(["bwrap", "nsenter", "curl", "git"], "the sandbox's benchmark");
  return [...(await costRows()), ...(await repositoryRows())];
}

/** With Undo on, as the sandbox has it by default. */
async function repositoryRows() {
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  makeRepository(join(scratch, "one"));
  const servers = [];
  const firstTimes = [[], []];
  try {
    for (const count of [300, 30]) {
      makeRepository(join(scratch, `${count}`));
      for (let i = 0; i < count; i++)
        cpSync(join(scratch, "one"), join(scratch, `${count}/libs/${i}`), { recursive: true });
    }
    for (let round = 0; round < 3; round++) {
      for (const server of servers.splice(0)) await server.close();
      for (const [i, count] of [300, 30].entries()) {
        const home = mkdtempSync(join(scratch, "home-"));
        servers.push(await start({ ...OURS, args: ["--unlisted", "sandbox"] }, join(scratch, `${count}`), home));
        firstTimes[i].push(await timed(checked(servers[i], "sh hi.sh", "hi")));
      }
    }
    async function later(work, rounds, command) {
      const works = servers.map((server) => checked(server, command, "hi"));
      await interleaved(rounds, works);
      return timesAsLong(work, ...(await interleaved(rounds, works)), "30 repositories", 2);
    }
    return [
      timesAsLong(
        "The first command in the sandbox, with 300 repositories",
        ...firstTimes.map(median),
        "30 repositories",
        10,
      ),
      await later("A later one that writes a file", 50, "sh hi.sh; date +%N >stamp"),
      await later("A later git line", 15, "git add hi.sh; echo hi"),
    ];
  } finally {
    await Promise.all(servers.map((server) => server.close()));
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** With Undo off. */
async function costRows() {
  const scratch = mkdtempSync(join(tmpdir(), "bench-"));
  const [cwd, home, settings, file] = ["work", "home", "settings.json", "download"].map((name) => join(scratch, name));
  mkdirSync(home);
  makeRepository(cwd);
  const content = Buffer.alloc(DOWNLOAD_BYTES, "x");
  writeFileSync(file, content);
  const origin = createServer(({ url }, response) => {
    response.setHeader("content-length", DOWNLOAD_BYTES);
    if (url === "/memory") response.end(content);
    else createReadStream(file).pipe(response);
  }).listen(0, "127.0.0.1");
  await once(origin, "listening");
  const host = `localhost:${origin.address().port}`;
  // The origin also plays the user's proxy, so that a made-up name leads to it with no copying in between.
  origin.on("connect", (_, socket) => {
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.once("data", (request) => origin.emit("connection", socket) && socket.emit("data", request));
  });
  const values = {
    "bashMcp.unlisted": "sandbox",
    "bashMcp.undo": false,
    "bashMcp.hosts": [host, "files.test"],
    "bashMcp.env": { https_proxy: `http://127.0.0.1:${origin.address().port}` },
  };
  writeFileSync(settings, JSON.stringify(values));

  const startInside = () => start({ ...OURS, args: ["--settings", settings] }, cwd, home);
  const inside = await startInside();
  const plain = await start({ ...OURS, args: ["--no-default-bans"] }, cwd, home);
  async function row(work, goal, rounds, ...call) {
    const works = [inside, plain].map((server) => checked(server, ...call));
    await interleaved(Math.ceil(rounds / 5), works);
    return timesAsLong(work, ...(await interleaved(rounds, works)), "no sandbox", goal);
  }
  async function gitLineRow() {
    const works = [
      checked(inside, "git add hi.sh; echo hi", "hi"),
      checked(inside, "/bin/echo hi", "hi", { restart: true }),
    ];
    return timesAsLong("`git add` in the sandbox", ...(await interleaved(50, works)), "a new shell there", 2);
  }
  // An empty --noproxy sends even a request for localhost through the proxy, where there is one.
  const curl = "curl -sS --noproxy '' -o /dev/null -w '%{size_download}'";
  const download = (path) => [`${curl} http://${host}/${path}`, String(DOWNLOAD_BYTES)];
  async function byNameRow(work, path) {
    const works = [
      checked(inside, `${curl} --noproxy '*' http://files.test/${path}`, String(DOWNLOAD_BYTES)),
      checked(plain, ...download(path)),
    ];
    await interleaved(3, works);
    return timesAsLong(work, ...(await interleaved(15, works)), "no sandbox", 2);
  }
  /** Another server runs the line that names no folder, so that it has nothing under /tmp to look after. */
  async function tmpRow(work, folder, prepare = "true") {
    const [naming, other] = [await startInside(), await startInside()];
    const works = [checked(naming, `sh hi.sh ${folder}`, "hi"), checked(other, "sh hi.sh .", "hi")];
    try {
      await checked(naming, `${prepare}; ls ${folder} | wc -l`, `${TMP_FILES}`)();
      await interleaved(20, works);
      return timesAsLong(work, ...(await interleaved(100, works)), "a line that does not", 2);
    } finally {
      await Promise.all([naming.close(), other.close()]);
    }
  }
  const usersFolder = mkdtempSync("/tmp/bench-users-");
  for (let i = 0; i < TMP_FILES; i++) writeFileSync(join(usersFolder, `${i}`), "x");
  try {
    await checked(inside, 'echo "$http_proxy"', "http://127.0.0.1")();
    return [
      await row("`/bin/echo hi` in the sandbox", 2, 500, "/bin/echo hi", "hi"),
      await row("The same in a new shell", 3, 50, "/bin/echo hi", "hi", { restart: true }),
      await row("`sh hi.sh`, which is not known to only read, in the sandbox", 2, 500, "sh hi.sh", "hi"),
      await gitLineRow(),
      await row("A download of a 100 MB file through the proxy", 2, 15, ...download("file")),
      await row("The same from a server that holds it in memory", 2, 15, ...download("memory")),
      await byNameRow("A download of a 100 MB file by name", "file"),
      await byNameRow("The same from memory", "memory"),
      await tmpRow("A line that names your folder of 20,000 files under /tmp", usersFolder),
      await tmpRow(
        "The same with a folder that a command made",
        `${usersFolder}-copy`,
        `cp -r ${usersFolder} ${usersFolder}-copy`,
      ),
    ];
  } finally {
    await Promise.all([inside.close(), plain.close()]);
    origin.close().closeAllConnections();
    for (const folder of [usersFolder, `${usersFolder}-copy`]) rmSync(folder, { recursive: true, force: true });
    rmSync(scratch, { recursive: true, force: true });
  }
}
