name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # cargo cannot install from a shallow clone
          persist-credentials: false
      - uses: Swatinem/rust-cache@v2
      - name: Choose Chrome, whose sandbox Ubuntu's AppArmor allows
        if: runner.os == 'Linux'
        run: echo GPT_TOOLS_BROWSER=google-chrome >> "$GITHUB_ENV"
      - run: scripts/test
      - run: scripts/check-install
      - run: scripts/conformance
