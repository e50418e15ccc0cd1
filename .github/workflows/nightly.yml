name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  DEBIAN_MIRROR: ${{ vars.DEBIAN_MIRROR }}

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        command: [.ci/run, npm run test:mutation, npm audit --include=dev]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/set-up
      - run: ${{ matrix.command }}
