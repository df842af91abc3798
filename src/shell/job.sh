#!/bin/sh
# Runs the script file $3 in the shell $2. Then prints the marker $1 with the exit status, as a control sequence that a
# terminal ignores, and waits to be ended: a terminal whose last process exits can lose output that is still unread.
trap : INT QUIT
exec 3>&2 2>/dev/null
# The file is read with eval. If it were run as a script, its path would start each of the shell's error messages.
# shellcheck disable=SC2016
(exec "$2" --norc --noprofile -c 'eval "set --; $(<"$1")"' "$2" "$3" 2>&3 3>&-)
printf '\033]%s;%d\007' "$1" "$?"
while :; do command -p sleep 60; done
