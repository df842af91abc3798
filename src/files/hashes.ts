// Hashes that name stored files and folders, and so must not change.
import { createHash } from "node:crypto";

export const sha256 = (data: Uint8Array | string): string => createHash("sha256").update(data).digest("hex");

/** A file name that stands for `text`. */
export const shortHash = (text: string): string => sha256(text).slice(0, 16);
