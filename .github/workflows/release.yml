name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions: {}

env:
  RUSTUP_TOOLCHAIN: "1.95" # rust-version in Cargo.toml

jobs:
  archive:
    strategy:
      matrix:
        include:
          # A binary needs the glibc that it was linked with, or a later one. This container's is 2.28.
          - { runner: ubuntu-24.04, container: "almalinux:8" }
          - { runner: ubuntu-24.04-arm, container: "almalinux:8" }
          - { runner: macos-15-intel }
          - { runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - name: Give the container a linker, shasum and rustup
        if: matrix.container
        shell: bash
        run: |
          dnf install -y gcc git-core gzip perl-Digest-SHA tar
          curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >> "$GITHUB_PATH"
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/archive
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.runner }}
          path: target/archive/
          if-no-files-found: error

  # The only job that can write. It runs none of the project's code.
  draft:
    needs: archive
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Check the archives, and that the tag is their version
        run: sha256sum --check keyward-"${GITHUB_REF_NAME#v}"-*.sha256
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          gh release create "$GITHUB_REF_NAME" keyward-* --draft --verify-tag \
            --title "keyward ${GITHUB_REF_NAME#v}" \
            --notes "CHANGELOG.md, in each archive, has what is new and the steps of an upgrade."
