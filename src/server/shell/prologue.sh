# shellcheck shell=bash
exec 213>&3 3>&-
# Goes to the directory $1 and leaves `cd -` as it was.
__bash_mcp_enter() {
  [[ ${PWD-} == "$1" && $1 -ef . ]] && builtin return
  builtin set -- "$1" "${OLDPWD-}"
  builtin cd -- "$1" || builtin return
  OLDPWD=$2
}
# Reports the status $1 and, given $2, the fields of state.ts. Each ends with a NUL.
__bash_mcp_done() {
  builtin set +euxvET +o pipefail
  {
    builtin printf '%s\0' "$1"
    [[ ${2-} ]] || builtin return 0
    builtin pwd
    builtin printf '\0'
    builtin shopt -p
    builtin printf '\0'
    if ((BASH_VERSINFO[0] > 3)); then
      builtin declare -p
    else
      builtin eval "$(builtin compgen -v -P 'builtin declare -p ')"
    fi
    builtin printf '\0'
    builtin declare -f
    builtin printf '\0'
    builtin alias -p
    builtin printf '\0'
    builtin umask -p
    builtin printf '\0'
    builtin jobs -p
    builtin printf '\0'
  } >&213
}
readonly -f __bash_mcp_enter __bash_mcp_done
printf '\0' >&213
