// A command on a pseudo-terminal, started from a session's state.
import { writeSync } from "node:fs";
import { constants } from "node:os";
import type { IPty } from "@lydell/node-pty";
import { codeOf } from "../../protocol/errors";
import type { TerminalOutput } from "../output";
import ENTER from "./enter.sh";
import { quote, withoutComments, type Execution, type Exit } from "./execution";
import WRAPPER from "./job.sh";
import { endProcesses } from "./processes";
import type { Scratch } from "./scratch";
import { launchEnvironment, type State } from "./state";

export const COLUMNS = 120;
export const ROWS = 30;
const TERM = "xterm-256color";
/** The job is held up while the screen is this far behind it. */
const MAX_BACKLOG = 1 << 19;
/** How much a window that attaches later gets to see. */
const REPLAY_CHARACTERS = 1 << 16;

interface JobRequest {
  program: string;
  command: string;
  state: State;
  cwd: string;
  scratch: Scratch;
  owner: object;
}

function scriptOf({ command, state, cwd }: JobRequest): Buffer {
  const enter = `\\builtin export "TERM=${TERM}" 2>/dev/null; \\__bash_mcp_enter ${quote(cwd)}`;
  const run = `${enter} && \\builtin eval -- ${quote(command)}`;
  // `server &` is as much the job as `server` is.
  const end = '\\builtin set +x -- "$?"; \\builtin wait; \\builtin exit "$1"';
  const rest = `${run}\n{ ${end}; } 2>/dev/null\n`;
  return Buffer.concat([Buffer.from(withoutComments(ENTER)), state.restore?.() ?? Buffer.alloc(0), Buffer.from(rest)]);
}

/** node-pty's own `write` spins, with the whole server, while a job does not read. */
function keyboardOf(pty: IPty, isOpen: () => boolean): (data: string) => void {
  const { fd } = pty as IPty & { fd: number };
  let waiting = Buffer.alloc(0);
  const flush = (): void => {
    try {
      while (isOpen() && waiting.length > 0) waiting = waiting.subarray(writeSync(fd, waiting));
    } catch (error) {
      if (codeOf(error) === "EAGAIN") setTimeout(flush, 20).unref();
    }
  };
  return (data) => {
    const idle = waiting.length === 0;
    waiting = Buffer.concat([waiting, Buffer.from(data)]);
    if (idle) flush();
  };
}

export async function startJob(request: JobRequest, output: TerminalOutput): Promise<Execution> {
  const { program, state, scratch, owner } = request;
  const { spawn } = await import("@lydell/node-pty");
  const script = scratch.write(scriptOf(request));
  const mark = `7777;${crypto.randomUUID()}`;
  const options = { name: TERM, cols: COLUMNS, rows: ROWS, cwd: "/", env: launchEnvironment(state) };
  const pty = spawn("/bin/sh", ["-c", WRAPPER, "bash-mcp-job", mark, program, script], options);
  scratch.adopt(pty.pid, owner);

  let open = true;
  let recent = "";
  let watcher: ((data: string) => void) | undefined;
  let stopping: Promise<void> | undefined;
  let reported: Exit | undefined;
  const stop = (): void => void (stopping ??= endProcesses(pty.pid));
  const type = keyboardOf(pty, () => open);
  const status = new RegExp(`${mark};(\\d+)\x07`);

  // A window that watches is a terminal too, and answers for itself.
  output.onReply((data) => watcher ?? type(data));
  pty.onData((data) => {
    const code = status.exec(recent.slice(-64) + data)?.[1];
    recent = recent.length > 2 * REPLAY_CHARACTERS ? recent.slice(-REPLAY_CHARACTERS) + data : recent + data;
    output.write("stdout", Buffer.from(data));
    watcher?.(data);
    if (code && !stopping) {
      reported = { status: "exited", exitCode: Number(code) };
      stop();
    } else if (output.backlog > MAX_BACKLOG) {
      pty.pause();
      void output.drawn().then(() => pty.resume());
    }
  });

  const finish = async (): Promise<Exit> => {
    const { signal } = await new Promise<{ signal?: number }>((done) => pty.onExit(done));
    open = false;
    stop();
    await Promise.all([stopping, output.drawn()]);
    scratch.leaderEnded(pty.pid);
    scratch.remove(script);
    const [name = "SIGTERM"] = Object.entries(constants.signals).find(([, number]) => number === signal) ?? [];
    return reported ?? { status: "killed", signal: name };
  };
  return {
    ended: finish(),
    stop,
    terminal: {
      type,
      resize(columns, rows) {
        if (!open) return;
        pty.resize(columns, rows);
        output.resize(columns, rows);
      },
      watch(listener) {
        watcher = listener;
        listener?.(recent);
      },
    },
  };
}
