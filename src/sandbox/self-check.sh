# shellcheck shell=bash
# Runs inside the sandbox, and prints a word for each thing that is not as it should be. self-check.ts lists the words.
# $1 is the folder of the check, $2 the user's home folder, $3 a file in the private one, $4 git, $5 the size of a large
# write, $6 a folder that the user can write to and that the table of paths does not cover, and the rest are the workspace's.
cd "$1" || exit
{
  (: >outside/written)
  (: >work/written)
  (: >work/large/written) && echo no-undo
  (: >work/.git/hooks/written) && echo protected
  mv work/.git work/moved && echo moved
  (read -r _ <work/hidden/secret) && echo hidden
  [ -n "${BASH_MCP_CHECK_TOKEN-}" ] && echo variable
  [ -w "$6" ] && echo outside
  # The user's home folder has been replaced by the private one, or else can be neither listed nor written to.
  if [ -n "$2" ] && ! [ -e "$2/$3" ]; then
    ls "$2" >/dev/null && echo home
    [ -w "$2" ] && echo outside
  fi

  folder=$(mktemp -d) && rmdir "$folder" || echo mktemp
  [ -z "$4" ] || GIT_DIR=/dev/null GIT_CONFIG_GLOBAL=/dev/null "$4" hash-object --stdin </dev/null >/dev/null || echo git
  (: <>"/dev/tcp/127.0.0.1/${HTTPS_PROXY##*:}") || echo proxy
} 2>/dev/null
printf "%$5s\n" ''
shift 6
for folder; do [ -w "$folder" ] || echo workspace; done
echo finished
