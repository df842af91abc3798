# shellcheck shell=bash
# Changes to the directory $1 without changing where `cd -` leads.
# With "/." as $2, OLDPWD gets that suffix until the next call. Any `cd` removes it, which is how the server learns of a
# `cd` to the directory that the shell is already in.
# If it fails, __bmcp_refused is "!", which prologue.sh reports.
__bmcp_enter() {
  __bmcp_refused=()
  builtin set -- "$1" "${OLDPWD-}" "${2-}"
  builtin set -- "$1" "${2%/.}${2:+$3}"
  # A folder that has been moved out of the sandbox's /tmp and mounted there again has no `..` for the shell that was in it.
  if ! [[ ${PWD-} == "$1" && $1 -ef . && -e .. ]]; then
    # If PWD or OLDPWD is read-only, `cd` reports a failure although it has worked.
    builtin cd -- "$1" 2>/dev/null || [[ $1 -ef . ]] || builtin cd -- "$1" || {
      # shellcheck disable=SC2034
      __bmcp_refused=('!')
      builtin return 1
    }
  fi
  [[ ${OLDPWD-} == "$2" ]] || builtin printf -v OLDPWD %s "$2" 2>/dev/null || builtin true
}
