// The patterns of the `hidden` setting. They match as a .gitignore at the top of each workspace folder would.
import ignore from "ignore";

/** Whether an entry of the merged setting is a pattern. All other entries are absolute paths. */
export const isPattern = (entry: string): boolean => !entry.startsWith("/");

/** Returns a test of a path below a workspace folder. What lies in a matching folder matches too, and case is ignored. */
export function patternTest(hidden: readonly string[]): (relative: string) => boolean {
  const patterns = hidden.filter(isPattern);
  if (patterns.length === 0) return () => false;
  const rules = ignore({ allowRelativePaths: true }).add(patterns.map((one) => one.replace(/^[!#]/, "\\$&")));
  return (relative) => relative !== "" && rules.ignores(relative);
}
