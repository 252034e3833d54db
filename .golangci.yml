version: "2"
run:
  timeout: 30m
  allow-serial-runners: true
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - forcetypeassert
    - gochecknoinits
    - gosec
    - misspell
    - nilerr
    - nilnil
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - wastedassign
  settings:
    gosec:
      # Reading the file, calling the URL and running the program that the user named is the job.
      excludes: [G204, G304, G702, G703, G704]
    nolintlint:
      allow-unused: true # Whether a deprecation is reported depends on the state of the lint cache.
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [require-error]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/joinery/joinery]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
