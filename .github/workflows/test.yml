name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      # Without git, the checkout would have no history, and the tests install from it.
      - run: apt-get update -qq && apt-get install -qq --no-install-recommends ca-certificates git
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The runner owns the checkout, and the container runs as root.
      - run: git config --global --add safe.directory '*'
      # The image has neither nvcc nor micromamba, so the steps that need them are left out.
      - run: .ci/run
