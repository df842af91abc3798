// Counts, times and labels, as the panel writes them.

export const count = (n: number, noun: string): string => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** A path or a flag at the start keeps its case. */
export const capitalized = (text: string): string => text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());

export const sentence = (clause: string): string => capitalized(clause) + (clause.endsWith(".") ? "" : ".");

/** The first sentences of a list of `total`, and then one that counts the rest. */
export function firstSentences(first: string[], total: number): string[] {
  return total > first.length ? [...first, `And ${(total - first.length).toLocaleString("en")} more.`] : first;
}

/** For a clock that is still running: whole seconds, in the two largest units, such as "3m 12s". */
export function elapsed(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)}d ${hours % 24}h`;
  if (hours) return `${hours}h ${minutes % 60}m`;
  return minutes ? `${minutes}m ${seconds % 60}s` : `${seconds}s`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.floor(ms)}ms`;
  return ms < 10_000 ? `${Math.floor(ms / 100) / 10}s` : elapsed(ms);
}

/** The time of day, with the date unless it is today. */
export function timeOfDay(iso: string, now: number): string {
  const date = new Date(iso);
  const today = date.toDateString() === new Date(now).toDateString();
  return date.toLocaleString(undefined, { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

/** Shortens text for a label. Never use it on a command that the user is asked to approve. */
export function truncate(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).replace(/\p{Surrogate}$/u, "")}…`;
}
