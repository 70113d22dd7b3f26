# Written by `nodewheel ci github`. Do not edit: change nodewheel.toml and run it again.
name: acme-agent wheels
"on":
  push:
    tags:
      - python-v*
  pull_request:
    types:
      - labeled
      - synchronize
      - reopened
  workflow_dispatch:
    inputs:
      targets:
        description: 'all, or some of: node24-linux-x64,node24-linux-arm64,node24-macos-x64,node24-macos-arm64'
        type: string
        default: all
      publish:
        description: Publish (needs a release tag as the ref, and all targets)
        type: boolean
        default: false
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    if: github.event_name != 'pull_request' || github.event.label.name == 'build-exe' || (github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, 'build-exe'))
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      matrix: ${{ steps.collect.outputs.matrix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
          lfs: true
          fetch-depth: 0
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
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
      - name: Install nodewheel
        run: |-
          go build -C "$GITHUB_WORKSPACE" -o "$RUNNER_TEMP/bin/nodewheel"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24.18.1
          package-manager-cache: false
      - name: Build and check the wheels
        env:
          TARGETS: ${{ inputs.targets || 'all' }}
        run: go tool mage build -targets="$TARGETS"
      - name: Plan the smoke tests
        id: collect
        run: nodewheel ci collect
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: wheels
          path: |-
            ./dist-python/*.whl
            ./dist-python/SHA256SUMS
          if-no-files-found: error
          overwrite: true
          compression-level: 0
      - name: Build nodewheel for the smoke tests
        env:
          CGO_ENABLED: "0"
        run: |-
          GOOS=linux GOARCH=amd64 go build -C "$GITHUB_WORKSPACE" -ldflags=-s -o "$RUNNER_TEMP/tools/linux-x64"
          GOOS=linux GOARCH=arm64 go build -C "$GITHUB_WORKSPACE" -ldflags=-s -o "$RUNNER_TEMP/tools/linux-arm64"
          GOOS=darwin GOARCH=amd64 go build -C "$GITHUB_WORKSPACE" -ldflags=-s -o "$RUNNER_TEMP/tools/macos-x64"
          GOOS=darwin GOARCH=arm64 go build -C "$GITHUB_WORKSPACE" -ldflags=-s -o "$RUNNER_TEMP/tools/macos-arm64"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: nodewheel
          path: ${{ runner.temp }}/tools
          if-no-files-found: error
          overwrite: true
          retention-days: 1
  smoke:
    name: smoke ${{ matrix.name }}
    needs: [build]
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.build.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
      - if: matrix.container == ''
        uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: ${{ matrix.python }}
          check-latest: true
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: wheels
          path: ./dist-python
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: nodewheel
          path: .nodewheel
      - name: Install and run the wheels
        env:
          INTERPRETER: ${{ matrix.interpreter }}
          PLATFORM: ${{ matrix.platform }}
        run: |-
          chmod +x "$GITHUB_WORKSPACE/.nodewheel/$PLATFORM"
          "$GITHUB_WORKSPACE/.nodewheel/$PLATFORM" smoke --python="$INTERPRETER"
  publish:
    needs: [build, smoke]
    if: github.ref_type == 'tag' && (github.event_name == 'push' || (github.event_name == 'workflow_dispatch' && inputs.publish))
    runs-on: ubuntu-24.04
    environment: pypi
    concurrency: ${{ github.workflow }} ${{ github.ref }}
    permissions:
      contents: read
      id-token: write
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: wheels
          path: ./dist-python
      - name: Publish
        env:
          TWINE_PASSWORD: ${{ secrets.TWINE_PASSWORD }}
          TWINE_REPOSITORY_URL: ${{ vars.TWINE_REPOSITORY_URL }}
          TWINE_USERNAME: ${{ vars.TWINE_USERNAME }}
        run: go tool mage publish
