version: "2"
linters:
  default: standard # errcheck, govet, ineffassign, staticcheck and unused
  enable:
    - errorlint
    - lll
    - misspell
    - revive
    - unconvert
  settings:
    lll:
      line-length: 120
      tab-width: 4
formatters:
  enable:
    - gofmt
    - gci
  settings:
    gci:
      sections: [standard, default, prefix(github.com/mnistridge)]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
