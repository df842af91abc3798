// A scratch folder and home with real workspaces in it: windows on a real socket, and the real undo worker.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import * as rpc from "vscode-jsonrpc/node";
import { BRIDGE_VERSION } from "../../src/protocol/bridge";
import { defaultSettings } from "../../src/settings/table";
import { Emitter } from "../../src/workspace/emitter";
import { Servers } from "../../src/workspace/servers";
import { storageOf, Workspace } from "../../src/workspace/workspace";

export const undoWorker = join(__dirname, "../../dist/undo-worker.js");

/** Resolves to the first truthy value of `check`. */
export async function until(check) {
  for (const deadline = Date.now() + 25_000; Date.now() < deadline; await pause(10)) {
    const value = await check();
    if (value) return value;
  }
  assert.fail(`This never held: ${check}`);
}

const stamp = (id) => ({ id, at: new Date().toISOString() });

/** Reports commands as a server does, and runs them in real bash. */
export class Reporter {
  constructor(
    readonly folder,
    readonly report,
  ) {}

  /** Reports a command up to its start. The test then does its work, and calls `end`. */
  async start(command, { overwrites = undefined, pushes = undefined, folders = undefined, ...more } = {}) {
    const id = randomUUID().slice(0, 8);
    const about = { kind: "command", command, cwd: this.folder, chat: "a", verdict: "allow", by: "user" };
    const decided = { type: "decided", ...stamp(id), ...about, readOnly: false, ...more };
    const send = (type, fields) => this.report({ type, ...stamp(id), ...fields });
    await this.report(decided);
    const notes = await send("started", { detachable: true, overwrites, pushes, folders, writesGit: true });
    const end = (exitCode = 0) => send("ended", { status: "exited", exitCode, durationMs: 1, output: "" });
    const becomeJob = async () => [
      ...(await send("job", { terminal: true })),
      ...(await send("call", { state: "idle" })),
    ];
    return { id, decided, notes, send, end, becomeJob };
  }

  async run(command, more?) {
    const { id, notes, end } = await this.start(command, more);
    execFileSync("bash", ["-ec", command], { cwd: this.folder });
    return { id, notes: [...notes, ...(await end())] };
  }

  async diff(service, args = {}) {
    const parts = await service.undoDiff({ chat: "a", cwd: this.folder, ...args });
    return parts.map(({ text }) => text).join("");
  }

  /** Calls the undo tool's methods in the order that a server does. */
  async undo(service, args = {}) {
    const request = { chat: "a", cwd: this.folder, ...args };
    const preview = await service.undoPreview(request);
    const { kind, command, id: reverses } = preview;
    const { id, end } = await this.start(command, { kind, reverses, rewind: request.rewind, chat: request.chat });
    const result = await service.undo({ ...request, id: reverses, undoId: id, plan: preview.plan });
    await end(result.done ? 0 : 1);
    return { ...result, id, preview };
  }
}

export class TestWindow {
  problems = new Map();
  unsaved = [];
  settingsChanged = new Emitter();
  settings;
  workspace;
  servers;

  constructor(
    readonly scratch,
    { folders = [scratch.folder], storage = storageOf(folders[0]), ...options } = {},
  ) {
    const own = {
      cwd: folders[0],
      timeoutMs: 60_000,
      historyDays: 100_000,
      workspace: folders,
      windowFolders: folders,
    };
    this.settings = { ...structuredClone(defaultSettings("editor")), ...own };
    this.workspace = new Workspace({
      storage,
      undoWorker,
      settings: () => this.settings,
      unsavedFiles: () => this.unsaved,
      onProblem: (key, text) => (text ? this.problems.set(key, text) : this.problems.delete(key)),
      ...options,
    });
    this.servers = new Servers(this.workspace, scratch.socket, {
      read: async () => this.settings,
      current: () => this.settings,
      onChange: this.settingsChanged.event,
    });
  }

  /** Connects a stand-in for a server. `handlers` answer the window's requests and take its notifications. */
  async connect(handlers = {}) {
    const socket = connect(this.servers.ownSocket);
    await once(socket, "connect");
    const reader = new rpc.SocketMessageReader(socket);
    const connection = rpc.createMessageConnection(reader, new rpc.SocketMessageWriter(socket));
    for (const [method, handler] of Object.entries(handlers)) {
      connection.onRequest(method, handler);
      connection.onNotification(method, handler);
    }
    connection.listen();
    const request = (method, ...params) => connection.sendRequest(method, ...params);
    const methods = ["undoCoverage", "undoPreview", "undoDiff", "undo"];
    const server = Object.assign(new Reporter(this.scratch.folder, (event) => request("report", event)), {
      request,
      socket,
      tool: Object.fromEntries(methods.map((method) => [method, (params) => request(method, params)])),
      /** Resolves once the window has taken the question. */
      ask: async (command, more = {}, ...token) => {
        const about = { kind: "command", command, masked: { command }, cwd: this.scratch.folder, chat: "a" };
        const question = { id: randomUUID(), ...about, reasons: [], offers: [], ...more };
        const answer = request("ask", question, ...token);
        answer.catch(() => {});
        await until(() => this.workspace.questions.find(question.id));
        return { id: question.id, answer };
      },
    });
    await request("settings", { v: BRIDGE_VERSION });
    return server;
  }

  get rows() {
    return this.workspace.historyView.read().rows;
  }

  /** Waits until the row of `id` passes `check`, since its record is read in the background. */
  row(id, check = (row) => row.undo.state !== "none") {
    return until(() => this.rows.find((row) => row.decided.id === id && check(row)));
  }

  async close() {
    const closed = this.workspace.close();
    this.servers.dispose();
    await closed;
  }
}

class Scratch {
  top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "ws-")));
  folder = join(this.top, "project");
  home = join(this.top, "home");
  socket = join(this.top, "s/fixed");
  /** What is closed after the test. */
  open = [];

  async window(options?) {
    const window = new TestWindow(this, options);
    this.open.push(window);
    await window.servers.check();
    return window;
  }

  path = (name) => join(this.folder, name);
  read = (name) => fs.readFileSync(this.path(name), "utf8");
  names = () => fs.readdirSync(this.folder).sort();
  write(name, text) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), text);
  }
}

/** Gives each test of the enclosing `describe` a new scratch folder and home. */
export function useScratch(take) {
  const { HOME, XDG_STATE_HOME } = process.env;
  let scratch;
  beforeEach(() => {
    scratch = new Scratch();
    for (const folder of [scratch.folder, scratch.home]) fs.mkdirSync(folder);
    process.env.HOME = scratch.home;
    delete process.env.XDG_STATE_HOME;
    take(scratch);
  });
  afterEach(async () => {
    for (const one of scratch.open) await one.close();
    fs.rmSync(scratch.top, { recursive: true, force: true, maxRetries: 5 });
    for (const [name, value] of Object.entries({ HOME, XDG_STATE_HOME })) {
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
    }
  });
}
