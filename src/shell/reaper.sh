#!/bin/sh
# Cleans up when the server ends. On descriptor 3 the server writes "+ID" when it has started a leader (see processes.ts), and
# "-ID" when all its processes have ended. At EOF, which `kill -9` causes too, this ends the remaining ones and removes
# the folder $1.
# $2 is "proc" where processes are listed in /proc.
lister=$2

# Prints the live processes of those leaders and their descendants.
members() {
  if [ "$lister" = proc ]; then
    cat /proc/[0-9]*/stat | sed 's/ (.*) / /'
  else
    ps -A -o pid= -o state= -o ppid= -o pgid= -o pgid=
  fi | awk -v leaders="$leaders" -v known=" $pids " '
    $2 !~ /^[ZX]/ { parent[$1] = $3; if (index(leaders, " " $5 " ") || index(known, " " $1 " ")) ours[$1] = 1 }
    END { for (pid in parent) for (p = pid; p in parent && p > 1; p = parent[p]) if (p in ours) { printf "%s ", pid; break } }'
}

# shellcheck disable=SC2086 # $pids is a list of numbers
reap() {
  leaders=" " pids=""
  while read -r line; do
    id=${line#?}
    case $line in
      +*) leaders="$leaders$id " ;;
      -*) case $leaders in *" $id "*) leaders="${leaders%% "$id" *} ${leaders#* "$id" }" ;; esac ;;
    esac
  done
  for signal in TERM 0 0 0 0 0 0 0 0 0 0 KILL KILL KILL; do
    pids=$(members)
    [ -n "$pids" ] || break
    kill -s "$signal" $pids
    if [ "$signal" = TERM ]; then sleep 0.01; else sleep 0.1; fi
  done
  rm -rf -- "$1"
}

# It runs as an orphan, because some clients kill the server together with all of its descendants.
trap '' HUP INT TERM
reap "$1" <&3 &
