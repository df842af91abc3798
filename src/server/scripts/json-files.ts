import { readdirSync, watch } from "node:fs";
import { join } from "node:path";

const WATCHED_FOLDERS = 32;
const QUIET_MS = 200;

/** Tells when JSON files in `top`, or one folder down, have changed. It keeps no program alive. */
export function watchJsonFiles(top: string, listener: () => void): void {
  const below = readdirSync(top, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  below.sort((a, b) => Number(b.name === "assets") - Number(a.name === "assets"));
  let timer: NodeJS.Timeout | undefined;
  const onFile = (_: string, name: string | null): void => {
    if (!name?.endsWith(".json")) return;
    clearTimeout(timer);
    timer = setTimeout(listener, QUIET_MS).unref();
  };
  for (const folder of [top, ...below.slice(0, WATCHED_FOLDERS).map(({ name }) => join(top, name))]) {
    try {
      watch(folder, { persistent: false }, onFile).on("error", () => {});
    } catch {
      // A folder that cannot be read holds no tools file.
    }
  }
}
