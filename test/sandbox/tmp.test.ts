// /tmp as commands in the sandbox, commands outside it and the agent's file tools see it. The test plays the file tools.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { basename, dirname, join } from "node:path";
import { eventually, isAlive } from "../server/scratch";
import { succeeding, useSandboxScratch, yes } from "./scratch";

const read = (path) => fs.readFileSync(path, "utf8");
const isLink = (path) => !!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();

describe("/tmp in the sandbox", () => {
  const scratch = useSandboxScratch();

  function usersFolder(files) {
    const folder = scratch.tmpPath();
    fs.mkdirSync(folder);
    for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(folder, name), text);
    return folder;
  }

  describe("what a line makes and names", () => {
    it("is the same in both places, and an ordinary file in each", async () => {
      const file = scratch.tmpPath();
      scratch.afterwards(() => fs.rmSync(`${file}.gz`, { force: true }));
      const server = await scratch.start([], { answer: yes });
      await server.inside(`echo inside > ${file}`);
      await server.bash(`[ -L ${file} ] || echo outside >> ${file}`, { outside: true });
      assert.equal(await server.inside(`sed -i s/in/IN/ ${file}; cat ${file}`), "INside\noutside");
      assert.deepEqual([read(file), isLink(file)], ["INside\noutside\n", false]);
      await server.inside(`gzip ${file}; ls ${file}.gz`);
      assert.deepEqual([fs.existsSync(file), fs.existsSync(`${file}.gz`), server.questions.length], [false, true, 1]);
    });

    it("can be changed by the file tools, and replaced or removed by a script", async () => {
      const folder = scratch.tmpPath();
      const server = await scratch.start();
      await server.inside(`mkdir -p ${folder}/a && cd ${folder}`);
      fs.writeFileSync(`${folder}/a/given`, "from the tools");
      assert.equal(
        await server.inside("cat a/given; cd - >/dev/null").then((text) => text.split("\n")[0]),
        "from the tools",
      );
      scratch.write("build.sh", `set -e; rm -r ${folder}; mkdir ${folder}; echo new > ${folder}/b`);
      assert.match(await server.say("sh build.sh"), /kept it from being removed or replaced. Run the command again/);
      for (const line of ["sh build.sh", `ls ${folder}`, "sh build.sh"]) await server.inside(line);
      assert.deepEqual(fs.readdirSync(folder), ["b"]);
      await server.inside(`node -e 'fs.rmSync(process.argv[1], { recursive: true })' ${folder}`);
      assert.deepEqual([fs.existsSync(folder), isLink(folder), server.questions], [false, false, []]);
    });

    it("is found through a variable, an option, a script's text or the start of its name", async () => {
      const [variable, option, script, start] = [1, 2, 3, 4].map(() => scratch.tmpPath());
      scratch.write("make.sh", 'echo > "${1#*=}"');
      scratch.afterwards(() => fs.rmSync(`${start}-b`, { force: true }));
      const server = await scratch.start();
      await server.inside(`OUT=${variable}`);
      await server.inside(`sh make.sh "$OUT"; sh make.sh --out=${option}; echo > ${start}-$(echo b)`);
      await server.inside(`python3 - <<'E'\nopen("${script}", "w")\nE`);
      assert.deepEqual(
        [variable, option, script, `${start}-b`].filter((path) => !fs.existsSync(path)),
        [],
      );
    });

    for (const signal of ["SIGTERM", "SIGKILL"]) {
      it(`outlives a server that ends by ${signal} while a job runs, and the next one can remove it`, async () => {
        const backup = scratch.tmpPath();
        scratch.write("src/a", "kept");
        const server = await scratch.start();
        await server.bash(`cp -r src ${backup}; echo ready; sleep 60`, { background: true, until: "ready" });
        const { pid } = server.transport;
        process.kill(pid, signal);
        await eventually("the server's end", () => !isAlive(pid));
        assert.deepEqual([read(`${backup}/a`), isLink(backup)], ["kept", signal === "SIGKILL"]);
        const next = await scratch.start();
        assert.equal(await next.inside(`cat ${backup}/a; rm -r ${backup}`), "kept");
        assert.deepEqual([fs.existsSync(backup), next.questions], [false, []]);
      });
    }

    it("can be read as a job writes it, and is no link for a command outside", async () => {
      const [folder, late] = [scratch.tmpPath(), scratch.tmpPath()];
      const server = await scratch.start([], { answer: yes });
      const line = `mkdir ${folder}; echo ready; until [ -e ${folder}/go ]; do sleep 0.05; done; echo late > ${late}; sleep 60`;
      await server.bash(line, { background: true, until: "ready" });
      fs.writeFileSync(`${folder}/go`, "");
      await eventually("the job's file", () => fs.existsSync(late) && read(late) === "late\n");
      const other = scratch.tmpPath();
      await server.inside(`mkdir ${other}; echo a > ${other}/a`);
      await server.bash(`cp -r ${other} copy`, { outside: true });
      assert.deepEqual([isLink(scratch.path("copy")), scratch.read("copy/a")], [false, "a\n"]);
    });

    it("never crosses as a link", async () => {
      const [file, folder, swapped] = [1, 2, 3].map(() => scratch.tmpPath());
      const key = scratch.write("../home/.ssh/key", "secret");
      const server = await scratch.start([], { answer: yes });
      await server.inside(`echo > ${swapped}`);
      await server.output(`ln -s ${key} ${file}; ln -s ~/.ssh ${folder}; ln -sf ${key} ${swapped}`);
      assert.deepEqual(
        [file, folder, swapped].filter((path) => fs.existsSync(path) || isLink(path)),
        [],
      );
      assert.doesNotMatch(await server.say(`cat ${file} ${folder}/key ${swapped}`), /^secret/m);
    });

    it("does not become a program on the outside's PATH", async () => {
      const folder = scratch.tmpPath();
      scratch.repository();
      scratch.escapingProgram();
      const env = { PATH: `${folder}/bin:${scratch.env.PATH}` };
      const server = await scratch.start(["--outside", "git commit"], { env });
      await server.bash(`mkdir -p ${folder}/bin; cp escape.sh ${folder}/bin/git`);
      await server.bash("git commit --allow-empty -m second");
      assert.match(scratch.git("log", "--format=%s"), /second/);
      assert.deepEqual([scratch.exists("../escaped"), fs.existsSync(folder)], [false, false]);
    });

    it("is all in sight, however many files it is", async () => {
      const start = scratch.tmpPath();
      const files = Array.from({ length: 300 }, (_, i) => `${start}-${i + 1}`);
      scratch.afterwards(() => files.forEach((path) => fs.rmSync(path, { force: true })));
      const server = await scratch.start();
      await server.inside(`for i in $(seq 300); do echo $i > ${start}-$i; done`);
      assert.ok(files.every((path) => fs.lstatSync(path).isFile()));
      assert.equal(await server.inside(`cat ${start}-* | wc -l; rm ${start}-*`), "300");
      assert.ok(!files.some((path) => fs.existsSync(path)));
    });

    it("is no link while a job runs, which sees it all the same", async () => {
      const [folder, file] = [scratch.tmpPath(), scratch.tmpPath()];
      scratch.write(
        "job.sh",
        `until cat ${folder}/a ${file} >> ${folder}/b; do sleep 0.05; done 2>/dev/null; echo seen; sleep 60`,
      );
      const server = await scratch.start();
      const job = await server.bash("until [ -e go ]; do sleep 0.05; done; sh job.sh", { background: true });
      await server.inside(`mkdir ${folder}; echo a > ${folder}/a; echo file > ${file}`);
      await eventually("the folder", () => !isLink(folder));
      await server.inside("touch go");
      await server.call("output", { id: job.id, until: "seen", wait_ms: 20_000 });
      assert.deepEqual([isLink(folder), isLink(file), read(`${folder}/b`)], [false, false, "a\nfile\n"]);
      assert.match(await server.inside(`cd ${folder} && /bin/pwd && ls`), RegExp(`^${folder}\na\nb`));
      await server.inside(`cd - >/dev/null; OUT=${folder}`);
      await server.inside('rm -r "$OUT"');
      assert.equal(fs.existsSync(folder), false);
    });

    it("is not moved by other lines, which keep their shell and its jobs", async () => {
      const folder = scratch.tmpPath();
      const server = await scratch.start();
      await server.inside("sleep 60 &");
      await server.inside(`mkdir ${folder}; cd ${folder}`);
      assert.match(await server.inside(`/bin/pwd; cd - >/dev/null; kill %1; wait`), RegExp(`^${folder}\n`));
      const { ctimeMs } = fs.statSync(folder);
      await server.script("true");
      assert.equal(fs.statSync(folder).ctimeMs, ctimeMs);
    });

    it("stays shared if it is missing for a while, and brings along what is made from it", async () => {
      const file = scratch.tmpPath();
      scratch.afterwards(() => fs.rmSync(`${file}.gz`, { force: true }));
      const server = await scratch.start();
      await server.inside(`echo one > ${file}`);
      await server.inside(`rm ${file}; sleep 0.6; echo two > ${file}`);
      await server.inside(`gzip ${file}`);
      assert.deepEqual([fs.existsSync(file), fs.existsSync(`${file}.gz`)], [false, true]);
      await server.inside(`gunzip ${file}.gz`);
      assert.equal(read(file), "two\n");
    });

    it("is not lost if the user moves its link while the job that made it runs", async () => {
      const [folder, moved] = [scratch.tmpPath(), scratch.tmpPath()];
      const server = await scratch.start();
      const line = `mkdir ${folder}; echo kept > ${folder}/a; echo ready; sleep 60`;
      const { id } = await server.bash(line, { background: true, until: "ready" });
      fs.renameSync(folder, moved);
      await server.call("job", { id, stop: true });
      await eventually("the folder", () => fs.existsSync(folder));
      assert.equal(read(`${folder}/a`), "kept\n");
    });

    it("loses nothing that a process writes to it meanwhile, inside or outside", async () => {
      const [log, late] = [scratch.tmpPath(), scratch.tmpPath()];
      const server = await scratch.start([], { answer: yes });
      await server.inside(
        `(for i in $(seq 20); do echo >> ${log}; sleep 0.05; done; echo > ${late}) >/dev/null 2>&1 & sleep 0.1`,
      );
      await server.bash(`wc -l ${log}; sleep 0.3`, { outside: true });
      await eventually("the late file", () => fs.existsSync(late) && !isLink(log));
      let lines = 20;
      const appending = setInterval(() => (fs.appendFileSync(log, "\n"), lines++), 0);
      for (let i = 0; i < 30; i++) await server.inside(`sh -c : ${log}`);
      clearInterval(appending);
      assert.equal(read(log).length, lines);
    });

    it("is in sight for the next server and for one beside it, also if it is read-only", async () => {
      const folder = scratch.tmpPath();
      const first = await scratch.start();
      await first.inside(`mkdir ${folder}; echo kept > ${folder}/a; chmod 555 ${folder}`);
      await first.bash("sleep 60", { background: true });
      const second = await scratch.start();
      assert.deepEqual([await second.output(`cat ${folder}/a`), isLink(folder)], ["kept", false]);
      await first.inside(`chmod 755 ${folder}; rm -r ${folder}`);
      assert.deepEqual([fs.existsSync(folder), first.questions, second.questions], [false, [], []]);
    });
  });

  describe("what is the user's", () => {
    it("is seen as it is now, with the folder that it is in", async () => {
      const folder = usersFolder({ "main.sh": 'cat "${0%/*}/data"', data: "beside" });
      const server = await scratch.start();
      assert.equal(await server.inside(`sh ${folder}/main.sh`), "beside");
      fs.writeFileSync(`${folder}/data`, "changed");
      assert.match(await server.inside("sh ./main.sh", { cwd: folder }), /^changed/);
    });

    it("cannot be changed by a script, whose reply says what to ask for", async () => {
      const [folder, file] = [usersFolder({ a: "mine" }), scratch.tmpPath()];
      fs.writeFileSync(file, "mine");
      const server = await scratch.start();
      await server.inside(`cat ${folder}/a ${file}`);
      const changes = [
        `echo > ${folder}/a`,
        `rm ${folder}/a`,
        `mv ${folder} ${folder}2`,
        `echo > ${file}`,
        `rm ${file}`,
      ];
      assert.deepEqual(await succeeding(server, changes), []);
      const { text } = await server.script(`touch ${folder}/b ${file}`);
      for (const path of [folder, file]) assert.ok(text.includes(`access: ["write ${path}"]`), text);
    });

    it("is asked about before a line changes it, and a yes to a file holds for that line", async () => {
      const [folder, file] = [usersFolder({ a: "mine" }), scratch.tmpPath()];
      fs.writeFileSync(file, "mine");
      const server = await scratch.start([], { answer: yes });
      await server.inside(`sed -i s/mine/ours/ ${file}`);
      assert.deepEqual([read(file), isLink(file), server.questions.length], ["ours", false, 1]);
      await server.script(`echo > ${file}`);
      assert.equal(read(file), "ours");
      await server.inside(`rm ${file}`);
      await server.inside(`echo b > ${folder}/b`);
      await server.inside(`rm ${folder}/a`);
      assert.deepEqual([fs.existsSync(file), fs.readdirSync(folder), server.questions.length], [false, ["b"], 3]);
    });

    it("cannot be taken for an empty one by a job that was there before", async () => {
      const file = scratch.tmpPath();
      fs.writeFileSync(file, "mine");
      scratch.write("job.sh", `until [ -e go ]; do sleep 0.05; done; cat ${file}`);
      const server = await scratch.start();
      const { id } = await server.bash("sh job.sh", { background: true });
      assert.match(await server.inside(`cat ${file}; touch go`), /^mine/);
      assert.match((await server.call("output", { id, until: "cat", wait_ms: 20_000 })).text, /Permission denied/);
    });

    it("is still there after a change in its place", async () => {
      const file = scratch.tmpPath();
      fs.writeFileSync(file, "echo ran");
      const server = await scratch.start([], { answer: yes });
      for (const line of [`sh ${file}`, `chmod +x ${file}`]) await server.inside(line);
      assert.equal(await server.inside(file), "ran");
    });

    it("includes a file with which they have replaced a command's", async () => {
      const file = scratch.tmpPath();
      const server = await scratch.start();
      await server.inside(`echo made > ${file}`);
      fs.writeFileSync(`${file}.new`, "mine");
      fs.renameSync(`${file}.new`, file);
      assert.equal((await server.bash(`rm ${file}`)).status, "denied");
      assert.equal(await server.inside(`cat ${file}`), "mine");
    });

    it("is shown after a command has failed for want of it", async () => {
      const folder = usersFolder({ a: "mine" });
      const server = await scratch.start();
      assert.match(await server.inside("ls /tmp"), /only those of the user's files that a line has named/);
      assert.match((await server.script(`cat ${folder}/a`)).text, /could not see .* run the command again/);
      assert.equal(await server.output(`cat ${folder}/a`), "mine");
    });

    it("brings no socket along, in their folder or in a command's", async () => {
      const [users, made, top] = [usersFolder({}), scratch.tmpPath(), scratch.tmpPath()];
      const server = await scratch.start();
      const tmpdir = await server.inside(`mkdir ${made}; echo $TMPDIR`);
      const paths = [`${users}/s`, `${made}/s`, `${tmpdir}/s`, top];
      for (const path of paths) {
        const { connections } = await scratch.listen(createServer(), { path });
        const reply = await server.bash(`node -e 'net.connect(process.argv[1]).end()' ${path}`);
        assert.deepEqual([reply.sandbox, reply.exitCode, connections()], [true, 1, 0], reply.text);
      }
    });
  });

  describe("what a command makes without naming it", () => {
    it("stays private, and the reply says once where it is", async () => {
      const made = scratch.tmpPath();
      const server = await scratch.start();
      const { text } = await server.script(`echo picture > ${made}`);
      const [, onDisk] = /file tools find that at (\S+)\./.exec(text);
      assert.deepEqual([read(onDisk), basename(onDisk), fs.existsSync(made)], ["picture\n", basename(made), false]);
      assert.equal((await server.script(`cat ${made}`)).text, "picture");
      await server.inside(`ls ${made}`);
      assert.equal(read(made), "picture\n");
    });

    it("never replaces the user's, and of the two a line gets the newer", async () => {
      const file = scratch.tmpPath();
      fs.writeFileSync(file, "old");
      fs.utimesSync(file, 1, 1);
      const server = await scratch.start();
      await server.script(`echo private > ${file}; touch -d @2 ${file}`);
      assert.deepEqual(
        [read(file), (await server.inside(`cat ${file}`)).match(/^private|has an older one/g)],
        ["old", ["private", "has an older one"]],
      );
      fs.writeFileSync(file, "new");
      const [, kept] = /^new\n.*file tools find that at (\S+)\. /.exec(await server.inside(`cat ${file}`));
      assert.equal(read(kept), "private\n");
    });

    it("does not cross with a later name that starts alike", async () => {
      const start = scratch.tmpPath();
      scratch.afterwards(() => fs.rmSync(`${start}-b`, { force: true }));
      const server = await scratch.start();
      await server.script(`echo > ${start}-cache`);
      await server.bash(`sleep 60 > ${start}-$(echo b)`, { background: true });
      await eventually("the job's file", () => fs.existsSync(`${start}-b`));
      await server.script(`echo > ${start}-later`);
      assert.equal(fs.existsSync(`${start}-later`), false);
      assert.deepEqual([fs.existsSync(`${start}-cache`), fs.existsSync(`${start}-b`)], [false, true]);
    });

    it("is the same outside and outlives the server if it is in TMPDIR, and causes no note", async () => {
      const server = await scratch.start([], { answer: yes });
      const file = await server.inside('body=$(mktemp); echo text > "$body"; echo "$body"');
      assert.equal((await server.bash('cat "$body"', { outside: true })).blocks[0], "text");
      await server.client.close();
      assert.equal(read(file), "text\n");
    });
  });

  it("works on after a clean-up has taken the sandbox's own folders, and loses no named file", async () => {
    const file = scratch.tmpPath();
    const server = await scratch.start();
    const tmpdir = await server.inside(`echo kept > ${file}; echo $TMPDIR`);
    const own = fs.readdirSync(dirname(tmpdir)).find((name) => name.includes(`-${server.transport.pid}-`));
    for (const folder of [tmpdir, join(dirname(tmpdir), own)]) fs.rmSync(folder, { recursive: true });
    assert.match(await server.inside(`mktemp >/dev/null && cat ${file}`), /^kept/);
  });

  it("can hold the workspace", async () => {
    const workspace = join(scratch.tmpPath(), "project");
    fs.mkdirSync(workspace, { recursive: true });
    const server = await scratch.start(["--cwd", workspace]);
    assert.deepEqual(await succeeding(server, ["touch made", "touch ../beside"]), ["touch made"]);
    assert.deepEqual(fs.readdirSync(workspace), ["made"]);
  });
});
