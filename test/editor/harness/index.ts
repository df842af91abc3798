// What editor tests import. docs/development.md has an example.
import { Editor, type EditorOptions } from "./editor";
import { PATIENCE_MS } from "./waiting";

export { isRunning } from "./processes";
export { awaited, eventually } from "./waiting";

/** Call it first in a `describe`: one editor serves all the tests there, and is gone after the last. */
export function useEditor(options?: EditorOptions) {
  const editor = new Editor(options);

  async function explain(name: string) {
    console.log(await editor.saveEvidence(name).catch((error) => `No picture of the window: ${error}`));
  }

  before("open the editor", async function () {
    const suite = this.runnable().parent!;
    // Longer than a wait, so that a test fails with the name of what it waited for.
    suite.eachTest((test) => test.timeout(Math.max(test.timeout(), 3 * PATIENCE_MS)).slow(PATIENCE_MS));
    // The first run installs the editor, and every later step has a limit of its own.
    this.timeout(0);
    try {
      await editor.open();
    } catch (error) {
      await explain(suite.fullTitle());
      throw error;
    }
  });

  afterEach("explain a failure", async function () {
    this.timeout(3 * PATIENCE_MS);
    if (!this.currentTest?.isFailed()) return;
    await explain(this.currentTest.fullTitle());
    // A turn that is left waiting would fail every later test too.
    if (await editor.chat.isBusy()) await editor.chat.stop();
  });

  after("close the editor", function () {
    this.timeout(PATIENCE_MS);
    return editor.close();
  });

  return editor;
}
