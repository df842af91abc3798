# shellcheck shell=bash
# Goes to the directory $1 and leaves `cd -` as it was. A read-only PWD or OLDPWD fails a `cd` that has worked.
__bash_mcp_enter() {
  [[ ${PWD-} == "$1" && $1 -ef . ]] && builtin return
  builtin set -- "$1" "${OLDPWD-}"
  builtin cd -- "$1" 2>/dev/null || [[ $1 -ef . ]] || builtin cd -- "$1" || builtin return
  builtin printf -v OLDPWD %s "$2" 2>/dev/null || builtin true
}
