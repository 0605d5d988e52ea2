# A tag such as v0.1.0 publishes to PyPI, which must trust this workflow and its environment.
# Started by hand on a branch, it does everything but publish.
name: Release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make sdist
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test -f "dist/infiniops-${GITHUB_REF_NAME#v}.tar.gz"
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist

  wheel:
    strategy:
      matrix:
        arch: [x86_64, aarch64]
        # The last is on the stable ABI, and serves every later version.
        python: [cp310, cp311, cp312]
    runs-on: ${{ matrix.arch == 'aarch64' && 'ubuntu-24.04-arm' || 'ubuntu-24.04' }}
    container: quay.io/pypa/manylinux_2_28_${{ matrix.arch }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # CI=OFF, as the image's compiler changes, and a new warning is no reason to stop a release.
      - run: >-
          make wheel check-wheel CI=OFF
          PYTHON=/opt/python/${{ matrix.python }}-${{ matrix.python }}/bin/python
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.python }}-${{ matrix.arch }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: [test, sdist, wheel]
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
