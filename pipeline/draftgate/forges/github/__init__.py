"""GitHub, and what its workflows need."""

from typing import Any

from draftgate.forges.protocol import DraftStore, Forge


def _open_store(client: Any) -> DraftStore:
    from draftgate.forges.github.store import GitHubStore

    return GitHubStore(client)


FORGE = Forge(
    "github",
    _open_store,
    token_variable="GITHUB_TOKEN",
    workflow_folder=".github/workflows",
    actions={
        "upload": "actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1",
        "download": "actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1",
        "attest": "actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2",
    },
    platforms=("linux", "macos"),
    quiet_days=60,
    has_machines=True,
    heeds_permissions=True,
    default_server="https://github.com",
    has_gh=True,
    has_trusted_publishing=True,
    has_dependabot=True,
)
