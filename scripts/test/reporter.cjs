// Mocha's usual report, and its counts in a file, for scripts/test.mjs to add up.
/* eslint-disable @typescript-eslint/no-require-imports -- mocha loads a reporter with require() */
const { writeFileSync } = require("node:fs");
const { reporters } = require("mocha");

module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once("end", () => writeFileSync(options.reporterOption.counts, JSON.stringify(runner.stats)));
  }
};
