// Removes and measures a folder in which a sandboxed process can have left anything, and may still be at work.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { systemEnvironment } from "./programs";

/** What the program printed. `du` fails for one unreadable file, and still prints the size of the rest. */
async function run(program: string, ...args: string[]): Promise<string> {
  const running = promisify(execFile)(program, args, { cwd: "/", env: systemEnvironment() });
  return (await running.catch((error: { stdout?: string }) => error)).stdout ?? "";
}

/** The system's `rm` is not misled by a link that replaces a folder while it works. Go makes its folders read-only. */
export async function removeFolder(path: string): Promise<void> {
  await run("chmod", "-R", "u+rwX", path);
  await run("rm", "-rf", path);
}

export async function bytesIn(folder: string): Promise<number> {
  return (parseInt(await run("du", "-sk", folder)) || 0) * 1024;
}
