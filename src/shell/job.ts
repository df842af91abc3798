// A job: a command on a pseudo-terminal, started from a session's state.
import { writeSync } from "node:fs";
import { codeOf } from "../files/errors";
import ENTER from "./enter.sh";
import { directoryIn, type ShellCommand, type Execution, type Exit, type OutputSink } from "./execution";
import JOB_WRAPPER from "./job.sh";
import type { Launcher, Pty } from "./launcher";
import { withoutQueries } from "./replay";
import type { Preparation, SessionState } from "./session-state";
import { evalCode, quote, withoutComments } from "./shell-code";
import { launchEnvironment } from "./state";

export const JOB_COLUMNS = 120;
export const JOB_ROWS = 30;
const TERM = "xterm-256color";
/** The job is paused while this many bytes of its output wait to be drawn. */
const MAX_BACKLOG = 1 << 19;
/** How much recent output is replayed to an editor's terminal that attaches later. */
const REPLAY_CHARACTERS = 1 << 16;

/** What draws a job's output. */
interface TerminalSink extends OutputSink {
  /** Bytes that were written and are not drawn yet. */
  readonly backlog: number;
  drawn(): Promise<void>;
  resize(columns: number, rows: number): void;
  onReply(listener: (data: string) => void): void;
  setAnswering(isOn: boolean): void;
}

interface JobRequest extends ShellCommand {
  state: SessionState;
  /** The session whose reset also ends this job. */
  owner: object;
}

function scriptOf(command: string, cwd: string, { saved, assignments }: Preparation): Buffer {
  const enter = `\\builtin export "TERM=${TERM}" 2>/dev/null; \\__bmcp_enter ${quote(cwd)}`;
  const run = `${enter} && ${evalCode(command)}`;
  // The job waits for its children, so that `server &` keeps running as `server` would.
  const end = '\\builtin set +x -- "$?"; \\builtin wait; \\builtin exit "$1"';
  const rest = `${assignments}${run}\n{ ${end}; } 2>/dev/null\n`;
  return Buffer.concat([Buffer.from(withoutComments(ENTER)), saved.restore?.() ?? Buffer.alloc(0), Buffer.from(rest)]);
}

/** Returns a function that types into the job. node-pty's own `write` retries in a busy loop while a job does not read. */
function inputWriter({ fd }: Pty, isOpen: () => boolean): (data: string) => void {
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

export async function startJob(launcher: Launcher, request: JobRequest, output: TerminalSink): Promise<Execution> {
  const { shell, state, owner, place } = request;
  const preparation = state.prepare(place, true);
  const env = launchEnvironment(preparation.saved);
  const command = await launcher.commandFor({ program: shell, env }, request.command);
  const { folder, pathInShell } = launcher.filesFor(place);
  const script = folder.write(scriptOf(command, directoryIn(place, request.cwd), preparation));
  const marker = `7777;${crypto.randomUUID()}`;
  const args = ["-c", JOB_WRAPPER, "bash-mcp-job", marker, shell, pathInShell(script)];
  const launched = await launcher.spawnOnTerminal(
    { program: "/bin/sh", args, cwd: "/", env, owner, place },
    { name: TERM, cols: JOB_COLUMNS, rows: JOB_ROWS },
  );
  const { pty } = launched;

  let open = true;
  let recent = "";
  let watcher: ((data: string) => void) | undefined;
  let stopping: Promise<void> | undefined;
  let reported: Exit | undefined;
  const stop = (): void => void (stopping ??= launched.end());
  const type = inputWriter(pty, () => open);
  const status = new RegExp(`${marker};(\\d+)\x07`);

  output.onReply(type);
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
    const exit = await launched.exited;
    open = false;
    stop();
    await Promise.all([stopping, output.drawn()]);
    if (place?.ownShell) await launched.endWithDaemons();
    folder.remove(script);
    return reported ?? exit;
  };
  return {
    ended: finish(),
    stop,
    leader: launched.leader,
    terminal: {
      type,
      resize(columns, rows) {
        if (!open) return;
        pty.resize(columns, rows);
        output.resize(columns, rows);
      },
      watch(listener) {
        watcher = listener;
        // Programs query their terminal, as for the cursor's position. An editor's terminal answers what it sees live.
        output.setAnswering(!listener);
        listener?.(withoutQueries(recent));
      },
    },
  };
}
