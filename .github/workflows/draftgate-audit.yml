# A vulnerability can become known long after a release.
name: Weekly audit

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

concurrency:
  group: draftgate-audit

permissions: {}

env:
  # `draftgate init --update` moves this.
  DRAFTGATE_PIN: "git+${{ github.server_url }}/${{ github.repository }}@8f6c890e35dfa4db7cf40d978df10963c2a48bf5"

defaults:
  run:
    shell: bash

jobs:
  audit:
    name: Audit the ${{ matrix.subject }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
      actions: read # to fetch the last report that passed
    strategy:
      fail-fast: false
      matrix:
        subject: [branch, release]
    env:
      SUBJECT: ${{ matrix.subject }}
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
      - name: Fetch the last report that passed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          previous=$(gh run list --workflow draftgate-audit.yml --status success --limit 1 --json databaseId --jq '.[0].databaseId // empty')
          if [ -n "$previous" ]; then
            gh run download "$previous" --name "audit-$SUBJECT" --dir "$RUNNER_TEMP/previous" || echo "That run left no report."
          fi
      - name: Audit
        run: |
          options=(--public-log --out "$RUNNER_TEMP/run")
          if [ "$SUBJECT" = release ]; then
            if [ -z "$(git tag --list 'v[0-9]*' '[0-9]*')" ]; then
              echo "There is no release yet." >> "$GITHUB_STEP_SUMMARY"
              exit 0
            fi
            # Under today's exceptions, not those of the day of the release.
            options+=(--last-release --policy .)
          fi
          if [ -f "$RUNNER_TEMP/previous/report.json" ]; then
            options+=(--since "$RUNNER_TEMP/previous")
          fi
          status=0
          draftgate audit "${options[@]}" || status=$?
          cat "$RUNNER_TEMP/run/summary.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: audit-${{ matrix.subject }}
          path: ${{ runner.temp }}/run/report.json
          if-no-files-found: ignore
          retention-days: 90
