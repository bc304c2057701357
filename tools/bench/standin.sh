#!/bin/sh
# A scripted stand-in for claude, for planwatchd and its peers alike. It runs $CONTEST/work/N for step N, commits
# that as ralphy asks it to, and always claims success.
[ "$1" != --version ] || exec echo '2.1.0 (Claude Code)'
prompt="$(cat) $*"
case $prompt in
*'Your Task: '*) prompt=${prompt#*Your Task: } ;; # ralph-tui lists all steps first
esac
step=${PLANWATCHD_STEP#1.}
if [ -z "$step" ] && [ "${prompt#*Do part }" != "$prompt" ]; then
	step=${prompt#*Do part }
	step=${step%%[!0-9]*}
fi
echo "$step" >> "$CONTEST/sessions"
[ -z "$step" ] || . "$CONTEST/work/$step"
case $COMMITS in
yes) { git add -A && git commit -qm "Part $step"; } > /dev/null 2>&1 ;;
esac
answer='<promise>COMPLETE</promise>\nRESULT: done'
printf '%s\n' '{"type":"system","subtype":"init","session_id":"s"}' \
	'{"type":"assistant","message":{"role":"assistant","content":[{"type":"text","text":"'"$answer"'"}]}}' \
	'{"type":"result","subtype":"success","is_error":false,"result":"'"$answer"'","total_cost_usd":0,"usage":{"input_tokens":1,"output_tokens":1}}'
