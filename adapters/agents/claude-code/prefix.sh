# Claude Code hands this every shell line that it would run, as one argument. A command runs confined or as it is,
# by the verdict that sayso's hook has left for it. Hooks, MCP servers and the status line pass through.
# `sayso install` sets state, wrapper, node and least above. `least` is the ticket of a command that has no verdict.

line=$1 preamble= input= ticket=
home=$state/confine

fail() {
  echo "sayso: the command did not run: $1" >&2
  exit 126
}

# Sets `json` to its argument as a JSON string.
to_json() {
  json=${1//\\/\\\\}
  json=${json//\"/\\\"}
  json=${json//$'\n'/\\n}
  json=${json//$'\t'/\\t}
  json=\"${json//[$'\001'-$'\037']/ }\"
}

# A command's line is `PREAMBLE && eval COMMAND [< /dev/null] && pwd -P >| FILE`, with the command quoted as one word.
take_apart() {
  local LC_ALL=C
  [[ $line == *' && pwd -P >| '*-cwd || $line == *' && pwd -P >| '*"-cwd'" ]] || return
  body=${line% && pwd -P >| *}
  cwd_file=${line:${#body}+14}
  [[ $cwd_file == \'* ]] && cwd_file=${cwd_file:1:-1} && cwd_file=${cwd_file//\'\"\'\"\'/\'}
  [[ $body == *' < /dev/null' ]] && body=${body:0:-12} input=' < /dev/null'
  preamble=${body%% && eval *}
  word=${body:${#preamble}+9}
}

# Claims the verdict for exactly this command in this directory. Only one of two equal commands can remove its file.
take_verdict() {
  local LC_ALL=C file directory command fields quoted
  for file in "$home/calls/$session".*; do
    mapfile -d '' fields 2>/dev/null <"$file" && ((${#fields[@]} == 5)) || continue
    directory=${fields[0]} command=${fields[1]}
    quoted=\'${command//\'/\'\"\'\"\'}\'
    [[ $command != *[!A-Za-z0-9_@%+:,./=-]* && $body != *\' ]] && quoted=$command
    [[ $directory -ef . && ${body: -${#quoted}-9} == " && eval $quoted" ]] || continue
    /bin/rm -- "$file" 2>/dev/null || continue
    preamble=${body:0:-${#quoted}-9} word=$quoted
    wrapper=${fields[2]} node=${fields[3]} ticket=${fields[4]}
    return
  done
  return 1
}

has_ever_confined() {
  [[ -d $home/agents ]] || { [[ -f $home/probe.json ]] && [[ $(<"$home/probe.json") != *'"problem"'* ]]; }
}

# No hook is called for what the user types after `!`. Claude Code adds that to its history before it runs it.
was_typed() {
  local LC_ALL=C typed=$word entry
  [[ $CLAUDE_CODE_SESSION_ATTENDED == 1 ]] || return
  [[ $typed == \'* ]] && typed=${typed:1:-1} && typed=${typed//\'\"\'\"\'/\'}
  [[ $typed =~ ^\ *(.*[^ ]) ]] && to_json "${BASH_REMATCH[1]}" || return
  entry=$(PATH=/usr/bin:/bin && tail -n 200 "${0%/*/*}/history.jsonl" | grep -aF "\"$session\"" | tail -n 1)
  [[ $entry =~ ^\{\"display\":\"!\ *"${json:1:-1}"\ *\", ]]
} 2>/dev/null

# Sets `ticket` for a command that no verdict speaks of.
make_least_ticket() {
  local LC_ALL=C pid=${CLAUDE_PID:-$PPID} stat
  to_json "$CLAUDE_CODE_SESSION_ID" && ticket="${least%\}},\"session\":$json"
  to_json "${word:0:2000}" && ticket+=",\"command\":$json"
  read -r stat 2>/dev/null <"/proc/$pid/stat" && read -ra stat <<<"${stat##*) }" &&
    ticket+=",\"owner\":\"$pid ${stat[19]}\""
  ticket+=',"hasNoVerdict":true}'
}

# The preamble reads a snapshot of the user's shell, and may export variables. The keeper masks the secrets in both.
add_preamble() {
  local LC_ALL=C snapshots=${0%/*/*}/shell-snapshots
  ticket=${ticket%\}}
  if [[ $preamble =~ /shell-snapshots/(snapshot-[A-Za-z0-9_.-]+\.sh) ]]; then
    to_json "$snapshots/${BASH_REMATCH[1]}" && ticket+=",\"agentFiles\":[$json]"
  fi
  if [[ $preamble == *$'\n'* ]]; then
    to_json "$preamble" && ticket+=",\"preamble\":$json"
    preamble='eval "$SAYSO_PREAMBLE"'
  fi
  ticket+='}'
}

# Claude Code names the shell that it has chosen in SHELL. Bash would read .bashrc, since its input is a socket.
shell=("${SHELL:-/bin/bash}")
[[ ${SHELL##*/} == *zsh* ]] || shell+=(--norc)

if ! take_apart; then
  # A command in a form that is not known here must not pass for a hook.
  if [[ $CLAUDE_PROJECT_DIR && $line != *source*/shell-snapshots/snapshot-* ]]; then
    # A hook's line was meant for sh. An MCP server must take this process's place, which dash would not let it.
    [[ /proc/$PPID/exe -ef /bin/sh ]] && exec /bin/sh -c "$line"
    exec -a sh /bin/bash -c "$line"
  fi
  body= word=$line
fi

session=${CLAUDE_CODE_SESSION_ID//[!A-Za-z0-9_-]/_}
# The snapshot for a command that waited at the dialog is taken again, since the project may have changed meanwhile.
for step in "$state"/snapshots/open/*,"$session",*,waits,*; do
  [[ -e $step ]] || continue
  "$node" "${wrapper%/*}/sayso.cjs" hook claude-code --state-dir "$state" --report <<<"{\"sayso_step\":\"${step##*,}\"}"
done >/dev/null 2>&1
if ! take_verdict; then
  # Claude Code's own sandbox hides the verdicts, and sayso does not nest in it.
  [[ $SANDBOX_RUNTIME || $SAYSO_CONFINE == off ]] || ! has_ever_confined || was_typed || make_least_ticket
fi
[[ $ticket || -d $home/agents ]] || exec "${shell[@]}" -c "$line"

[[ $ticket ]] && add_preamble
if [[ $body ]]; then
  # The file may be out of a confined command's reach, or in scratch, where one could have left a link in its place.
  [[ -e $cwd_file || -L $cwd_file ]] && /bin/rm -f -- "$cwd_file"
  set -C
  { exec 7>"$cwd_file"; } 2>/dev/null || exec 7>/dev/null
  set +C
  line="$preamble && eval $word$input 7>&- && pwd -P >&7"
fi
[[ $ticket ]] || exec "${shell[@]}" -c "$line"

# Node is needed only to start the keeper.
[[ -f $wrapper && (-e $node || $home/keeper -ef $home/door) ]] ||
  fail "sayso or its Node has been moved or removed. Tell the user, and leave this to them. They can reinstall sayso from its tarball or clone, and then connect it (sayso install claude-code) or take it out (sayso uninstall)."
[[ -d $home/tickets ]] || /bin/mkdir -m 700 "$home/tickets"
file=$home/tickets/$$-$RANDOM$RANDOM
printf %s "$ticket" >"$file" || fail "its ticket could not be saved"
exec /bin/bash -p "$wrapper" "$node" "$file" "${shell[@]}" -c "$line"
