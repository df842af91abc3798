#!/bin/bash
# File tools that cannot leave their folder: FILES_ROOT, or examples/data.
# shellcheck disable=SC1091,SC2034 # The core reads the MCP_ variables.

here=$(dirname "${BASH_SOURCE[0]}")
MCP_CONFIG_FILE="$here/assets/files_config.json"
MCP_TOOLS_LIST_FILE="$here/assets/files_tools.json"
MCP_LOG_FILE=${MCP_LOG_FILE:-${XDG_STATE_HOME:-$HOME/.local/state}/bash-mcp-scripts/files.log}
source "$here/../../sdk/mcpserver_core.sh"

# Ends the tool, not the server, with an error for the model to read.
fail() {
  printf '%s\n' "$1"
  exit 1
}

# Sets `path` to the one in the arguments and moves to the folder. It refuses every way out: a path from /, a step
# up, and a symbolic link at any depth.
enter() {
  local root=${FILES_ROOT:-$here/../data} rest
  CDPATH='' cd -- "$root" 2>/dev/null || fail "The folder $root cannot be opened. Check FILES_ROOT."
  path=$(jq -r '.path // "."' <<<"$1")
  case $path in /*) fail "$path is outside the folder. Give a relative path." ;; esac
  case /$path/ in */../*) fail "$path may lead outside the folder. Give a path without \"..\"." ;; esac
  # With ./ in front, no name reads as an option.
  path=./$path
  rest=$path
  while [ "$rest" != . ]; do
    [ ! -L "$rest" ] || fail "$rest is a symbolic link, which may lead outside the folder."
    rest=${rest%/*}
  done
}

tool_list_files() {
  local path
  enter "$1"
  [ -d "$path" ] || fail "$path is not a folder."
  ls -Ap "$path" 2>&1
}

tool_read_file() {
  local path
  enter "$1"
  [ -f "$path" ] || fail "$path is not a file. Call list_files for the names."
  # The core drops one final newline: this one, and not the file's.
  cat "$path" 2>&1 && echo
}

tool_write_file() {
  local path
  enter "$1"
  jq -e '.content | type == "string"' <<<"$1" >/dev/null || fail "content must be a string."
  { mkdir -p "${path%/*}" && jq -j '.content' <<<"$1" >"$path"; } 2>&1 && echo "Wrote $path"
}

tool_json_to_csv() {
  local path csv
  enter "$1"
  [ -f "$path" ] || fail "$path is not a file. Call list_files for the names."
  csv=$(jq -rs '
    if length == 1 and (.[0] | type == "array" and all(type == "object")) then .[0]
    else "it must hold one array of objects." | halt_error end
    | (add // {} | keys_unsorted) as $columns
    | $columns, (.[] | [.[$columns[]] | if type == "object" or type == "array" then tojson else . end])
    | @csv' "$path" 2>&1) || fail "$path cannot be converted: $csv"
  printf '%s\n' "$csv"
}

run_mcp_server "$@"
