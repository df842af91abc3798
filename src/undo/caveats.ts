// Puts into words what the undo of one command will leave as it is.
import type { Difference, Gap } from "./compare";
import { nameOf, toText } from "./paths";
import type { Snapshot } from "./snapshot";

const NAMES_SHOWN = 5;

/** File times lag the clock by up to a tick of the kernel's. */
const CLOCK_TICK_MS = 20;

interface Kind {
  why: Gap["why"];
  changes: Gap["change"][];
  text: string;
  /** Worth saying even of a command that changed nothing else. */
  alone: boolean;
}

const ANY: Gap["change"][] = ["added", "changed", "removed"];

const KINDS: Kind[] = [
  { why: "git", changes: ["removed"], alone: true, text: "Git's own data was removed, and does not come back" },
  { why: "git", changes: ["added"], alone: false, text: "Git's own data was added, and stays" },
  { why: "ignored", changes: ["removed"], alone: true, text: "Ignored folders that were removed do not come back" },
  { why: "ignored", changes: ["added", "changed"], alone: false, text: "Ignored folders stay as they are now" },
  { why: "large", changes: ANY, alone: true, text: "Changes to files over 5 MiB are not undone" },
  { why: "new", changes: ANY, alone: true, text: "New folders of over 5,000 files stay" },
  { why: "crowded", changes: ANY, alone: true, text: "Changes in folders too large for a snapshot are not undone" },
  { why: "crowded", changes: [undefined], alone: false, text: "Folders too large for a snapshot were left out" },
  { why: "unreadable", changes: ANY, alone: true, text: "Changes to what could not be read are not undone" },
  { why: "unreadable", changes: [undefined], alone: false, text: "What could not be read was left out" },
  { why: "special", changes: ["added", "removed"], alone: false, text: "Pipes, sockets and devices are not undone" },
];

const isOf = (kind: Kind, gap: Gap): boolean => gap.why === kind.why && kind.changes.includes(gap.change);

/** The text with a few of the paths after it, or nothing if there are none. */
export function sentence(text: string, paths: string[], roots: string[]): string[] {
  const names = paths.slice(0, NAMES_SHOWN).map((path) => nameOf(path, roots));
  const more = paths.length > NAMES_SHOWN ? ` and ${paths.length - NAMES_SHOWN} more` : "";
  return paths.length > 0 ? [`${text}: ${names.join(", ")}${more}.`] : [];
}

export const isWorthRecording = ({ entries, gaps }: Difference): boolean =>
  entries.length > 0 || gaps.some((gap) => KINDS.some((kind) => kind.alone && isOf(kind, gap)));

export function caveatsOf(difference: Difference, before: Snapshot): string[] {
  const { roots, refused } = before;
  const pathsOf = (kind: Kind): string[] => difference.gaps.filter((gap) => isOf(kind, gap)).map(({ path }) => path);
  return [
    ...sentence("HEAD moved. The files go back and the branch does not, in", difference.moved, roots),
    ...sentence(
      "These seem to have been moved in from a place that is not covered. Undo removes them without putting them " +
        "back, and only Redo returns them",
      movedIn(difference, before.at),
      roots,
    ),
    ...KINDS.flatMap((kind) => sentence(kind.text, pathsOf(kind), roots)),
    ...refused.map((root) => `${toText(root)} was left out: undo never covers the home folder or one above it.`),
  ];
}

/** Files that are older than the command, and came from no path that the snapshot held. */
function movedIn({ arrived, departed }: Difference, started: number): string[] {
  // The time of birth is 0 where the file system does not keep one.
  return arrived
    .filter(({ stamp }) => stamp.birthtimeMs > 0 && stamp.birthtimeMs < started - CLOCK_TICK_MS)
    .filter(({ stamp }) => !departed.has(stamp.ino))
    .map(({ path }) => path);
}
