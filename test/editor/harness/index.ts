// What editor tests import. docs/internals/development.md has an example.
import { Editor, runningOrder, type EditorOptions } from "./editor";
import { PATIENCE_MS } from "./waiting";

export { isRunning } from "./processes";
export { awaited, eventually } from "./waiting";

/** For `replaceProgram`: what bubblewrap does where the system forbids its namespaces. */
export const REFUSING_BWRAP = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';

/** An editor is slow to start, so one serves all the tests of a mocha process. */
const editor = new Editor();
const suiteOrder = new Map<Mocha.Suite, number>();

async function explain(name: string) {
  console.log(await editor.saveEvidence(name).catch((error) => `No picture of the window: ${error}`));
}

function prepareIn(hook: Mocha.HookFunction, options: EditorOptions) {
  const preparing = hook("prepare the editor", async () => {
    try {
      await editor.prepare(options);
    } catch (error) {
      // A hook that fails ends its whole suite, so a window that cannot be prepared is replaced once.
      console.log(`The window could not be prepared, so a new one is opened. ${error}`);
      await explain(suite.fullTitle());
      await editor.prepare(options);
    }
  }) as unknown as Mocha.Hook;
  // The first run installs the editor, and every later step has a limit of its own.
  preparing.timeout(0);
  // Longer than a wait, so that a test fails with the name of what it waited for.
  const suite = preparing.parent!.timeout(3 * PATIENCE_MS).slow(PATIENCE_MS);

  afterEach("explain a failure", async function () {
    if (!this.currentTest?.isFailed()) return;
    editor.discardWindow();
    await explain(this.currentTest.fullTitle());
  });

  if (suiteOrder.size === 0) rootOf(suite).afterAll("close the editor", () => editor.close());
  suiteOrder.set(suite, runningOrder(options));
  suite.parent!.suites.sort((a, b) => (suiteOrder.get(a) ?? 0) - (suiteOrder.get(b) ?? 0));
  return editor;
}

const rootOf = (suite: Mocha.Suite): Mocha.Suite => (suite.parent ? rootOf(suite.parent) : suite);

/** Call it first in a `describe`. Each test there starts with only what `options` give it, whatever ran before. */
export const useEditor = (options: EditorOptions = {}) => prepareIn(beforeEach, options);

/** For a `describe` that uses the editor in its `before`, and whose tests only look at the outcome. */
export const useEditorOnce = (options: EditorOptions) => prepareIn(before, options);
