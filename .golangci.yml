version: "2"

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - gocyclo
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - sloglint
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    gocyclo:
      min-complexity: 25
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down: cmd > stage > planner > discovery > discovery's subpackages.
      rules:
        stage:
          files: ["${config-path}/stage/**", "!$test"]
          deny:
            - pkg: github.com/mapstage/mapstage/cmd
              desc: imports point down
        stage-client:
          files: ["${config-path}/stage/*.go", "!$test"]
          deny:
            - pkg: github.com/nats-io/nats-server
              desc: a downstream stage imports this package, and must not link the server
            - pkg: github.com/mapstage/mapstage/stage/embedded
              desc: a downstream stage imports this package, and must not link the server
            - pkg: github.com/mapstage/mapstage/stage/worker
              desc: a downstream stage imports this package, and needs no worker
            - pkg: github.com/mapstage/mapstage/stage/metrics
              desc: a downstream stage imports this package, and must not link Prometheus
            - pkg: github.com/prometheus
              desc: a downstream stage imports this package, and must not link Prometheus
        libraries:
          files: ["${config-path}/planner/**", "${config-path}/discovery/**"]
          deny:
            - pkg: github.com/mapstage/mapstage/cmd
              desc: imports point down
            - pkg: github.com/mapstage/mapstage/stage
              desc: imports point down
            - pkg: github.com/nats-io
              desc: planner and discovery know nothing of NATS
            - pkg: github.com/prometheus
              desc: planner and discovery know nothing of Prometheus
        discovery:
          files: ["${config-path}/discovery/**"]
          deny:
            - pkg: github.com/mapstage/mapstage/planner
              desc: imports point down
        discovery-parts:
          files: ["${config-path}/discovery/*/**"]
          deny:
            - pkg: github.com/mapstage/mapstage/discovery$
              desc: each part does one thing and knows nothing of a run

  exclusions:
    presets:
      - std-error-handling
    rules:
      # A test's server has nobody to tell that its client went away.
      - path: _test\.go
        linters: [errcheck]
        source: '(io\.WriteString\(w,|w\.Write\()'
      # Version 2.15 does not report this in tests. The rule makes 2.12 agree.
      - path: _test\.go
        linters: [modernize]
        text: "^stringsbuilder:"

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/mapstage/mapstage]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

run:
  allow-serial-runners: true
