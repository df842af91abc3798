// Runs this folder's tests inside the extension host. Desktop VS Code and the browser edition both call `run()`.
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Mocha from "mocha";

export interface Outcome {
  title: string;
  error?: string;
}

/** The host's console reaches no terminal in the browser edition, so the outcomes go to a file. */
export async function run() {
  const mocha = new Mocha({ timeout: 90_000, forbidOnly: true, forbidPending: true, reporter: Mocha.reporters.Base });
  for (const name of readdirSync(__dirname)) if (name.endsWith(".test.js")) mocha.addFile(join(__dirname, name));

  const outcomes: Outcome[] = [];
  await new Promise((done) =>
    mocha
      .run(done)
      .on("pass", (test) => outcomes.push({ title: test.fullTitle() }))
      .on("fail", (test, error) => outcomes.push({ title: test.fullTitle(), error: error.stack ?? String(error) })),
  );
  writeFileSync(join(__dirname, "outcomes.json"), JSON.stringify(outcomes));
}
