import os

os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # before torch loads: test processes share the cores

import pytest
from hypothesis import settings

import soundscene
from projects import PITCHES, Project, record_scenes, scene

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The longest tests go first, so that no core is left with one at the end."""
    items.sort(key=lambda test: test.path.name not in ("test_docs.py", "test_dvc.py"))


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    """No test sees the developer's store, device or cluster."""
    for name in ("DVC_ROOT", "SOUNDSCENE_SCHEDULER", "SOUNDSCENE_WORKERS", "SOUNDSCENE_WEIGHTS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SOUNDSCENE_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("SOUNDSCENE_DEVICE", "cpu")


@pytest.fixture
def project(tmp_path):
    """A project with small models, set to train on a few recordings of its own."""
    project = Project(tmp_path / "project")
    record_scenes(project.root / "data/own")
    return project


@pytest.fixture(scope="session")
def model_folder(tmp_path_factory):
    """A ``modern`` model of the three pitches."""
    labels = [*PITCHES] * 8
    clips = [scene(label, seed=1000 + number) for number, label in enumerate(labels)]
    classifier = soundscene.SceneClassifier(max_epochs=20).fit(clips, labels, sr=16000)
    classifier.save(folder := tmp_path_factory.mktemp("model"))
    return folder


@pytest.fixture(scope="session")
def model(model_folder):
    return soundscene.load(model_folder)
