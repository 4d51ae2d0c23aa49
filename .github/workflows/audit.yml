name: Weekly audit

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions: {}

jobs:
  audit:
    name: Audit the ${{ matrix.subject }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      actions: read # to fetch the previous report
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
          python-version: "3.11"
      - name: Fetch the previous report
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          previous=$(gh run list --workflow audit.yml --status completed --limit 1 --json databaseId --jq '.[0].databaseId // empty')
          if [ -n "$previous" ]; then
            gh run download "$previous" --name "audit-$SUBJECT" --dir "$RUNNER_TEMP/previous" || echo "That run left no report."
          fi
      - name: Audit
        run: |
          options="--out $RUNNER_TEMP/run"
          if [ "$SUBJECT" = release ]; then
            if [ -z "$(git tag --list 'v*')" ]; then
              echo "There is no release yet." >> "$GITHUB_STEP_SUMMARY"
              exit 0
            fi
            options="$options --last-release --policy ."
          fi
          if [ -f "$RUNNER_TEMP/previous/report.json" ]; then
            options="$options --since $RUNNER_TEMP/previous"
          fi
          status=0
          make audit ARGS="$options" || status=$?
          cat "$RUNNER_TEMP/run/summary.md" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: audit-${{ matrix.subject }}
          path: |
            ${{ runner.temp }}/run/report.json
            ${{ runner.temp }}/run/report.sarif
          if-no-files-found: ignore
          retention-days: 30
