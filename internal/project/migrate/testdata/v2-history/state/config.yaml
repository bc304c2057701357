quiet: 50ms
settle: 200ms
notify: false
agents:
  mine:
    command: [sh, -c, 'cat > /dev/null; echo $PLANWATCHD_STEP >> made; echo RESULT: done']
