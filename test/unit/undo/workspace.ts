// A scratch workspace with the real worker behind it, and bash to act on it.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { Undo } from "../../../src/undo";

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "undo-test-")));
fs.chmodSync(scratch, 0o755);
process.on("exit", () => remove(scratch));

const built = { worker: join(scratch, "worker.js"), index: join(scratch, "index.js") };
buildSync({
  entryPoints: ["worker", "index"].map((name) => join(__dirname, `../../../src/undo/${name}.ts`)),
  outdir: scratch,
  bundle: true,
  platform: "node",
});

function remove(folder) {
  execFileSync("chmod", ["-R", "u+rwx", folder]);
  fs.rmSync(folder, { recursive: true, force: true });
}

const PRELUDE = `umask 022
commit() { git add -A && git commit -qm "\${1:-files}"; }
repo() { git init -q -b main && commit; }
edit() { sed "$1" "$2" >"$2.new" && cat "$2.new" >"$2" && rm "$2.new"; }
large() { head -c 5242881 /dev/zero >"$1"; }
many() { mkdir -p "$1"; (cd "$1"; seq "\${2:-1001}" | xargs touch); }
holds() { test "$(cat "$1")" = "$(printf "$2")" || { echo "$1 holds: $(cat "$1")" >&2; exit 1; }; }
`;

const GIT_STATE = `export GIT_OPTIONAL_LOCKS=0
for top in $(find . -name .git -prune -exec dirname {} + | sort); do (
  cd "$top"; pwd; git symbolic-ref -q HEAD || git rev-parse HEAD
  git for-each-ref refs/heads refs/tags; git stash list --format='%H %gs'; git ls-files --stage -v; git diff --cached --stat
  git status --branch --long | grep -v '^\t'; git config --local --list | sort; git worktree list
) done`;

const itemsOf = (changes) => [...(changes?.files ?? []), ...(changes?.repositories ?? [])];

/** The names of the items that start unticked. */
export const doubted = (changes) => itemsOf(changes).flatMap(({ name, doubt }) => (doubt ? name : []));

/** What changed in git's state, with "#" for each commit id. */
export const gitDetails = (changes) =>
  (changes?.repositories ?? []).flatMap(({ name, details }) =>
    details.map((text) => `${name}: ${text.replace(/\b[0-9a-f]{7}\b/g, "#")}`),
  );

const MARKS = { added: "+", changed: "~", removed: "-" };
export const listed = (changes) => changes?.files.map(({ change, name }) => MARKS[change] + name) ?? [];

/** Every path below a folder, with its mode and content. */
export function picture(folder, { git = false, stamps = false } = {}) {
  const found = {};
  const bytes = (path) => Buffer.from(path, "latin1");
  const top = Buffer.from(folder).toString("latin1");
  const walk = (relative) => {
    for (const name of fs.readdirSync(bytes(top + relative), "latin1")) {
      if (name === ".git" && !git) continue;
      const key = `${relative}/${name}`;
      const path = bytes(top + key);
      const stats = fs.lstatSync(path);
      let text = stats.mode.toString(8) + (stamps ? ` ${stats.ino} ${stats.ctimeMs}` : "");
      if (stats.isSymbolicLink()) text += ` -> ${fs.readlinkSync(path, "latin1")}`;
      if (stats.isFile()) text += ` ${createHash("sha1").update(fs.readFileSync(path)).digest("hex")}`;
      found[key] = text;
      if (stats.isDirectory()) walk(key);
    }
  };
  walk("");
  return found;
}

export class Workspace {
  top = fs.mkdtempSync(join(scratch, "case-"));
  root = join(this.top, "work");
  storage = join(this.top, "storage");
  roots = [this.root];
  windows = [];
  sizeMiB = 5 * 1024;
  /** The rows that snapshots have told of, other than the command whose snapshot it was. */
  rows = [];
  undo;
  count = 0;

  constructor() {
    this.undo = this.open();
    fs.mkdirSync(this.root);
  }

