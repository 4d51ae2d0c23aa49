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
  DRAFTGATE_PIN: "git+${{ github.server_url }}/${{ github.repository }}@87bbdb9dc4dd147793e54897c1935f185b46045b"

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
      - name: Warn before the forge turns this workflow off
        if: matrix.subject == 'branch' && github.event_name == 'schedule'
        run: |
          days=$(( ($(date +%s) - $(git log -1 --all --format=%ct)) / 86400 ))
          if [ "$days" -ge 39 ]; then
            warning="The last commit is $days days old. In a public repository, the forge turns this audit off after 60 days without activity. Push a commit before then, or turn it on again afterwards with: gh workflow enable draftgate-audit.yml"
            echo "::warning::$warning"
            echo "$warning" >> "$GITHUB_STEP_SUMMARY"
          fi
      - name: Fetch the last reports that passed
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          previous=$(gh run list --workflow draftgate-audit.yml --status success --limit 1 --json databaseId --jq '.[0].databaseId // empty') || previous=
          if [ -z "$previous" ] || ! gh run download "$previous" --name "audit-$SUBJECT" --dir "$RUNNER_TEMP/previous"; then
            echo "No earlier report could be fetched, so this audit does not say what has changed." >> "$GITHUB_STEP_SUMMARY"
          fi
      # A step of its own, since the audit may build the project and must not have the token.
      - name: Choose the commits
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          if [ "$SUBJECT" = branch ]; then
            echo "HEAD branch" > "$RUNNER_TEMP/commits.txt"
          else
            draftgate supported --from github --repo "$GITHUB_REPOSITORY" --url "$GITHUB_SERVER_URL" 2>&1 > "$RUNNER_TEMP/commits.txt" | tee -a "$GITHUB_STEP_SUMMARY"
          fi
      - name: Audit
        run: |
          mkdir -p "$RUNNER_TEMP/reports"
          status=0
          while read -r ref line <&3; do
            run=$RUNNER_TEMP/runs/$line
            options=(--ref "$ref" --public-log --out "$run")
            if [ "$SUBJECT" = release ]; then
              # Under today's exceptions, not those of the day of the release.
              options+=(--policy .)
            fi
            if [ -f "$RUNNER_TEMP/previous/$line.json" ]; then
              options+=(--since "$RUNNER_TEMP/previous/$line.json")
            fi
            draftgate audit "${options[@]}" || status=$?
            if [ -f "$run/report.json" ]; then
              cat "$run/summary.md" >> "$GITHUB_STEP_SUMMARY"
              cp "$run/report.json" "$RUNNER_TEMP/reports/$line.json"
            fi
          done 3< "$RUNNER_TEMP/commits.txt"
          exit "$status"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: audit-${{ matrix.subject }}
          path: ${{ runner.temp }}/reports/
          if-no-files-found: ignore
          retention-days: 90
