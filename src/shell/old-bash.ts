// Running commands on bash 3.2, which macOS ships, with the meaning that they have on a current bash.
import { rewriteForOldBash } from "../policy/syntax/old-bash";
import type { Launcher, ShellProgram } from "./launcher";

const HAS_SUBSTITUTION = /[$<>]\(/;

/** `command` as `shell` must be given it, so that what runs is what the policy judged. */
export async function commandFor(launcher: Launcher, shell: ShellProgram, command: string): Promise<string> {
  return HAS_SUBSTITUTION.test(command) && (await launcher.isOldBash(shell)) ? rewriteForOldBash(command) : command;
}
