// The shell script that other agents start. Its path stays the same when the extension or the editor is updated.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { replaceFile } from "../../files/whole-files";

interface LauncherTarget {
  /** The editor's own executable, which can act as Node. */
  runtime: string;
  /** The extension's dist/server.js. */
  server: string;
}

/** A version or a commit in a path, as in `vscode-bash-mcp-0.1.0` and `Stable-<commit>/server/node`. */
const VERSION = /\d+\.\d+\.\d+|[\da-f]{40}/g;

export function launcherPath(storageRoot: string): string {
  return join(storageRoot, "bin", "bash-mcp");
}

export function shellQuote(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** A shell pattern for the same file of any other version. */
function anyVersionOf(path: string): string {
  const last = [...path.matchAll(VERSION)].at(-1);
  if (!last) return shellQuote(path);
  return `${shellQuote(path.slice(0, last.index))}*${shellQuote(path.slice(last.index + last[0].length))}`;
}

function launcherText({ runtime, server }: LauncherTarget): string {
  return `#!/bin/sh
# Starts Bash MCP for another agent. The extension writes this file again whenever the editor starts.

# Prints its first argument if that file exists. An update may have removed it since the editor last ran, and then
# the newest of the other arguments that belongs to this user takes its place.
locate() {
  found=$1
  if [ ! -f "$found" ]; then
    found=
    for file in "$@"; do
      if [ -O "$file" ] && { [ -z "$found" ] || [ "$file" -nt "$found" ]; }; then found=$file; fi
    done
  fi
  printf '%s' "$found"
}

runtime=$(locate ${shellQuote(runtime)} ${anyVersionOf(runtime)})
# The files of a Flatpak or an AppImage are there only while the editor runs, or only for the editor itself.
[ -n "$runtime" ] || runtime=$(command -v node)
server=$(locate ${shellQuote(server)} ${anyVersionOf(server)})
if [ -z "$runtime" ] || [ -z "$server" ]; then
  echo 'bash-mcp: The editor or its Bash MCP extension has moved. Open a folder in the editor, then restart this agent.' >&2
  exit 1
fi
ELECTRON_RUN_AS_NODE=1 exec "$runtime" "$server" --window "$@"
`;
}

export function writeLauncher(path: string, target: LauncherTarget): void {
  const text = launcherText(target);
  if (!existsSync(path) || readFileSync(path, "utf8") !== text) replaceFile(path, text, 0o700);
}
