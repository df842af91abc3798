// What /tmp has in common on Linux and macOS. It is handled by its entries: the files and folders that lie directly in it.
import type { PathRow } from "../../policy";
import type { NamesInTmp } from "../../protocol/verdict";
import type { CommandOutcome } from "../../shell/execution";

/** A command that runs, inside the sandbox or outside it. */
export interface TmpCommand extends NamesInTmp {
  line: string;
  isInside: boolean;
  /** The user's files that it has been allowed to change, by their names. */
  opens: string[];
  /** Whether it is a job, or has outlived its call. */
  isInBackground(): boolean;
}

export const namesAny = ({ names, prefixes }: NamesInTmp): boolean => names.length + prefixes.length > 0;

/** Whether a new entry belongs with one that is named, as `dump.sql.gz` does with `dump.sql`, either way, or `app.db-wal`. */
const goesWith = (named: string, name: string): boolean =>
  name.startsWith(`${named}.`) || named.startsWith(`${name}.`) || name.replace(/-(wal|shm|journal)$/, "") === named;

/** For an entry that was made while the command ran. */
export const isNamedBy = ({ names, prefixes }: NamesInTmp, name: string): boolean =>
  names.some((named) => goesWith(named, name)) || prefixes.some((prefix) => name.startsWith(prefix));

export interface Tmp {
  /** What TMPDIR names inside. It is the same folder outside. */
  readonly tmpdir: string;
  /** The folder that is /tmp inside. */
  readonly privateFolder: string;
  /** How many mounts have come and gone under running shells. */
  readonly mounts: { made: number; removed: number };
  /** Makes the folders. Call it each time before the sandbox starts. */
  open(): void;
  /** Its rows of the table of paths, as they are now. */
  rows(): PathRow[];
  /** Whether the entry exists, and no sandboxed command made it. */
  isUsers(name: string): boolean;
  /** Whether the path lies in an entry that commands can write to, and that is the same in both places. */
  isShared(path: string): boolean;
  /** Where the server finds what a command inside finds at `path`. */
  hostPath(path: string): string;
  /** Never rejects. */
  begin(command: TmpCommand): Promise<void>;
  /** Shows in the real /tmp what jobs have made. */
  update(): void;
  end(command: TmpCommand): void;
  /** For the reply about a command inside. */
  takeNotes(command: TmpCommand, outcome: CommandOutcome): string[];
  close(): Promise<void>;
}

/** Whether the table of paths decides about an entry, such as one that holds the workspace. No command gets to own one. */
export type IsReserved = (name: string) => boolean;
