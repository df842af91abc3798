# shellcheck shell=bash
# Runs the program from $4 on, which starts bubblewrap. That reads its options from the file $1 on descriptor 9, and more
# from descriptor 8: those that lay the file $3 over each socket that is listed in "$1.sockets".

# Descriptors above $2 are closed first: the terminal of a job is inherited by every process that the server starts, and
# would let a sandboxed command type into that job.
for path in /proc/self/fd/*; do
  fd=${path##*/}
  if ((fd > $2)); then eval "exec $fd>&-"; fi
done
# Ctrl-C in a job's terminal must not end nsenter and bubblewrap. The signals are restored inside.
if [ -t 0 ]; then trap '' INT QUIT; fi
# What this shell says about a program that was killed is not the command's output.
exec 6>&2 2>/dev/null

# Bubblewrap fails if a socket is removed before it is covered, or a file is replaced as it is mounted. It is then started
# again. It writes the id of its mounts' namespace to descriptor 5.
for _ in {1..20}; do
  options=(--block-fd 7 --info-fd 5)
  while IFS= read -r -d '' socket; do
    if [ -S "$socket" ]; then options+=(--ro-bind "$3" "$socket"); fi
  done <"$1.sockets" || exit
  printf '%s\0' "${options[@]}" 2>&6 >"$1.covers" || exit
  exec 7<<<'' || exit
  "${@:4}" 2>&6 6>&- 5>"$1.info" 8<"$1.covers" 9<"$1"
  status=$?
  # Bubblewrap reads this empty line when its mounts are made. From then on the command may have run.
  read -r -u 7 || break
done
exit "$status"
