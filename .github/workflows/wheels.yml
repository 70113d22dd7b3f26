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
        description: 'all, or some of: linux-x64,linux-arm64,macos-x64,macos-arm64'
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
concurrency:
  group: wheels ${{ (github.ref_type == 'tag' && (github.event_name == 'push' || inputs.publish)) && 'release' || (github.event.label.name == 'build-exe' || (github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, 'build-exe'))) && github.ref || github.run_id }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}
jobs:
  frames:
    if: github.event_name != 'pull_request' || github.event.label.name == 'build-exe' || (github.event.action != 'labeled' && contains(github.event.pull_request.labels.*.name, 'build-exe'))
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - id: cache
        if: github.ref_type == 'tag'
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/frames
          key: nodewheel-frames-4b86056d026e1ecb
      - if: steps.cache.outputs.cache-hit == 'true'
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: acme-agent-frames
          path: ${{ runner.temp }}/frames
          if-no-files-found: error
          overwrite: true
          retention-days: 1
          compression-level: 0
  build:
    needs: [frames]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    outputs:
      semver: ${{ steps.build.outputs.semver }}
      tag: ${{ steps.build.outputs.tag }}
      version: ${{ steps.build.outputs.version }}
    env:
      BUILD_TARGETS: ${{ inputs.targets || 'all' }}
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
      - name: Install nodewheel
        run: |-
          go build -C . -o "$RUNNER_TEMP/nodewheel/bin/"
          echo "$RUNNER_TEMP/nodewheel/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: acme-agent-frames
          path: ${{ runner.temp }}/frames
          merge-multiple: true
      - name: Check and use the compressed Node
        run: nodewheel ci frames "$RUNNER_TEMP/frames"
      - uses: actions/setup-node@48b55a011bda9f5d6aeb4c2d9c7362e8dae4041e # v6.4.0
        with:
          node-version: 24.18.1
          package-manager-cache: false
      - run: nodewheel ci npm
      - name: Build and check the wheels
        id: build
        run: go tool mage build -fresh -targets="$BUILD_TARGETS"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: acme-agent-wheels
          path: |-
            ./dist-python/*.whl
            ./dist-python/SHA256SUMS
            ./dist-python/release.json
          if-no-files-found: error
          overwrite: true
          retention-days: ${{ github.ref_type != 'tag' && 3 || 0 }}
          compression-level: 0
  collect:
    needs: [build]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    outputs:
      matrix: ${{ steps.collect.outputs.matrix }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
          submodules: recursive
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
      - name: Install nodewheel
        run: |-
          go build -C . -o "$RUNNER_TEMP/nodewheel/bin/"
          echo "$RUNNER_TEMP/nodewheel/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: acme-agent-wheels
          path: ./dist-python
      - name: Plan the smoke tests
        id: collect
        run: nodewheel ci collect
      - name: Build nodewheel for the smoke tests
        run: |-
          CGO_ENABLED=0 GOOS=linux GOARCH=amd64 go build -C . -ldflags=-s -o "$RUNNER_TEMP/tools/nodewheel-linux-x64"
          CGO_ENABLED=0 GOOS=linux GOARCH=arm64 go build -C . -ldflags=-s -o "$RUNNER_TEMP/tools/nodewheel-linux-arm64"
          CGO_ENABLED=0 GOOS=darwin GOARCH=amd64 go build -C . -ldflags=-s -o "$RUNNER_TEMP/tools/nodewheel-macos-x64"
          CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -C . -ldflags=-s -o "$RUNNER_TEMP/tools/nodewheel-macos-arm64"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: acme-agent-nodewheel
          path: ${{ runner.temp }}/tools
          if-no-files-found: error
          overwrite: true
          retention-days: ${{ github.ref_type != 'tag' && 3 || 0 }}
  smoke:
    name: smoke ${{ matrix.name }}
    needs: [collect]
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.collect.outputs.matrix) }}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 30
    env:
      GIT_CONFIG_COUNT: "3"
      GIT_CONFIG_KEY_0: core.autocrlf
      GIT_CONFIG_KEY_1: core.eol
      GIT_CONFIG_KEY_2: core.longpaths
      GIT_CONFIG_VALUE_0: "false"
      GIT_CONFIG_VALUE_1: lf
      GIT_CONFIG_VALUE_2: "true"
      INTERPRETER: ${{ matrix.interpreter }}
      TOOL: ${{ matrix.tool }}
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
          name: acme-agent-wheels
          path: ./dist-python
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: acme-agent-nodewheel
          path: .nodewheel
      - name: Install and run the wheels
        run: |-
          chmod +x "$GITHUB_WORKSPACE/.nodewheel/$TOOL"
          "$GITHUB_WORKSPACE/.nodewheel/$TOOL" smoke --python="$INTERPRETER"
  publish:
    needs: [smoke]
    if: github.ref_type == 'tag' && (github.event_name == 'push' || inputs.publish)
    runs-on: ubuntu-24.04
    environment: pypi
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
      - name: Install nodewheel
        run: |-
          go build -C . -o "$RUNNER_TEMP/nodewheel/bin/"
          echo "$RUNNER_TEMP/nodewheel/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: acme-agent-wheels
          path: ./dist-python
      - name: Attest the wheels
        env:
          TWINE_PASSWORD: ${{ secrets.TWINE_PASSWORD }}
        run: |-
          if [ -z "${TWINE_PASSWORD:-}" ]; then
            python3 -m pip install --quiet --only-binary :all: --target "$RUNNER_TEMP/uv" uv==0.14.0
            "$RUNNER_TEMP/uv/bin/uv" tool run --no-build --exclude-newer 2026-12-24 \
              --from pypi-attestations==0.0.31 pypi-attestations sign dist-python/*.whl
          fi
      - name: Publish
        env:
          TWINE_PASSWORD: ${{ secrets.TWINE_PASSWORD }}
          TWINE_REPOSITORY_URL: ${{ vars.TWINE_REPOSITORY_URL }}
          TWINE_USERNAME: ${{ vars.TWINE_USERNAME }}
        run: go tool mage publish
