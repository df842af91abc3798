// The state that sessions start from: the environment, and what the user's `setup` command makes of it.
import { stripVTControlCharacters } from "node:util";
import type { Settings } from "../../protocol/settings";
import { quote, type Exit } from "./execution";
import { Session, type Machine } from "./session";
import { freshState, UNATTENDED, type State } from "./state";

export interface Start {
  state: State;
  /** How `setup` failed. */
  problem?: string;
}

/** A terminal's aliases would hide from the policy what a name runs, and its pager would hang. */
function tidying({ env }: Settings): string {
  const kept = Object.entries(UNATTENDED).filter(([name]) => !(name in env));
  const assignments = kept.map(([name, value]) => `${name}=${quote(value)}`).join(" ");
  return `\\unalias -a; shopt -u expand_aliases; unset PROMPT_COMMAND; export ${assignments} PATH`;
}

function describe(exit: Exit): string | undefined {
  if (exit.status === "failed") return exit.why;
  if (exit.status === "killed") return `it was killed by ${exit.signal}`;
  return exit.exitCode === 0 ? undefined : `exit code ${exit.exitCode}`;
}

export async function runSetup(settings: Settings, machine: Machine): Promise<Start> {
  const fresh = freshState(settings.cwd, settings.env);
  if (!settings.setup.trim()) return { state: fresh };

  const session = new Session(machine);
  let errors = "";
  const sink = {
    write(stream: string, chunk: Uint8Array): void {
      if (stream === "stderr") errors = (errors + Buffer.from(chunk).toString()).slice(-10_000);
    },
  };
  const run = async (command: string, state: State): Promise<string | undefined> => {
    const request = { program: settings.shell, command, state, cwd: state.cwd, readState: true, interactive: true };
    const execution = await session.start(request, sink);
    let late: string | undefined;
    const timer = setTimeout(() => {
      late = `it timed out after ${settings.timeoutMs} ms`;
      execution.stop();
    }, settings.timeoutMs);
    const exit = await execution.ended.finally(() => clearTimeout(timer));
    return late ?? describe(exit) ?? (session.hasShell ? undefined : "it ended the shell");
  };

  const failure = await run(settings.setup, fresh);
  if (session.hasShell) await run(tidying(settings), session.state ?? fresh);
  session.closeShell();
  const said = stripVTControlCharacters(errors).trim().split("\n").slice(-3).join(" / ");
  return {
    state: { ...(session.state ?? fresh), children: [] },
    problem: failure && `setup failed (${failure})${said && `: ${said}`}`,
  };
}
