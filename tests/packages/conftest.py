import pytest

from support.projects import Repository


@pytest.fixture
def workspace(env, tmp_path):
    def make(files, tag="v1.2.0"):
        repository = Repository(tmp_path / "acme", env)
        repository.commit(files, "Add the greeting", tag)
        return repository

    return make
