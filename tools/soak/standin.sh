#!/bin/sh
# A scripted stand-in for an agent. Each call adds a line to its action's file, and always claims success.
# Under the name claude it prints that program's last event, with a cost of $1.
cat > /dev/null
step=$PLANWATCHD_STEP
echo "Run $step $PLANWATCHD_ATTEMPT" >> "$WITNESS"
mkdir -p "work/mess-$step"
for i in 1 2 3 4 5 6 7 8; do
	echo "$step" > "work/mess-$step/$i"
done
sleep 0.01 # so that many kills land in an attempt
echo "$step" >> "work/$step"
echo "Damaged $step" >> "$WITNESS"
case $0 in
*/claude) echo '{"type":"result","subtype":"success","is_error":false,"result":"RESULT: done","total_cost_usd":1}' ;;
*) echo 'RESULT: done' ;;
esac
