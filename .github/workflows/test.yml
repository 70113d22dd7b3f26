# Written by `nodewheel ci github`. Do not edit: change nodewheel.toml and run it again.
name: test
"on":
  push:
    branches:
      - main
  pull_request: {}
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24.18.1
          package-manager-cache: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.13"
          check-latest: true
      - uses: actions/cache@668228422ae6a00e4ad889ee87cd7109ec5666a7 # v5.0.4
        with:
          path: |-
            ~/.cache/nodewheel
            ~/.cache/go-build
            ~/Library/Caches/nodewheel
            ~/Library/Caches/go-build
            ~/go/pkg/mod
            ~/.npm
          key: nodewheel-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('.github/workflows/*.yml', 'go.sum', './testdata/agent/package-lock.json') }}
          restore-keys: nodewheel-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-
      - run: .ci/run
