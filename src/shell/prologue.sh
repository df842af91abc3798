# shellcheck shell=bash
# What a session's shell reads first: the functions with which it reports to the server after each command.
# Reports go to descriptor 31, which is above those that scripts name and below any usual `ulimit -n`. Each field of a
# report ends with a NUL.
exec 31>&3 3>&- 2>/dev/null

# Reports the exit status $1, after a "!" if the command's directory could not be entered.
__bmcp_done() {
  builtin printf '%s\0' "${__bmcp_refused-}$1" >&31
}

# Sets __bmcp_size to a cheap measure of the variable $1: its length in bytes and its number of elements.
__bmcp_size_of() {
  builtin local LC_ALL=C
  builtin eval "__bmcp_size=(\"\${#$1[0]} \${#$1[@]}\")"
}

# Notes the sizes of the large variables that it is given, for __bmcp_save. Our own variables are arrays, which
# `set -a` cannot export.
__bmcp_measure() {
  while (($#)); do
    __bmcp_size_of "$1"
    __bmcp_large+=("$1" "${__bmcp_size[0]}")
    builtin shift
  done
}

# Prints all variables. A large one whose size is as it was is hidden by a local one, whose value says so to state.ts.
__bmcp_variables() {
  while (($#)); do
    __bmcp_size_of "$1"
    [[ ${__bmcp_size[0]} != "$2" ]] || builtin local "$1=__bmcp_unchanged"
    builtin shift 2
  done
  if ((BASH_VERSINFO[0] > 3)); then
    builtin declare -p
  else
    builtin eval "$(builtin compgen -v -P 'builtin declare -p ')"
  fi
}

# Undoes settings that would break the next command. Then reports the exit status $1 and the fields of state.ts.
__bmcp_save() {
  # This succeeds only if the command has defined a function named `builtin`.
  builtin false && unset -f builtin
  builtin set +euxvET +o pipefail
  # Under `set -T` this function has inherited the DEBUG trap, which would print into the report.
  builtin trap - DEBUG
  builtin enable alias cd declare eval jobs local printf pwd read return set shift shopt trap true umask
  # Neither a restricted shell nor a read-only LINENO can be undone, so the session needs a new shell.
  [[ $- != *r* ]] && ((LINENO = 1)) || builtin exit "$1"
  builtin unalias '{'
  {
    __bmcp_done "$1"
    builtin pwd
    builtin printf '\0'
    builtin shopt -p
    builtin printf '\0'
    __bmcp_variables "${__bmcp_large[@]}"
    __bmcp_large=()
    builtin printf '\0'
    builtin declare -f
    builtin printf '\0'
    builtin alias -p
    builtin printf '\0'
    builtin umask -p
    builtin printf '\0'
    builtin jobs -p
    # The server's next line is a syntax error, which `read` discards. A shell that no longer runs commands (`set -n`)
    # parses that line instead and ends, so the server does not wait for it in vain.
    builtin printf '\0' && [[ $- != *i* ]] && builtin read -r _
  } >&31
}

readonly -f __bmcp_enter __bmcp_done __bmcp_size_of __bmcp_measure __bmcp_variables __bmcp_save
# One empty field tells the server that this is bash.
printf '\0' >&31
