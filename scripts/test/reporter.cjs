// Mocha's usual report. Its outcome also goes to a file, for the summary that scripts/test.mjs prints.
/* eslint-disable @typescript-eslint/no-require-imports -- mocha loads a reporter with require() */
const { writeFileSync } = require("node:fs");
const { reporters } = require("mocha");

/** The test's name, the start of its error, and the lines of test files that led there. */
function describeFailure(test, error) {
  const places = error.stack?.match(/\btest\/\S+\.test\.ts:\d+/g) ?? [];
  return [test.fullTitle(), String(error.message).slice(0, 500), ...places].join("\n");
}

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    const failures = [];
    runner.on("fail", (test, error) => failures.push(describeFailure(test, error)));
    runner.once("end", () =>
      writeFileSync(options.reporterOption.outcome, JSON.stringify({ passed: runner.stats.passes, failures })),
    );
  }
};
