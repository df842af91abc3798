#!/bin/bash
# A made-up cinema: the smallest example, and the install check.
# shellcheck disable=SC1091,SC2034 # The core reads the MCP_ variables.

here=$(dirname "${BASH_SOURCE[0]}")
MCP_CONFIG_FILE="$here/assets/cinema_config.json"
MCP_TOOLS_LIST_FILE="$here/assets/cinema_tools.json"
MCP_LOG_FILE=${MCP_LOG_FILE:-${XDG_STATE_HOME:-$HOME/.local/state}/bash-mcp-scripts/cinema.log}
source "$here/../../sdk/mcpserver_core.sh"

# Ends the tool, not the server, with an error for the model to read.
fail() {
  printf '%s\n' "$1"
  exit 1
}

# Sets `movie` to the one that the arguments name.
find_movie() {
  movie=$(jq -ce --slurpfile movies "$here/assets/movies.json" '.movieId as $id | $movies[0][] | select(.id == $id)' <<<"$1") ||
    fail "No movie has that movieId. Call get_movies for the ids."
}

tool_get_movies() {
  jq -c . "$here/assets/movies.json"
}

tool_book_ticket() {
  local movie
  find_movie "$1"
  jq -e --argjson movie "$movie" '.showTime | IN($movie.showTimes[])' <<<"$1" >/dev/null ||
    fail "showTime must be one of: $(jq -r '.showTimes | join(", ")' <<<"$movie")."
  jq -e '.numTickets | IN(range(1; 11))' <<<"$1" >/dev/null || fail "numTickets must be a whole number from 1 to 10."
  jq -c --argjson movie "$movie" \
    '{title: $movie.title, showTime, numTickets, total: ((.numTickets * $movie.price * 100 | round) / 100)}' <<<"$1"
}

tool_validate_age() {
  local movie
  find_movie "$1"
  jq -e '.age | type == "number" and . >= 0' <<<"$1" >/dev/null || fail "age must be a number of years, 0 or more."
  jq -c --argjson movie "$movie" '{allowed: (.age >= $movie.minimumAge), minimumAge: $movie.minimumAge}' <<<"$1"
}

run_mcp_server "$@"
