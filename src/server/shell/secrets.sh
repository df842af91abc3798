# shellcheck shell=bash
# The last step, the last values, and a count of each kind of batch, since a loop must not write without end. It is an
# array, which `set -a` cannot export.
__bash_mcp_seen=("" "" 0 0)
# Prints the variables whose names may be a secret's. The others can be megabytes.
__bash_mcp_likely() {
  builtin local __bash_mcp_name
  while builtin read -r __bash_mcp_name; do
    case $__bash_mcp_name in
      *TOKEN* | *SECRET* | *PASS* | *_PWD | *KEY* | *AUTH* | *CREDENTIAL* | *_PAT | *oken* | *ecret* | *assw* | *[Kk]ey*)
        builtin declare -p "$__bash_mcp_name"
        ;;
    esac
  done <<<"$(builtin compgen -v)"
  builtin printf '\0'
}
# Runs before each step of a command. Appends variables to the file $1, with a NUL after each batch: the likely ones after
# a step that may have loaded some, and those named from $3 on when their values $2 have changed. The last argument is
# there to keep $_ as it was.
__bash_mcp_watch() {
  case ${__bash_mcp_seen[0]-} in
    'source '* | '. '* | 'eval '* | 'export '[\"\$\`]*)
      ((++__bash_mcp_seen[2] > 100)) || __bash_mcp_likely >>"$1"
      ;;
  esac
  if [[ $2 != "${__bash_mcp_seen[1]-}" ]] && ((++__bash_mcp_seen[3] <= 100)); then
    { builtin declare -p "${@:3:$#-3}"; builtin printf '\0'; } >>"$1"
  fi
  __bash_mcp_seen[0]=$BASH_COMMAND __bash_mcp_seen[1]=$2
}
