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
    modernize:
      disable: [stringsbuilder] # our loops join a few lines
    usetesting:
      os-mkdir-temp: false # t.TempDir is too long for a socket's path
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [revive], text: empty-block} # a loop whose condition does the work
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/specfirst/specfirst]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
