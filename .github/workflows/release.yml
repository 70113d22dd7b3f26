# Builds nodewheel's own wheels from a vX.Y.Z tag, and attaches them to a GitHub release.
name: release
"on":
  push:
    tags:
      - v[0-9]*
permissions:
  contents: read
jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-go@4a3601121dd01d1626a1e23e37211e3254c1c06c # v6.4.0
        with:
          go-version: 1.26.8
          cache: false
      - run: go tool mage dist "-tag=$GITHUB_REF_NAME"
      - name: Try this machine's wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install --no-index --find-links dist nodewheel
          "$RUNNER_TEMP/venv/bin/nodewheel" --version
      - name: List the hashes that ci.nodewheel-sha256 takes
        working-directory: dist
        run: sha256sum -- *.whl > SHA256SUMS
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: nodewheel-wheels
          path: |
            dist/*.whl
            dist/SHA256SUMS
          if-no-files-found: error
          overwrite: true
  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: nodewheel-wheels
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --prerelease="$PRERELEASE" --notes "See CHANGELOG.md." ./*
        env:
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
