# Only a person's Publish starts this. It uploads the release's own assets, and builds nothing.
name: Upload a published release

on:
  release:
    types: [published]

concurrency:
  group: draftgate-publish-${{ github.ref }}

permissions: {}

env:
  # `draftgate init --update` moves this.
  DRAFTGATE_PIN: "git+https://forge.invalid/tools/draftgate@1111111111111111111111111111111111111111"

defaults:
  run:
    shell: bash

jobs:
  # It has no checkout, and runs none of the project's code.
  upload:
    name: Verify and upload
    runs-on: ubuntu-latest
    timeout-minutes: 30
    environment: pypi
    permissions:
      contents: read
      id-token: write # for trusted publishing
    steps:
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
      - run: draftgate download "$GITHUB_REF_NAME" assets --from github --repo "$GITHUB_REPOSITORY" --url "$GITHUB_SERVER_URL"
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - run: draftgate verify assets --tag "$GITHUB_REF_NAME" --commit "$GITHUB_SHA"
      - run: mkdir dist && find assets \( -name '*.whl' -o -name '*.tar.gz' \) -exec cp {} dist \;
      - uses: pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2
