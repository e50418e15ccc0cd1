name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # The oldest supported Node, so that the set-up which users depend on is run too.
      - uses: actions/setup-node@v4
        with:
          node-version: "20.19"
          cache: npm
      # conda-forge has the controller manager, which the envtest archives lack.
      - uses: mamba-org/setup-micromamba@v2
      # The newer Prometheus servers come from Debian, whose mirror the repository's variable names.
      - run: sudo apt-get install --yes debian-archive-keyring
      - run: .ci/run
        env:
          DEBIAN_MIRROR: ${{ vars.DEBIAN_MIRROR }}
