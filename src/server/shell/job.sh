#!/bin/sh
# Runs the job $3 in the shell $2, then prints its status behind the mark $1 and waits to be ended. A terminal whose
# last process exits can lose output that has not been read yet.
trap : INT QUIT
exec 3>&2 2>/dev/null
# As a script file, its path would start each of the shell's error messages.
# shellcheck disable=SC2016
(exec "$2" --norc --noprofile -c 'eval "set --; $(<"$1")"' "$2" "$3" 2>&3 3>&-)
printf '\033]%s;%d\007' "$1" "$?"
while :; do sleep 60; done
