import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { eventually } from "../../server/scratch";
import { scratchStores } from "./scratch";

// The build bundles our shell scripts as text.
const load = createRequire(__filename);
load.extensions[".sh"] = (module, file) => (module.exports = readFileSync(file, "utf8"));
const { Command } = load("../../../src/server/commands/command");

describe("a job's last lines", () => {
  const newStore = scratchStores();

  it("are reported also if its terminal had not drawn them at the first look", async () => {
    const output = await newStore().store.createTerminal(80, 10);
    const reported = [];
    const report = async ({ lines }) => (lines && reported.push(lines.join()), []);
    const command = new Command({ id: output.id }, output, { usesWindow: true, report }, { hasRoomForJob: () => true });
    let stop;
    const ended = new Promise((done) => (stop = () => done({ status: "killed" })));
    const { setInterval: realSetInterval } = globalThis;
    let look;
    globalThis.setInterval = ((work, ms) => realSetInterval((look = work), ms)) as never;
    const running = command.run({ job: "fromStart", start: async () => ({ ended, stop }) });
    globalThis.setInterval = realSetInterval;
    await running;
    try {
      output.write("stdout", Buffer.from("Pass: "));
      look();
      await eventually("the prompt", () => reported.includes("Pass: "));
    } finally {
      await command.stop("stopped");
    }
  });
});
