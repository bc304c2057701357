quiet: 50ms
settle: 200ms
notify: false
agents:
  mine:
    command: [sh, ../agent.sh]
