import os

os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # before torch loads: test processes share the cores

import pytest
from hypothesis import settings

from projects import Project, record_scenes

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test sees the developer's store, device or cluster."""
    for name in ("DVC_ROOT", "SOUNDSCENE_SCHEDULER", "SOUNDSCENE_WORKERS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SOUNDSCENE_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("SOUNDSCENE_DEVICE", "cpu")


@pytest.fixture
def project(tmp_path):
    """A checkout with small models, set to train on a few recordings of its own."""
    project = Project(tmp_path / "project")
    record_scenes(project.root / "data/own")
    return project