  /** Another window on the same storage. `fault` is code that runs in its worker first, with `fs` at hand. */
  open(fault = "", limits = {}) {
    const settings = () => ({ sizeGB: this.sizeMiB / 1024, gitSearch: { writable: [] } });
    const onRows = (rows) => this.rows.push(...rows);
    const undo = new Undo({ ...this.files(fault), settings, onRows, limits });
    this.windows.push(undo);
    return undo;
  }

  files = (fault) => ({ worker: this.worker(fault), storage: this.storage, userChangesFile: join(this.top, "saves") });

  worker(fault) {
    if (!fault) return built.worker;
    const file = join(fs.mkdtempSync(join(this.top, "worker-")), "worker.js");
    fs.writeFileSync(file, `const fs = require("node:fs");\n${fault}\nrequire(${JSON.stringify(built.worker)});`);
    return file;
  }

  path = (name) => join(this.root, name);
  read = (name) => fs.readFileSync(this.path(name), "utf8");
  picture = (options = {}) => picture(this.root, options);

  sh(script) {
    const who = { NAME: "Test", EMAIL: "test@example.com" };
    const env = { PATH: process.env.PATH, HOME: this.top, GIT_CONFIG_NOSYSTEM: "1" };
    for (const role of ["AUTHOR", "COMMITTER"]) for (const key in who) env[`GIT_${role}_${key}`] = who[key];
    return execFileSync("bash", ["-ec", PRELUDE + script], { cwd: this.root, env, encoding: "utf8", stdio: "pipe" });
  }

  /** The state of each repository that Undo covers, as git itself prints it. */
  gitState = () => this.sh(GIT_STATE);

  /** Takes the snapshot before a command, and returns its id. `named` are the paths that its line would name. */
  async begin({ named = [], writesGit = true, ...options } = {}) {
    const id = `command ${++this.count}`;
    assert.deepEqual(await this.undo.begin(id, this.roots, { named: named.map(this.path), writesGit, ...options }), {});
    return id;
  }

  /** Runs a script, or a function, between two snapshots. */
  async run(command, options = {}) {
    const id = await this.begin(options);
    if (typeof command === "string") this.sh(command);
    else await command();
    const { late, ...result } = await this.undo.end(id);
    const { changes, why } = (await late) ?? result;
    assert.equal(why, undefined);
    return { id, changes };
  }

  /** Writes a file as an editor does, and waits until it has been copied. */
  async save(name, text) {
    this.undo.noteUserChanges([this.path(name)], true);
    fs.writeFileSync(this.path(name), text);
    this.undo.noteUserChanges([this.path(name)]);
    await this.undo.changes("queued behind the copy");
  }

  /** The ids of the rows of edits between commands, oldest first. */
  async edits() {
    return (await this.undo.catchUp()).flatMap(({ id, edits }) => (edits ? id : []));
  }

  /** Takes back all but the items named in `skip`, also what starts unticked. With `skip: null` the ticks stay. */
  async reverse(ids, { skip = [], ...options } = {}) {
    const { changes } = await this.undo.changes([ids].flat()[0]);
    const keys = skip?.map((name) => itemsOf(changes).find((item) => item.name === name).key);
    return this.takeBack({ ids: [ids].flat() }, { skip: keys, ...options });
  }

  /** The result has either `obstacles` or `done`. */
  async takeBack(target, options = {}) {
    const id = `undo ${++this.count}`;
    const { changes, obstacles, ...rest } = await this.undo.reverse(target, id, options);
    return { id, ...rest, ...(obstacles.length > 0 ? { obstacles } : { done: changes }) };
  }

  /** `at` matters only for a row that changed nothing. */
  async rewind(id, { at = Date.now(), ...options } = {}) {
    const result = await this.takeBack({ rewindTo: { id, at } }, options);
    assert.equal(result.obstacles, undefined);
    return result;
  }

  async undone(id, options = {}) {
    const result = await this.reverse(id, options);
    assert.equal(result.obstacles, undefined);
    return result;
  }

  stored(part) {
    const folder = join(this.storage, part);
    if (!fs.existsSync(folder)) return [];
    const found = fs.readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
    return found.filter((path) => fs.statSync(path).isFile());
  }

