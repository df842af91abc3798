// A profile is a folder with an editor's settings and extensions, apart from the user's own.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const profileArguments = (profile) => [
  `--user-data-dir=${join(profile, "data")}`,
  `--extensions-dir=${join(profile, "extensions")}`,
];

/** Gives a new profile a file such as settings.json. One that is there may hold the user's changes, and stays. */
export function seedProfile(profile, name, content) {
  const folder = join(profile, "data/User");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!existsSync(join(folder, name))) writeFileSync(join(folder, name), `${JSON.stringify(content, null, 2)}\n`);
}

export const FIRST_SETTINGS = {
  "workbench.startupEditor": "none",
  "telemetry.telemetryLevel": "off",
  // examples/ lies inside this repository, which Git would offer to open in a notification over the chat input.
  "git.openRepositoryInParentFolders": "never",
  // The browser edition ships with Chat turned off.
  "chat.disableAIFeatures": false,
};
