#!/bin/sh
# A scripted stand-in for an agent. Each call adds, replaces and deletes many files, then adds a line to its action's
# own file, and always claims success. Under the name claude it prints that program's last event, with a cost of $1.
cat > /dev/null
step=$PLANWATCHD_STEP
echo "Run $step $PLANWATCHD_ATTEMPT" >> "$WITNESS"
mkdir -p "work/added-$step"
for file in "work/replaced-$step"/*; do
	echo "$step" > "$file"
	echo "$step" > "work/added-$step/${file##*/}"
done
rm -rf "work/deleted-$step"
: > "work/receipt-$step"
sleep 0.01 # so that many kills land in an attempt
echo "$step" >> "work/$step"
echo "Damaged $step" >> "$WITNESS"
case $0 in
*/claude) echo '{"type":"result","subtype":"success","is_error":false,"result":"RESULT: done","total_cost_usd":1}' ;;
*) echo 'RESULT: done' ;;
esac
