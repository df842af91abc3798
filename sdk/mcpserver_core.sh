#!/bin/bash
# Turns a bash script into an MCP server on stdio. Needs bash 3.2 and jq 1.6, or newer ones.
# Part of Bash MCP, under the MIT licence. The manual is its docs/scripts.md.
#
# Source this file, define functions tool_NAME, and end with: run_mcp_server "$@"
#
# sed, cat, date and mkdir are the system's own (command -p), whatever PATH holds.
# Private names start with _mcp_, locals too: a tool sees its callers' locals in place of the script's globals.

case ${BASH_SOURCE[0]} in
*/*) SCRIPT_DIR=$(CDPATH='' cd -- "${BASH_SOURCE[0]%/*}/" >/dev/null && pwd) ;;
*) SCRIPT_DIR=$PWD ;;
esac
: "${MCP_CONFIG_FILE:=$SCRIPT_DIR/assets/mcpserverconfig.json}"
: "${MCP_TOOLS_LIST_FILE:=$SCRIPT_DIR/assets/tools_list.json}"
: "${MCP_LOG_FILE:=$SCRIPT_DIR/mcpserver.log}"

# Decides what one line of input means. It prints nothing, a finished reply, or three lines: tool, id, arguments.
# shellcheck disable=SC2016 # The dollars are jq's.
_mcp_route_program='
def refuse($code; $message): error({$code, $message});
def without_bom: ltrimstr("\ufeff");
# In jq 1.6, a try outside brackets also catches what fails after it, and join takes quadratic time.
def parse: [try {json: fromjson} catch {problem: split(" (while parsing")[0]}][0];
def glue($between): [.[] | $between, .][1:] | add // "";
def swap($old; $new): split($old) | glue($new);
def quoted: "\"(?>[^\"\\\\]+|\\\\.)*+\"";

def without_comments:
  gsub("(?<text>\(quoted))|//[^\n]*|(?<block>/\\*[\\s\\S]*?\\*/)"; .text // (.block // "" | gsub("[^\n]"; "")))
  | gsub("(?<text>\(quoted))|,(?=\\s*[\\]}])"; .text // "");

def load($path; $text):
  def broken($why): refuse(-32603; "\($path) \($why)");
  if $text == "" then broken("is missing, empty or unreadable.")
  elif $text | test("[\\x00\ufffd]") then broken("is not UTF-8 text. Save it as UTF-8.")
  else $text | without_bom | (parse | select(has("json"))) // (without_comments | parse)
    | if .problem then broken("is not valid JSON: \(.problem)")
      else (.json | objects) // broken("must hold a JSON object.") end
  end;

def tools:
  load($tools_path; $tools_text)
  | if (.tools | type) == "array" and all(.tools[]; type == "object" and (.name | type) == "string") then .
    else refuse(-32603; "\($tools_path) must hold {\"tools\": [...]}, with a \"name\" for each tool.") end;

def initialize($asked):
  ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"] as $known
  | load($config_path; $config_text)
  | .protocolVersion //= first(($known[] | select(. == $asked)), $known[-1]);

# jq refuses half a surrogate pair, and jq 1.6 rounds long numbers. So the first becomes U+FFFD, and the second
# travels as a marked string until exact_json. With escaped quotes respelt, each quote left starts or ends a string.
def half_pair: "\\\\u[dD][89abAB]..(?!\\\\u[dD][c-fC-F])";
def long_number: "(?<number>-?[0-9][0-9.]{15,}+([eE][-+]?[0-9]+)?)";
def guarded:
  if test(half_pair) or test("[:,\\[]\\s*" + long_number) then
    swap("\\\\"; "\\u005c") | swap("\\\""; "\\u0022") | split("\"")
    | [ range(length) as $at | .[$at]
        | if $at % 2 == 1 then gsub(half_pair; "\ufffd")
          else split(",") | map(gsub(long_number; "\"\($mark)\(.number)\($mark)\"")) | glue(",") end ]
    | glue("\"")
  else . end;
def exact_json: tojson | swap("\"" + $mark; "") | swap($mark + "\""; "");

def reply($id): {jsonrpc: "2.0", $id} + . | exact_json;

def call($id; $name; $arguments):
  [tools.tools[] | select(.name == $name)][0] as $tool
  | if $tool == null then refuse(-32602; "Tool not found: \($name). It is not listed in \($tools_path).")
    elif any($functions | split("\n")[]; split(" ")[2] == "tool_" + $name) | not then
      refuse(-32602; "Tool not found: \($name). Define the function tool_\($name) above run_mcp_server.")
    elif ($arguments | type) != "object" then refuse(-32602; "The arguments of \($name) must be a JSON object.")
    else [$tool.inputSchema | objects | .required | arrays | .[] | strings] - ($arguments | keys)
      | if . == [] then $name, ($id, $arguments | exact_json)
        else {result: {content: [{type: "text", text: "Missing required argument: \(join(", "))"}], isError: true}}
          | reply($id)
        end
    end;

def answer:
  .id as $id | ((.params | objects) // {}) as $params
  | if .jsonrpc != "2.0" or (.method | type) != "string" then
      refuse(-32600; "Invalid request: it needs \"jsonrpc\": \"2.0\" and a \"method\".")
    elif .method == "tools/call" then call($id; $params.name; $params.arguments | if . == null then {} else . end)
    else
      if .method == "initialize" then initialize($params.protocolVersion)
      elif .method == "ping" then {}
      elif .method == "tools/list" then tools
      elif .method == "prompts/list" then {prompts: []}
      else refuse(-32601; "Method not found: \(.method)") end
      | {result: .} | reply($id)
    end;

def expects_reply: if has("method") then has("id") else (has("result") or has("error")) | not end;

$line | without_bom | select(test("\\S")) | guarded | parse
| if .problem then {error: {code: -32700, message: "Parse error: \(.problem)"}} | reply(null)
  elif (.json | type) != "object" then
    {error: {code: -32600, message: "Invalid request: send one JSON object a line."}} | reply(null)
  else .json | select(expects_reply) | .id as $id
    | try answer catch ({error: (objects // {code: -32603, message: .})} | reply($id))
  end
'

# Makes a result of what _mcp_collect printed: the output, the mark, a status of three digits and a newline.
# shellcheck disable=SC2016 # The dollars are jq's.
_mcp_result_program='
($output | split($mark) | select(length > 1)) as $parts
| ($parts[-1][:3] | tonumber) as $status
| $parts[:-1] | join($mark) | rtrimstr("\n")
| if . == "" and $status != 0 then "\($name) failed with status \($status) and printed nothing." else . end
| {content: [{type: "text", text: .}], isError: ($status != 0)}
'

# log LEVEL MESSAGE, or log MESSAGE.
log() { _mcp_log "$@"; }

# The core calls this one, since a script may have a `log` of its own that prints to stdout.
_mcp_log() {
  local _mcp_level=INFO _mcp_entry IFS=' '
  if [ $# -gt 1 ]; then
    _mcp_level=$1
    shift
  fi
  _mcp_entry="[$(command -p date '+%Y-%m-%d %H:%M:%S')] [$_mcp_level] ${*-}"
  if [ "${MCP_LOG_STDERR-}" = 1 ]; then printf '%s\n' "$_mcp_entry" >&2; fi
  # A log that cannot be written must not fail the tool that called it.
  {
    case $MCP_LOG_FILE in ?*/*) [ -d "${MCP_LOG_FILE%/*}" ] || command -p mkdir -p -- "${MCP_LOG_FILE%/*}" ;; esac
    printf '%s\n' "$_mcp_entry" >>"$MCP_LOG_FILE"
  } 2>/dev/null || :
}

# Text reaches jq through --rawfile: an argument is limited in size, and --raw-input breaks characters in long lines.
_mcp_route() {
  local _mcp_config=/dev/null _mcp_tools=/dev/null
  if [ -f "$MCP_CONFIG_FILE" ] && [ -r "$MCP_CONFIG_FILE" ]; then _mcp_config=$MCP_CONFIG_FILE; fi
  if [ -f "$MCP_TOOLS_LIST_FILE" ] && [ -r "$MCP_TOOLS_LIST_FILE" ]; then _mcp_tools=$MCP_TOOLS_LIST_FILE; fi
  printf '%s' "$1" | command jq -nr --rawfile line /dev/stdin \
    --arg config_path "$MCP_CONFIG_FILE" --rawfile config_text "$_mcp_config" \
    --arg tools_path "$MCP_TOOLS_LIST_FILE" --rawfile tools_text "$_mcp_tools" \
    --arg functions "$_mcp_functions" --arg mark "$_mcp_mark" "$_mcp_route_program"
}

# Runs a tool where it can neither end the server nor read its input, then prints the mark and the tool's status.
_mcp_run() (
  exec </dev/null 2>&97 97>&-
  ("tool_$1" "$2")
  # The second newline is for BusyBox's sed, which reads a line ahead.
  printf '%s%03d\n\n' "$_mcp_mark" $?
)

# Copies a tool's output up to the mark. The end of the pipe would not do: a child left behind & holds it open.
_mcp_collect() (
  exec 2>&97 97>&-
  LC_ALL=C command -p sed "/${_mcp_mark}[0-9][0-9][0-9]\$/q"
  # With no reader, such a child would die of its next write.
  exec >/dev/null
  command -p cat <&0 &
)

# Copies lines up to the server's last. Tools write their stderr through this, so that a child left behind cannot
# keep the client waiting on ours, and so that >/dev/stderr works where the client gave us a socket.
_mcp_relay() {
  local _mcp_text LC_ALL=C
  while IFS= read -r _mcp_text; do
    case $_mcp_text in *"$_mcp_mark.end")
      _mcp_text=${_mcp_text%"$_mcp_mark.end"}
      break
      ;;
    esac
    printf '%s\n' "$_mcp_text"
  done
  printf '%s' "$_mcp_text"
}

_mcp_call() {
  local _mcp_name _mcp_id _mcp_arguments _mcp_result
  _mcp_split "$1"
  _mcp_log INFO "Calling $_mcp_name"
  _mcp_result=$(_mcp_run "$_mcp_name" "$_mcp_arguments" | _mcp_collect |
    command jq -nc --rawfile output /dev/stdin --arg name "$_mcp_name" --arg mark "$_mcp_mark" "$_mcp_result_program")
  if [ -z "$_mcp_result" ]; then
    _mcp_result='{"content":[{"type":"text","text":"The tool was killed, or jq failed on its output."}],"isError":true}'
  fi
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$_mcp_id" "$_mcp_result"
}

# Sets the caller's name, id and arguments. It stands apart so that the tool does not inherit its locale.
_mcp_split() {
  local LC_ALL=C
  _mcp_name=${1%%$'\n'*}
  _mcp_arguments=${1:${#_mcp_name}+1}
  _mcp_id=${_mcp_arguments%%$'\n'*}
  _mcp_arguments=${_mcp_arguments:${#_mcp_id}+1}
}

# Sets the caller's line; fails at the end of input. In a UTF-8 locale, a stray byte can swallow the newline.
_mcp_read() {
  local LC_ALL=C TMOUT=0
  IFS= read -r _mcp_line || [ -n "$_mcp_line" ]
}

_mcp_require_jq() {
  local _mcp_problem
  if ! type -P jq >/dev/null; then
    _mcp_problem="jq is not on PATH"
  elif ! command jq -n --rawfile text /dev/null empty 2>/dev/null; then
    _mcp_problem="the jq on PATH is too old or does not run"
  else
    return 0
  fi
  printf '%s\n' "$0: $_mcp_problem. Install jq 1.6 or newer: 'brew install jq' or 'sudo apt install jq'." >&2
  exit 1
}

# Serves requests from stdin, one at a time, until it ends.
run_mcp_server() {
  # A failing tool must not end the server, and an exported message would be too long for any program's environment.
  set +o errexit +o allexport
  trap - ERR
  _mcp_require_jq

  local _mcp_line _mcp_routed _mcp_functions _mcp_mark="mcp-$$-$RANDOM-$RANDOM-$RANDOM-"
  _mcp_functions=$(declare -F)
  # A tool may log after a cd.
  case $MCP_LOG_FILE in /*) ;; *) MCP_LOG_FILE=$PWD/$MCP_LOG_FILE ;; esac
  exec 97> >(exec >&2 && _mcp_relay)

  _mcp_log INFO "Server started"
  while _mcp_read; do
    _mcp_routed=$(_mcp_route "$_mcp_line") ||
      _mcp_routed='{"jsonrpc":"2.0","id":null,"error":{"code":-32603,"message":"jq failed on a request: see stderr."}}'
    case $_mcp_routed in
    '') ;;
    '{'*) printf '%s\n' "$_mcp_routed" ;;
    *) _mcp_call "$_mcp_routed" ;;
    esac
  done
  _mcp_log INFO "Server stopped: its input ended"
  printf '%s\n' "$_mcp_mark.end" >&97
  exec 97>&-
}
