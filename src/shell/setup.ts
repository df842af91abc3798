// The state that sessions start from: the environment, and what the user's `setup` command makes of it.
import { stripVTControlCharacters } from "node:util";
import type { Settings } from "../settings/table";
import type { Exit, OutputSink } from "./execution";
import type { Launcher } from "./launcher";
import { Session } from "./session";
import { SessionState } from "./session-state";
import { quote } from "./shell-code";
import { freshState, UNATTENDED_VARIABLES, type ShellState } from "./state";

export interface SetupResult {
  state: ShellState;
  /** How `setup` failed. */
  problem?: string;
}

/** Runs after `setup`. Aliases would hide from the policy what a name runs, and a pager would wait for a key. */
function cleanUpCommand({ env }: Settings): string {
  const kept = Object.entries(UNATTENDED_VARIABLES).filter(([name]) => !(name in env));
  const assignments = kept.map(([name, value]) => `${name}=${quote(value)}`).join(" ");
  return `\\unalias -a; shopt -u expand_aliases; unset PROMPT_COMMAND; export ${assignments} PATH`;
}

function describeFailure(exit: Exit): string | undefined {
  if (exit.status === "failed") return exit.why;
  if (exit.status === "killed") return `it was killed by ${exit.signal}`;
  return exit.exitCode === 0 ? undefined : `exit code ${exit.exitCode}`;
}

/** A starting state as a shell reports it, with all that bash sets by itself. One that no `setup` has made lacks that. */
export async function asReported(state: ShellState, settings: Settings, launcher: Launcher): Promise<ShellState> {
  return state.restore ? state : (await runSetup({ ...settings, setup: ":" }, launcher)).state;
}

export async function runSetup(settings: Settings, launcher: Launcher): Promise<SetupResult> {
  if (!settings.setup.trim()) return { state: freshState(settings.cwd, settings) };

  const fresh = freshState(settings.setupCwd ?? settings.cwd, settings);
  const session = new Session(launcher);
  const state = new SessionState(fresh);
  let errors = "";
  const sink: OutputSink = {
    write(stream, chunk) {
      if (stream === "stderr") errors = (errors + Buffer.from(chunk).toString()).slice(-10_000);
    },
  };
  const run = async (command: string): Promise<string | undefined> => {
    const request = {
      shell: settings.shell,
      command,
      initialState: state,
      cwd: state.cwd,
      mayChangeState: true,
      interactive: true,
    };
    const execution = await session.start(request, sink);
    let timedOut: string | undefined;
    const timer = setTimeout(() => {
      timedOut = `it timed out after ${settings.timeoutMs} ms`;
      execution.stop();
    }, settings.timeoutMs);
    const { exit } = await execution.ended.finally(() => clearTimeout(timer));
    return timedOut ?? describeFailure(exit) ?? (session.hasShell ? undefined : "it ended the shell");
  };

  const failure = await run(settings.setup);
  if (session.hasShell) await run(cleanUpCommand(settings));
  session.closeShells();
  const lastErrors = stripVTControlCharacters(errors).trim().split("\n").slice(-3).join(" / ");
  return {
    state: { ...state.view("outside"), children: [], ...(settings.setupCwd && { cwd: settings.cwd }) },
    problem: failure && `setup failed (${failure})${lastErrors && `: ${lastErrors}`}`,
  };
}
