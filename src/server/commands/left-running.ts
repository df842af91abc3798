// Reports the processes that a command left running, as `server &` does, as a job of their own. The user can then see
// and stop them in the panel, and Undo covers what they write later.
import type { Runtime } from "../runtime";
import type { BackgroundProcesses } from "../../shell/background";
import type { Execution } from "../../shell/execution";
import { Command, stamp, type Ending } from "./command";

export function reportLeftRunning(runtime: Runtime, parent: Command, processes: BackgroundProcesses): void {
  const { supervisor, commands, store } = runtime;
  const output = store.create();
  // The model still reads their output under the id of its own command.
  processes.sendOutputTo({
    write(stream, chunk) {
      parent.output.write(stream, chunk);
      output.write(stream, chunk);
    },
  });
  const execution: Execution<Ending> = {
    ended: processes.ended.then(() => ({ status: "exited", why: "the processes that it left running have ended" })),
    stop: () => processes.stop(),
  };
  const decided = { ...parent.decided, ...stamp(output.id), leftBy: parent.id };
  const job = new Command(decided, output, supervisor, { hasRoomForJob: () => true });
  void supervisor.report(decided);
  void job.run({ job: "fromStart", start: () => Promise.resolve(execution) });
  commands.add(job);
}
