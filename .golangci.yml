version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - errorlint
    - misspell
    - revive
    - unconvert
formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [github.com/mnistridge]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
