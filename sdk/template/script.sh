#!/bin/bash
# shellcheck disable=SC1091,SC2034 # The core reads the MCP_ variables.
# __NAME__: tools for an agent, written in bash. Needs jq.
#
# Try it from this folder:
#   echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"greet","arguments":{"name":"world"}}}' | bash ./__NAME__.sh

here=$(dirname "${BASH_SOURCE[0]}")
MCP_CONFIG_FILE="$here/assets/__NAME___config.json"
MCP_TOOLS_LIST_FILE="$here/assets/__NAME___tools.json"
# The log is kept outside the project, where it would show as a change at every call.
MCP_LOG_FILE=${MCP_LOG_FILE:-${XDG_STATE_HOME:-$HOME/.local/state}/bash-mcp-scripts/__NAME__.log}
source "$here/mcpserver_core.sh"

# $1 holds the arguments as JSON. What the function prints is the result.
tool_greet() {
  local name
  name=$(jq -r '.name' <<<"$1")
  if [ -z "$name" ]; then
    # A status other than 0 makes the result an error. Say what to do instead.
    echo "The name is empty. Give the name of someone to greet."
    return 1
  fi
  log INFO "Greeting $name"
  printf 'Hello, %s!\n' "$name"
}

# To add a tool:
#   1. Write a function tool_YOUR_TOOL here, above the last line.
#   2. List YOUR_TOOL in assets/__NAME___tools.json. The agent chooses a tool by its description.
# Arguments come from a model: quote them, and never eval them.

run_mcp_server "$@"
