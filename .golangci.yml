version: "2"
run:
  build-tags: [mage]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, errorlint, lll, misspell, nilerr, revive, unconvert, unparam]
  settings:
    errcheck:
      # Clean-up whose failure changes nothing, and writes to the terminal.
      exclude-functions: [os.Remove, os.RemoveAll, fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      line-length: 160
      tab-width: 4
    misspell:
      ignore-rules: [rela] # an ELF relocation
    revive:
      rules:
        - name: package-comments
        - name: context-as-argument
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming
  exclusions:
    rules:
      - linters: [errcheck]
        source: "^\\s*defer .*Close\\(.*\\)"
      # A struct tag cannot be broken.
      - linters: [lll]
        source: "`toml:"
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
