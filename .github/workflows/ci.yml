name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    name: ${{ matrix.parts }} on Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        include:
          # This is the oldest Node that package.json names.
          - { parts: test, node: 20.18.1 }
          - { parts: test, node: 22 }
          - { parts: test, node: 24 }
          - { parts: lint, node: 20 }
          - { parts: long faults, node: 20 }
          - { parts: postgres, node: 20 }
          - { parts: browser package, node: 20 }
          - { parts: confine, node: 20 }
          - { parts: agents, node: 20 }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      # Ubuntu's AppArmor would keep bubblewrap from making the namespaces that confinement needs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run ${{ matrix.parts }}

  # .ci/run needs apt. The static checks give the same result everywhere, so only tests run here.
  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      # A socket's path may have 103 bytes here, and the default temporary directory takes over half of them.
      TMPDIR: /tmp
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: npm ci
      - run: npm test
      - run: SAYSO_FAULT_SEED=1 SAYSO_FAULT_SECONDS=0 npm run test:faults
      - run: npm run test:package
