// An SQLite database is up to four files, which make sense only together.
import { attempt } from "../files/errors";
import { readStart } from "./disk";

const SIDE_FILES = ["-wal", "-journal", "-shm"];
const SIDE_FILE = /-(wal|journal|shm)$/;
const HEADER = "SQLite format 3\0";

/** The path of the database that this would be a side file of, and otherwise the path itself. */
export const databaseOf = (path: string): string => path.replace(SIDE_FILE, "");

export const filesOfDatabase = (database: string): string[] => [database, ...SIDE_FILES.map((end) => database + end)];

/** It is only an index of the `-wal` file. Readers change it too, and SQLite makes it again when it is out of date. */
export const isSharedMemory = (path: string): boolean => path.endsWith("-shm");

/** A database is a whole number of pages, so most files need not be opened. */
export const isDatabase = (path: string, size: number): boolean =>
  size > 0 && size % 512 === 0 && attempt(() => readStart(path, HEADER.length).toString("latin1")) === HEADER;
