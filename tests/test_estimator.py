"""`SceneClassifier`: training from Python, with no project."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.signal
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import soundscene
from projects import DEFAULTS, PITCHES, SMALL, record_scenes, scene, shell
from soundscene import SceneClassifier, SoundsceneError
from soundscene.evaluation import metrics

SIZES = {key: value for key, value in SMALL.items() if key.startswith("models")}
LABELS = [*PITCHES] * 4
CLIPS = [scene(label, seed=number) for number, label in enumerate(LABELS)]


def faint_bands(count, seed):
    """Noise with a faint band that gives the class. Loudness and tilt vary, and say nothing."""
    rng, labels, clips = np.random.default_rng(seed), np.arange(count) % 4, []
    for label in labels:
        noise, other = rng.standard_normal((2, 44100))
        band = scipy.signal.butter(2, 500 * 2.2**label * np.r_[1, 1.5], "band", fs=44100)
        sound = noise + 3 * scipy.signal.lfilter(*band, other)
        clips.append(
            scipy.signal.lfilter([1, rng.uniform(-0.3, 0.3)], 1, sound) * rng.uniform(0.03, 0.06)
        )
    return clips, labels


@pytest.fixture(scope="module")
def task():
    return faint_bands(48, seed=0), faint_bands(60, seed=1)


@pytest.mark.parametrize("model", [n for n in DEFAULTS.models if n != "modern" and "clap" not in n])
def test_every_system_learns_and_none_would_without_learning(model, task):
    """Shuffled labels stand for a broken system: the test must be one that it fails."""
    (clips, labels), test = task
    settings = SIZES | {"models.cnn2_mfcc.network.kernels": [32, 32]}
    epochs = 80 if model.startswith("cnn") else 30
    classifier = SceneClassifier(
        model, seq_len=0.3, full_epochs=epochs, settings=settings, sr=44100
    )
    assert classifier.fit(clips, labels).score(*test) >= 0.9
    assert classifier.transform(clips[:3]).shape[0] == 3
    unrelated = np.arange(len(labels)) // 4 % 4
    assert classifier.set_params(full_epochs=3).fit(clips, unrelated).score(*test) < 0.6


@pytest.mark.parametrize("model", ["modern", "cnn2"])
def test_a_fold_scores_as_in_the_pipeline(model, project, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_WORKERS", "1")
    rows = project.run("evaluate", model=model).predictions.query("phase == 'full'")
    own = project.root / "data/own"
    tested = [own / name for name in rows.file]
    train = sorted(set(own.glob("*/*.wav")) - set(tested))
    classifier = SceneClassifier(model, params_file=project.root / "params.yaml")
    classifier.fit(train, [path.parent.name for path in train])
    np.testing.assert_allclose(
        classifier.predict_proba(tested), metrics.probabilities(rows), atol=1e-5
    )


def test_fit_predict_save_and_pickle(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    numbers = [{"low": 2, "middle": 10, "high": 1}[label] for label in LABELS]
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    classifier = SceneClassifier(max_epochs=10).fit(CLIPS, numbers, groups=range(12), sr=16000)
    assert (torch.get_num_threads(), list(tmp_path.iterdir())) == (threads, [])
    assert torch.equal(state, torch.get_rng_state())
    assert classifier.classes_.tolist() == [1, 2, 10]
    assert classifier.predict(np.stack(CLIPS)).tolist() == numbers
    with pytest.warns(UserWarning, match="silent"):
        assert classifier.predict([np.zeros(16000)])[0] in classifier.classes_

    expected = classifier.predict_proba(CLIPS)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(classifier)).predict_proba(CLIPS), expected
    )
    classifier.save("my-model")
    loaded = soundscene.load("my-model")
    assert loaded.predict(CLIPS[2], sr=16000).probabilities["10"] == pytest.approx(
        expected[2, 2], abs=1e-5
    )
    np.testing.assert_array_equal(loaded.embed(CLIPS, sr=16000), classifier.transform(CLIPS))


def test_the_seed_decides():
    def fitted(seed):
        return SceneClassifier("vij_dnn", seed, max_epochs=1, sr=16000).fit(CLIPS, LABELS)

    first, again, other = (fitted(seed).predict_proba(CLIPS) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_calibration_changes_no_answer():
    plain = SceneClassifier("svm", sr=16000).fit(CLIPS, LABELS)
    calibrated = clone(plain).set_params(calibrate=True).fit(CLIPS, LABELS)
    assert calibrated.predict(CLIPS).tolist() == plain.predict(CLIPS).tolist()
    assert calibrated.predict_proba(CLIPS).max(1).mean() > plain.predict_proba(CLIPS).max(1).mean()


def test_searches_and_pipelines(tmp_path):
    record_scenes(tmp_path, each=4)
    table = pd.DataFrame({"file": sorted(map(str, tmp_path.glob("*/*.wav")))})
    labels = table.file.str.split("/").str[-2]
    search = GridSearchCV(SceneClassifier(), {"model": ["svm"], "seed": np.arange(2)}, cv=2)
    assert search.fit(table, labels, groups=None).best_score_ == 1
    head = make_pipeline(SceneClassifier("svm"), LogisticRegression())
    assert cross_val_score(head, table.file, labels, cv=2).tolist() == [1, 1]


@pytest.mark.slow
def test_a_script_with_no_main_guard_and_several_jobs(tmp_path):
    record_scenes(tmp_path, each=4)
    (tmp_path / "script.py").write_text(
        "import pathlib, soundscene, sklearn.model_selection as selection\n"
        "files = sorted(pathlib.Path().glob('*/*.wav'))\n"
        "labels = [file.parent.name for file in files]\n"
        "classifier = soundscene.SceneClassifier('svm')\n"
        "print(selection.cross_val_score(classifier, files, labels, cv=2, n_jobs=2))\n"
    )
    assert shell("python script.py", tmp_path).splitlines()[-1] == "[1. 1.]"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], []), "at least one"),
        (("a.wav", ["x"]), "list of files"),
        ((CLIPS[0], LABELS), "list of files"),
        ((CLIPS, LABELS[1:]), "12 clips, and y has 11"),
        ((CLIPS, ["x"] * 12), "only one class"),
        ((CLIPS, [None, *LABELS[1:]]), "y is missing for clip 0"),
        ((CLIPS, LABELS), "give its sample rate"),
        ((["a.wav", "b.wav"], "xy"), "a.wav: it cannot be opened"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(SoundsceneError, match=message):
        SceneClassifier().fit(arguments[0], list(arguments[1]))


def test_unfitted_and_unknown():
    with pytest.raises(NotFittedError):
        SceneClassifier().predict(CLIPS)
    with pytest.raises(SoundsceneError, match="Did you mean modern"):
        SceneClassifier("modrn").fit(CLIPS, LABELS)
