# So that a leak, a vulnerable dependency or a change to what is published is not first seen after tagging.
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
  DRAFTGATE_PIN: "git+${{ github.server_url }}/${{ github.repository }}@87bbdb9dc4dd147793e54897c1935f185b46045b"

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
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.12"
      - name: Install draftgate from its commit and its hashed pins
        env:
          GIT_TERMINAL_PROMPT: "0"
          GCM_INTERACTIVE: never
          CREDENTIAL: ${{ secrets.DRAFTGATE_TOKEN }} # zizmor: ignore[secrets-outside-env]
        run: |
          address=${DRAFTGATE_PIN#git+}
          git init --quiet "$RUNNER_TEMP/draftgate"
          cd "$RUNNER_TEMP/draftgate"
          git=(git)
          if [ -n "$CREDENTIAL" ]; then
            # The empty helper turns the runner's own off, which would store the token.
            git+=(-c credential.helper= -c "credential.helper=!printf 'username=git\npassword=%s\n' \"\$CREDENTIAL\"; :")
          fi
          if ! "${git[@]}" fetch --quiet --depth 1 "${address%@*}" "${address##*@}"; then
            echo "draftgate cannot be fetched from its DRAFTGATE_PIN. If that copy is private, put a token that may read it into the secret DRAFTGATE_TOKEN." | tee -a "$GITHUB_STEP_SUMMARY"
            exit 1
          fi
          unset CREDENTIAL
          git reset --quiet --hard FETCH_HEAD
          python -m venv .venv
          if [ -d .venv/Scripts ]; then programs=.venv/Scripts; else programs=.venv/bin; fi
          "$programs/python" -m pip install --quiet --require-hashes --no-deps -r requirements/gate.txt
          "$programs/python" -m pip install --quiet --no-deps --no-build-isolation --no-index .
          echo "$RUNNER_TEMP/draftgate/$programs" >> "$GITHUB_PATH"
      - run: draftgate scan --public-log --summary "$GITHUB_STEP_SUMMARY"
      - name: Audit the dependencies
        if: ${{ !cancelled() }}
        run: |
          draftgate audit --public-log --summary "$GITHUB_STEP_SUMMARY"
      - name: Check what would be published
        if: ${{ !cancelled() }}
        run: |
          draftgate check --only files,metadata --public-log --summary "$GITHUB_STEP_SUMMARY"