  copyOf(content) {
    const hash = createHash("sha256").update(content).digest("hex");
    return join(this.storage, "copies", hash.slice(0, 2), hash.slice(2));
  }

  async close() {
    await Promise.all(this.windows.map((undo) => undo.close()));
    remove(this.top);
  }
}

export async function inWorkspace(body) {
  const workspace = new Workspace();
  try {
    await body(workspace);
  } finally {
    await workspace.close();
  }
}

export const test = (title, body) => it(title, () => inWorkspace(body));

/** Code for a worker: runs `action` ahead of each call of one of `calls` for which `when` holds. `n` counts them. */
export const fault = (calls, when, action) => `
  let n = 0;
  for (const call of ${JSON.stringify(calls)}) {
    const original = fs[call];
    fs[call] = (...args) => { if (${when}) { ${action}; } return original(...args); };
  }`;

export const KILL = 'process.kill(process.pid, "SIGKILL")';

/** Arguments for a Node process that runs `body`, an async function's, with an `undo` and `fs`, and prints its result. */
export function script(workspace, code, body) {
  const settings = `() => ({ sizeGB: ${workspace.sizeMiB / 1024}, gitSearch: { writable: [] } })`;
  const load = `const { Undo } = require(${JSON.stringify(built.index)})`;
  const open = `const undo = new Undo({ ...${JSON.stringify(workspace.files(code))}, settings: ${settings} })`;
  return ["-e", `${load}; ${open}; (async () => { ${body} })().then((result) => console.log(JSON.stringify(result)))`];
}

/** Runs such a process in the workspace, and returns whether it was killed. */
export function killedIn(workspace, code, body) {
  const { signal, status, stderr } = spawnSync(process.execPath, script(workspace, code, body), {
    cwd: workspace.root,
  });
  assert.ok(signal === "SIGKILL" || status === 0, String(stderr));
  return signal === "SIGKILL";
}

export async function until(condition) {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 10));
}

/**
 * Runs `given`, the `command` between snapshots, and `later`, then undoes the command. Unless the row says `refused` or
 * has a script to `verify` the result, the workspace must be as it was. Redo must always bring back what Undo found.
 */
export function check(rows) {
  for (const [title, row] of Object.entries(rows)) {
    test(title, async (workspace) => {
      const { given = "", roots, sizeMiB, command, named, writesGit, later = "", skip, refused, verify } = row;
      const { files = [], git = [], unticked = [], caveats = [] } = row;
      const state = () => ({ files: workspace.picture(), git: workspace.gitState() });
      workspace.sh(given);
      if (roots) workspace.roots = roots.map(workspace.path);
      if (sizeMiB) workspace.sizeMiB = sizeMiB;
      const before = state();
      const { id, changes } = await workspace.run(command, { named, writesGit });
      assert.deepEqual([listed(changes), gitDetails(changes), doubted(changes)], [files, git, unticked]);
      assert.equal(changes?.caveats.length ?? 0, caveats.length, changes?.caveats.join("\n"));
      caveats.forEach((pattern, index) => assert.match(changes.caveats[index], pattern));
      if (files.length + git.length === 0) return;

      workspace.sh(later);
      const found = state();
      const exactly = { git: true, stamps: true };
      const untouched = workspace.picture(exactly);
      const result = await workspace.reverse(id, { skip });
      assert.deepEqual(
        result.obstacles?.map(({ name }) => name),
        refused && Object.keys(refused),
      );
      if (refused) {
        for (const { name, why } of result.obstacles) assert.match(why, refused[name]);
        return assert.deepEqual(workspace.picture(exactly), untouched);
      }
      const gitsOwn = (paths) => Object.entries(paths).filter(([path]) => path.includes("/.git/"));
      if (git.length === 0) assert.deepEqual(gitsOwn(workspace.picture(exactly)), gitsOwn(untouched));
      if (verify) workspace.sh(verify);
      else assert.deepEqual(state(), before);
      if (result.done.summary) await workspace.undone(result.id);
      assert.deepEqual(state(), found);
    });
  }
}
