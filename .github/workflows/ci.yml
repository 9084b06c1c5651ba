name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: .ci/run

  # .ci/run needs apt. The static checks give the same result everywhere, so only tests run here.
  macos:
    runs-on: macos-latest
    timeout-minutes: 60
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
      - run: npm run test:package
