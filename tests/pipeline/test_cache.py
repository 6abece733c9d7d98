"""Nothing is trained twice."""

import pytest

from projects import save, scene, trained
from soundscene.pipeline import fingerprints, keys


@pytest.fixture
def trains(project, capsys):
    def run(**changes):
        project.run("evaluate", **changes)
        return trained(capsys.readouterr().err)

    return run


def test_adding_a_seed_or_a_fold(trains):
    assert trains(model="modern_cnn") == {"modern_cnn-fold1-seed0"}
    assert trains(seeds=[0, 1]) == {"modern_cnn-fold1-seed1"}
    assert trains(seeds=[1], folds=[1, 2]) == {"modern_cnn-fold2-seed1"}


def test_a_fusion_and_its_members(trains, project):
    assert trains(model="modern_texture") == {"modern_texture-fold1-seed0"}
    assert trains(model="modern") == {"modern_cnn-fold1-seed0"}
    fused = project.predictions
    assert trains(model="modern_cnn") == set()
    assert trains(model="modern_texture", max_epochs=7, seq_len=2) == set()
    assert trains(model="modern", max_epochs=2) == set()
    assert project.predictions.equals(fused)
    assert trains(**{"models.modern_cnn.training.rate": 0.01}) == {"modern_cnn-fold1-seed0"}


def test_new_test_clips_are_scored_by_the_same_training(trains, project):
    own = project.root / "data/own"
    (own / "train").mkdir()
    for label in ("high", "low", "middle"):
        (own / label).rename(own / "train" / label)
    save(own / "test/low/a.wav", scene("low", seed=900))
    assert trains(model="svm", folds="final") == {"svm-final-seed0"}
    save(own / "test/high/a.wav", scene("high", seed=901))
    assert trains() == set()
    assert project.predictions.predicted.tolist() == ["high", "low"]
    save(own / "train/low/0.wav", scene("low", seed=902))
    assert trains() == {"svm-final-seed0"}


@pytest.mark.parametrize(
    ("module", "retrained"),
    [
        ("models/papers/svm.py", {"svm"}),
        ("models/papers/cnn1.py", set()),
        ("models/fast/spectral.py", {"cnn2"}),
        ("models/modern/discriminant.py", {"adaptive_texture"}),
        ("models/registry.py", set()),
        ("evaluation/metrics.py", set()),
        ("data/manifest.py", set()),
        ("training/sequences.py", {"cnn2", "svm", "adaptive_texture"}),
    ],
)
def test_an_edit_retrains_only_what_runs_it(module, retrained, tmp_path):
    def changed(line):
        def read(path):
            return path.read_bytes() + line * (path == fingerprints.PACKAGE / module)

        kinds = ("cnn2", "svm", "adaptive_texture")
        return {
            k for k in kinds if keys.of_training(k, tmp_path, read) != keys.of_training(k, tmp_path)
        }

    assert changed(b"EDITED = True\n") == retrained
    assert changed(b"# a comment\n") == set()


@pytest.mark.parametrize(("library", "count"), [("torch", 1), ("scikit-learn", 1), ("numba", 0)])
def test_another_release_of_a_library(library, count, trains, monkeypatch):
    trains(model="svm")
    real = fingerprints.versions
    newer = lambda *names: real(*names) | ({library: "99"} if library in names else {})  # noqa: E731
    monkeypatch.setattr(fingerprints, "versions", newer)
    assert len(trains()) == count
