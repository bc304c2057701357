quiet: 50ms
settle: 200ms
notify: false
