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
    permissions:
      contents: read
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
      - run: draftgate download "$GITHUB_REF_NAME" assets --from gitea --repo "$GITHUB_REPOSITORY" --url "$GITHUB_SERVER_URL"
        env:
          GITEA_TOKEN: ${{ github.token }}
      - run: draftgate verify assets --tag "$GITHUB_REF_NAME" --commit "$GITHUB_SHA"
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with:
          node-version: "24" # its npm knows trusted publishing
          package-manager-cache: false
      - name: Publish the validated tarball
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }} # zizmor: ignore[secrets-outside-env]
        run: | # zizmor: ignore[use-trusted-publishing]
          # The registry has no trusted publishing for this forge. npm fills the token in as it reads the file.
          registry=$(npm config get registry)
          echo "${registry#*:}:_authToken=\${NPM_TOKEN}" > .npmrc
          channel=$(node -p "require('./assets/release.json').project.version.includes('-') ? 'next' : 'latest'")
          npm publish ./assets/*.tgz --ignore-scripts --tag "$channel"
