version: "2"
run:
  tests: true
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, gocyclo, intrange, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    gocyclo:
      min-complexity: 20
    depguard:
      rules:
        judging-knows-no-google:
          files: ["**/auditor/*.go", "**/statefile/*.go", "**/internal/contract/*.go", "**/internal/fields/*.go", "**/internal/tf/**/*.go", "**/internal/tf/*.go", "**/internal/tf/value/*.go", "!$test"]
          deny:
            - {pkg: github.com/driftaudit/driftaudit/gcp, desc: the command joins auditor and gcp}
            - {pkg: github.com/driftaudit/driftaudit/internal/googleauth, desc: only gcp and the backends call Google}
            - {pkg: google.golang.org/api, desc: only gcp and the backends call Google}
            - {pkg: cloud.google.com/go, desc: only gcp and the backends call Google}
        reading-knows-no-verdicts:
          files: ["**/statefile/*.go", "**/internal/tf/**/*.go", "**/internal/tf/*.go", "**/internal/tf/value/*.go", "!$test"]
          deny:
            - {pkg: github.com/driftaudit/driftaudit/auditor, desc: auditor imports statefile}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
