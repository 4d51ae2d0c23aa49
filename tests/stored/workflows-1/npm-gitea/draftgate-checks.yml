# So that a leak or a vulnerable dependency is not first seen after tagging.
name: Secrets and dependencies

on:
  push:
    branches: ["**"]
  pull_request:

concurrency:
  group: draftgate-checks-${{ github.ref }}
  cancel-in-progress: true

permissions: {}

env:
  # `draftgate init --update` moves this.
  DRAFTGATE_PIN: "git+https://forge.invalid/tools/draftgate@1111111111111111111111111111111111111111"

defaults:
  run:
    shell: bash

jobs:
  scan-and-audit:
    name: Scan and audit
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: "24"
          package-manager-cache: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install draftgate from its commit and its hashed pins
        run: |
          address=${DRAFTGATE_PIN#git+}
          git init --quiet "$RUNNER_TEMP/draftgate"
          cd "$RUNNER_TEMP/draftgate"
          git fetch --quiet --depth 1 "${address%@*}" "${address##*@}"
          git reset --quiet --hard FETCH_HEAD
          python -m venv .venv
          if [ -d .venv/Scripts ]; then programs=.venv/Scripts; else programs=.venv/bin; fi
          "$programs/python" -m pip install --quiet --require-hashes --no-deps -r requirements/gate.txt
          "$programs/python" -m pip install --quiet --no-deps --no-build-isolation --no-index .
          echo "$RUNNER_TEMP/draftgate/$programs" >> "$GITHUB_PATH"
      - run: draftgate scan --public-log
      - run: draftgate audit --public-log
        if: ${{ !cancelled() }}
