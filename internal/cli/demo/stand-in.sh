# The demo's stand-in for an agent. It is no model: it does the same at each step, whatever its prompt says.
cat > /dev/null
sleep 0.3 # a turn takes time
case $PLANWATCHD_STEP in
1.1.1)
	echo 'style: fancy' > greeter.conf
	echo 'h3ll0' > greeting.txt
	rm -f notes.txt
	echo 'Wrote greeter.conf and greeting.txt, and deleted notes.txt.'
	;;
1.1.2)
	echo "Files that I find here: $(ls | tr '\n' ' ')"
	echo hello >> greeting.txt
	echo 'Wrote greeting.txt.'
	;;
*)
	sleep 0.2
	echo 'Keep it friendly.' > translators.txt
	echo 'Wrote translators.txt.'
	;;
esac
echo 'RESULT: done'
