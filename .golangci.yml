version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - exhaustive
    - funlen
    - gochecknoinits
    - gocritic
    - lll
    - misspell
    - modernize
    - nakedret
    - nestif
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    funlen:
      lines: 70
      statements: 50
    lll:
      line-length: 120
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go # a table's row, or a transcript, reads best whole
        linters: [funlen, lll]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
