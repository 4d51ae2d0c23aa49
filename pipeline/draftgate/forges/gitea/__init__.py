"""Gitea, and what its workflows need."""

from typing import Any

from draftgate.forges.protocol import DraftStore, Forge


def _open_store(client: Any) -> DraftStore:
    from draftgate.forges.gitea.store import GiteaStore

    return GiteaStore(client)


FORGE = Forge(
    "gitea",
    _open_store,
    token_variable="GITEA_TOKEN",
    workflow_folder=".gitea/workflows",
    # Later versions of these refuse every server but github.com.
    actions={
        "upload": "actions/upload-artifact@c24449f33cd45d4826c6702db7e49f7cdb9b551d # v3.2.1-node20",
        "download": "actions/download-artifact@ad191675b41f6a5b46da9a048cb6893812da158b # v3.1.0-node20",
    },
    # A server has only the runners that its owner has added.
    platforms=("linux",),
    # To publish the draft of a tag that exists is only an edit.
    publish_events=("published", "edited"),
    reading_secret="RELEASE_TOKEN",
    ci_variable="GITEA_ACTIONS",
    remote_words=("gitea", "forgejo", "codeberg"),
)
