import { createContext, Script } from "node:vm";
import { shorten } from "./bytes";

const PATTERN_MS = 1000;

/** A regular expression that a model wrote. Matching it may take very long, so it runs under a time limit. */
export class Pattern {
  readonly #expression: RegExp;
  #runner?: { script: Script; context: { work?: () => unknown } };

  constructor(readonly source: string) {
    const ignoreCase = source.startsWith("(?i)");
    // A leading `.*` changes nothing about whether a line matches, and makes a long line take quadratic time.
    const body = source.slice(ignoreCase ? 4 : 0).replace(/^\.\*(?![?*+{])/, "");
    try {
      this.#expression = new RegExp(body, ignoreCase ? "gmi" : "gm");
    } catch (error) {
      const cause = (error as Error).message.split(": ").at(-1);
      throw new Error(
        `${this.#name} is not a regular expression (${cause}). Put \\ before ( [ { * + ? to mean them as text.`,
      );
    }
  }

  /** Calls `work` with a function that matches the pattern, and throws if `work` passes the time limit. */
  timed<T>(work: (find: (text: string, from?: number) => RegExpExecArray | null) => T): T {
    const { script, context } = (this.#runner ??= { script: new Script("work()"), context: createContext() });
    context.work = () =>
      work((text, from = 0) => {
        this.#expression.lastIndex = from;
        return this.#expression.exec(text);
      });
    try {
      return script.runInContext(context, { timeout: PATTERN_MS }) as T;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      throw new Error(
        `${this.#name} passed the time limit of ${PATTERN_MS} ms. Use a simpler one, without nested repeats.`,
      );
    } finally {
      context.work = undefined;
    }
  }

  get #name(): string {
    return `The pattern /${shorten(this.source, 200)}/`;
  }
}
