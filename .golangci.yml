version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    misspell:
      ignore-rules: [spelt, learnt]
    usetesting:
      os-mkdir-temp: false # t.TempDir is too long for a socket's path
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/specfirst/specfirst]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
