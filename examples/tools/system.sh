#!/bin/bash
# Turns the columns of df and ps into JSON, using options that Linux and macOS share.
# shellcheck disable=SC1091,SC2034 # The core reads the MCP_ variables.

here=$(dirname "${BASH_SOURCE[0]}")
MCP_CONFIG_FILE="$here/assets/system_config.json"
MCP_TOOLS_LIST_FILE="$here/assets/system_tools.json"
MCP_LOG_FILE=${MCP_LOG_FILE:-${XDG_STATE_HOME:-$HOME/.local/state}/bash-mcp-scripts/system.log}
source "$here/../../sdk/mcpserver_core.sh"

# Ends the tool, not the server, with an error for the model to read.
fail() {
  printf '%s\n' "$1"
  exit 1
}

tool_disk_usage() {
  local path report
  path=$(jq -r '.path // "/"' <<<"$1")
  report=$(LC_ALL=C df -Pk -- "$path" 2>&1) || fail "$report"
  jq -Rc 'capture(" (?<size>[0-9]+) +(?<used>[0-9]+) +(?<free>[0-9]+) +[0-9-]+%? +(?<mount>/.*)")
    | {mount, sizeKiB: (.size | tonumber), usedKiB: (.used | tonumber), freeKiB: (.free | tonumber)}' <<<"$report"
}

tool_list_processes() {
  local by limit report
  by=$(jq -er '.by // "cpu" | select(IN("cpu", "memory"))' <<<"$1") || fail "by must be cpu or memory."
  limit=$(jq -e '.limit // 10 | numbers | select(. >= 1 and . == floor)' <<<"$1") ||
    fail "limit must be a whole number, 1 or more."
  # comm leaves out a program's arguments, which may hold secrets.
  report=$(LC_ALL=C ps -A -o pid= -o pcpu= -o rss= -o comm= 2>&1) || fail "$report"
  jq -Rnc --arg by "$by" --argjson limit "$limit" '
    [ inputs | capture("(?<pid>[0-9]+) +(?<cpu>[0-9.]+) +(?<rss>[0-9]+) +(?<name>.*)")
      | {pid: (.pid | tonumber), name, cpuPercent: (.cpu | tonumber), memoryKiB: (.rss | tonumber)} ]
    | sort_by(if $by == "cpu" then -.cpuPercent else -.memoryKiB end) | .[:$limit]' <<<"$report"
}

run_mcp_server "$@"
