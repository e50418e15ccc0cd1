name: Set up
description: What the npm scripts need in order to fetch the rest
runs:
  using: composite
  steps:
    # The oldest supported Node, so that the set-up which users depend on is run too.
    - uses: actions/setup-node@v4
      with:
        node-version: "20.19"
        cache: npm
    # conda-forge has the controller manager, which the envtest archives lack.
    - uses: mamba-org/setup-micromamba@v2
    # The newer Prometheus servers come from Debian, whose mirror the repository's variable names.
    - run: sudo apt-get install --yes debian-archive-keyring
      shell: bash
