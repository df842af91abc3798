// Changes and undos in words, for the model and for the command line.
import type { Decided } from "../protocol/events";
import type { Changes, LeftAlone, Obstacle } from "../protocol/undo";

const LISTED_FILES = 30;

export const UNDO_IS_OFF = "Undo is turned off in bashMcp.undo.";

/** Text on one line, with its control characters escaped. Names and commands must not pass for lines of our own. */
export function oneLine(text: string, length = Infinity): string {
  const escaped = text.slice(0, length).replace(/[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu, (character) => {
    return character === "\n" ? "\\n" : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
  return text.length > length ? `${escaped}…` : escaped;
}

const repositoryLines = ({ repositories = [] }: Changes): string[] =>
  repositories.map(({ name, details }) => oneLine(`${name}: ${details.join(", ")}`, 300));

/** Such as "Undid `rm a` together with 2 later commands". `later` is the last part. */
export function describeUndo(
  { kind, rewind, command }: Pick<Decided, "kind" | "rewind" | "command">,
  later?: string,
): string {
  const verb = rewind ? "Rewound the workspace to before" : kind === "redo" ? "Redid" : "Undid";
  return `${verb} \`${oneLine(command, 100)}\`${later ? ` ${later}` : ""}`;
}

/** What an undo would do, a line each. */
export function plannedLines(planned: Changes, leftAlone: LeftAlone[]): string[] {
  const verbs = { added: "brings back", changed: "changes", removed: "removes" };
  const files = planned.files.slice(0, LISTED_FILES).map(({ change, name }) => `${verbs[change]} ${oneLine(name)}`);
  const more =
    planned.total > files.length
      ? [`and ${planned.total - files.length} more. In all: ${oneLine(planned.summary)}`]
      : [];
  const left = namesWithReasons(leftAlone).map((line) => `leaves ${line}`);
  return [...files, ...more, ...repositoryLines(planned), ...left];
}

/** A line for each of the first items, and one that counts the rest. */
export function namesWithReasons(items: (LeftAlone | Obstacle)[]): string[] {
  const lines = items.slice(0, LISTED_FILES).map(({ name, why }) => oneLine(`${name}: ${why}`));
  return items.length > lines.length ? [...lines, `${items.length - lines.length} more`] : lines;
}
