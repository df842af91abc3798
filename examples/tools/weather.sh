#!/bin/bash
# Wraps an HTTP API with curl. WEATHER_API_URL is its address and WEATHER_API_KEY its key.
# It asks for URL/current.json?key=KEY&q=PLACE, the form that weatherapi.com takes.
# shellcheck disable=SC1091,SC2034 # The core reads the MCP_ variables.

here=$(dirname "${BASH_SOURCE[0]}")
MCP_CONFIG_FILE="$here/assets/weather_config.json"
MCP_TOOLS_LIST_FILE="$here/assets/weather_tools.json"
MCP_LOG_FILE=${MCP_LOG_FILE:-${XDG_STATE_HOME:-$HOME/.local/state}/bash-mcp-scripts/weather.log}
source "$here/../../sdk/mcpserver_core.sh"

# Ends the tool, not the server, with an error for the model to read.
fail() {
  printf '%s\n' "$1"
  exit 1
}

tool_get_weather() {
  local location response status body
  [ -n "${WEATHER_API_URL-}" ] || fail "Set WEATHER_API_URL in the server's environment."
  [ -n "${WEATHER_API_KEY-}" ] || fail "Set WEATHER_API_KEY in the server's environment."
  location=$(jq -r '.location' <<<"$1")

  # The key goes through stdin: other users can read a program's arguments with ps.
  response=$(printf '%s' "$WEATHER_API_KEY" |
    curl --silent --show-error --max-time 10 --get --data-urlencode key@- --data-urlencode "q=$location" \
      --write-out '\n%{http_code}' --url "${WEATHER_API_URL%/}/current.json" 2>&1) ||
    fail "The weather service could not be reached: ${response%%$'\n'*}"
  status=${response##*$'\n'}
  body=${response%$'\n'*}
  log INFO "HTTP $status for $location"
  [ "$status" = 200 ] ||
    fail "The weather service answered HTTP $status. $(jq -r '.error.message // empty' <<<"$body" 2>/dev/null)"

  # A model needs four of the fields, and pays for all that it is sent.
  jq -nce 'input | select(.current.temp_c)
    | {place: .location.name, celsius: .current.temp_c, windKph: .current.wind_kph, sky: .current.condition.text}' \
    <<<"$body" 2>/dev/null || fail "The answer holds no weather. Check WEATHER_API_URL."
}

run_mcp_server "$@"
