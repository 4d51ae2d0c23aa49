# A pushed tag ends in a draft, which a person publishes. A manual run validates, and drafts nothing.
name: Release draft

on:
  push:
    tags:
      - "v[0-9]*"
      - "[0-9]*"
  workflow_dispatch:

concurrency:
  group: draftgate-release-${{ github.ref }}

permissions: {}

env:
  # `draftgate init --update` moves this.
  DRAFTGATE_PIN: "git+${{ github.server_url }}/${{ github.repository }}@87bbdb9dc4dd147793e54897c1935f185b46045b"

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build once
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    env:
      TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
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
      # First, so that no archive with a secret of the commit reaches the artifact store.
      - run: draftgate scan --public-log --summary "$GITHUB_STEP_SUMMARY"
      - name: Build
        run: |
          draftgate build ${TAG:+--tag "$TAG"} --public-log --summary "$GITHUB_STEP_SUMMARY" --out "$RUNNER_TEMP/build"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: archives
          path: ${{ runner.temp }}/build/artifacts/
          if-no-files-found: error
          retention-days: 1

  check:
    name: Check on ${{ matrix.platform }}
    needs: build
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        include:
          - platform: linux
            runner: ubuntu-latest
          - platform: macos
            runner: macos-latest
    # Put the services that the tests need here, and their addresses into `env` below and into the setting
    # `tests.env`. `draftgate init --update` leaves them alone. Only Linux runs them. For example:
    # services:
    #   database:
    #     image: ${{ matrix.platform == 'linux' && 'postgres:17' || '' }}
    #     env: {POSTGRES_HOST_AUTH_METHOD: trust}
    #     ports: ["5432:5432"]
    #     options: --health-cmd pg_isready --health-interval 5s
    env:
      TAG: ${{ github.ref_type == 'tag' && github.ref_name || '' }}
    steps:
      # The ends of the declared range. If a runner cannot have one, the gate names it as not tried.
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.11"
        continue-on-error: true
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.15"
        continue-on-error: true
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
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: archives
          path: ${{ runner.temp }}/archives
      - name: Check
        run: |
          draftgate check ${TAG:+--tag "$TAG"} --artifacts "$RUNNER_TEMP/archives" --public-log --summary "$GITHUB_STEP_SUMMARY" --out "$RUNNER_TEMP/run"
      # Anyone may be able to read this, so it is a validated run's report and draft, and no log.
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: run-${{ matrix.platform }}
          path: |
            ${{ runner.temp }}/run/report.json
            ${{ runner.temp }}/run/draft/
          if-no-files-found: error
          retention-days: 30

  merge:
    name: Join the platforms
    needs: check
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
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
          .venv/bin/python -m pip install --quiet --require-hashes --no-deps --only-binary :all: -r requirements/draft.txt
          # It runs from its source, so that this job needs no build back end.
          echo "$PWD/pipeline" > "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/draftgate.pth"
          printf '#!/usr/bin/env bash\nexec %q -P -m draftgate "$@"\n' "$PWD/.venv/bin/python" > .venv/bin/draftgate
          chmod +x .venv/bin/draftgate
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: run-linux
          path: ${{ runner.temp }}/runs/linux
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: run-macos
          path: ${{ runner.temp }}/runs/macos
      - run: draftgate merge "$RUNNER_TEMP"/runs/* --public-log --summary "$GITHUB_STEP_SUMMARY" --out "$RUNNER_TEMP/run"
      # Anyone may be able to read this, so it is a validated run's report and draft, and no log.
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: release-run
          path: |
            ${{ runner.temp }}/run/report.json
            ${{ runner.temp }}/run/draft/
          if-no-files-found: error
          retention-days: 30

  # The one job that may write a release. It has no checkout, and runs none of the project's code.
  draft:
    name: Upload the draft
    needs: merge
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: write # to make the draft
    steps:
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
          .venv/bin/python -m pip install --quiet --require-hashes --no-deps --only-binary :all: -r requirements/draft.txt
          # It runs from its source, so that this job needs no build back end.
          echo "$PWD/pipeline" > "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/draftgate.pth"
          printf '#!/usr/bin/env bash\nexec %q -P -m draftgate "$@"\n' "$PWD/.venv/bin/python" > .venv/bin/draftgate
          chmod +x .venv/bin/draftgate
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release-run
          path: ${{ runner.temp }}/run
      - run: draftgate draft "$RUNNER_TEMP/run" --to github --repo "$GITHUB_REPOSITORY" --url "$GITHUB_SERVER_URL" 2>&1 | tee "$RUNNER_TEMP/said.txt"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Say why it was refused
        if: failure()
        run: |
          [ ! -f "$RUNNER_TEMP/said.txt" ] || sed 's/^/    /' "$RUNNER_TEMP/said.txt" >> "$GITHUB_STEP_SUMMARY"
      - name: Say how to review it
        run: |
          {
            echo "To review this draft, and attach your approval:"
            echo
            echo "    gh run download $GITHUB_RUN_ID --repo $GITHUB_REPOSITORY --name release-run --dir run-$GITHUB_RUN_ID"
            echo "    draftgate review run-$GITHUB_RUN_ID"
            echo "    draftgate draft run-$GITHUB_RUN_ID --to github --repo $GITHUB_REPOSITORY --url $GITHUB_SERVER_URL"
          } | tee -a "$GITHUB_STEP_SUMMARY"

  # To have it, set the variable DRAFTGATE_ATTEST to true. A private repository needs Enterprise Cloud.
  # In a public one, the archives' names and digests go into a public log at once.
  attest:
    name: Attest where the archives were built
    needs: draft
    if: vars.DRAFTGATE_ATTEST == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      id-token: write # to sign
      attestations: write # to store the attestation
    steps:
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
          .venv/bin/python -m pip install --quiet --require-hashes --no-deps --only-binary :all: -r requirements/draft.txt
          # It runs from its source, so that this job needs no build back end.
          echo "$PWD/pipeline" > "$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')/draftgate.pth"
          printf '#!/usr/bin/env bash\nexec %q -P -m draftgate "$@"\n' "$PWD/.venv/bin/python" > .venv/bin/draftgate
          chmod +x .venv/bin/draftgate
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release-run
          path: ${{ runner.temp }}/run
      - run: draftgate verify "$RUNNER_TEMP/run" --tag "$GITHUB_REF_NAME" --commit "$GITHUB_SHA"
      - uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with:
          subject-path: ${{ runner.temp }}/run/draft/*
