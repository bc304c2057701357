echo "$PLANWATCHD_STEP" >> ../ran
prompt=$(cat)
case $PLANWATCHD_STEP in
1.2) echo smooth > sanded ;;
1.3) test -e ../colour || { echo 'RESULT: blocked: which colour?'; exit; }
     printf %s "$prompt" > ../prompt
     cp ../colour painted ;;
esac
echo 'RESULT: done'
