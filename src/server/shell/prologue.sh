# shellcheck shell=bash
# Above the descriptors that scripts name, and below any usual `ulimit -n`.
exec 31>&3 3>&-
# Reports the status $1. Each field of a report ends with a NUL.
__bash_mcp_done() {
  builtin printf '%s\0' "$1" >&31
}
# Mends what the next command needs, then reports the status $1 and the fields of state.ts. It also takes the next line
# of input, a syntax error, so that a shell which runs nothing any more (`set -n`) ends rather than falls silent.
__bash_mcp_save() {
  builtin false && unset -f builtin
  builtin set +euxvET +o pipefail
  # Under `set -T` it has come into this function, and would print into the report.
  builtin trap - DEBUG
  builtin enable alias cd declare eval jobs printf pwd read return set shopt trap true umask
  [[ $- != *r* ]] || builtin exit "$1"
  builtin unalias '{'
  {
    builtin printf '%s\0' "$1"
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
    builtin printf '\0' && [[ $- != *i* ]] && builtin read -r _
  } >&31
}
readonly -f __bash_mcp_enter __bash_mcp_done __bash_mcp_save
printf '\0' >&31
