# Written by `nodewheel ci github`. Do not edit: change nodewheel.toml and run it again.
name: acme-agent frames
"on":
  push:
    branches:
      - '**'
    paths:
      - .github/workflows/frames.yml
  schedule:
    - cron: 51 5 * * 1,4
  workflow_dispatch: {}
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  frames:
    if: github.event_name != 'push' || github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - id: cache
        uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/frames
          key: nodewheel-frames-4b86056d026e1ecb
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
      - if: steps.cache.outputs.cache-hit != 'true'
        uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
      - name: Install nodewheel
        if: steps.cache.outputs.cache-hit != 'true'
        run: |-
          go build -C . -o "$RUNNER_TEMP/nodewheel/bin/"
          echo "$RUNNER_TEMP/nodewheel/bin" >> "$GITHUB_PATH"
      - name: Compress Node
        if: steps.cache.outputs.cache-hit != 'true'
        run: nodewheel ci frames --fill "$RUNNER_TEMP/frames"
