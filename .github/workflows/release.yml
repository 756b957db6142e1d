# Builds both portable tarballs for a tag such as v0.2.0, and attaches them to its release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - name: Install the tools
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends bzip2 ca-certificates git make
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Check that the tag names this version
        run: grep -F "HPCPKG_VERSION \"${GITHUB_REF_NAME#v}\"" src/base/release.h
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Build the tarballs
        run: make -j"$(nproc)" portable
      - uses: actions/upload-artifact@v4
        with:
          name: tarballs
          path: build/hpcpkg-*-linux-*.tar.gz
          if-no-files-found: error

  # Each runs on real hardware of its kind, in the oldest system that it is for.
  try:
    needs: build
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: rockylinux:8
    steps:
      - run: dnf install --assumeyes gcc gcc-c++ gzip make tar
      - uses: actions/download-artifact@v4
        with:
          name: tarballs
      - name: Install and test refcoll
        env:
          HPCPKG_OFFLINE: "1"
        run: |
          tar -xf hpcpkg-*-linux-"$(uname -m)".tar.gz --strip-components=1
          bin/hpcpkg install refcoll
          bin/hpcpkg test refcoll

  attach:
    needs: try
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: tarballs
      - name: Attach the tarballs to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum hpcpkg-*.tar.gz >SHA256SUMS
          gh release view "$GITHUB_REF_NAME" || gh release create "$GITHUB_REF_NAME" --verify-tag --notes ""
          gh release upload "$GITHUB_REF_NAME" hpcpkg-*.tar.gz SHA256SUMS
