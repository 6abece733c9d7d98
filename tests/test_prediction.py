"""A saved model: predictions, timelines, export and damage."""

import csv
import io
import itertools
import json
import shutil
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import soundscene
from projects import ROOT, Project, record_scenes, save, scene
from soundscene.commands import main
from soundscene.prediction import timeline


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A ``modern`` model, with the project that made it gone."""
    top = tmp_path_factory.mktemp("model")
    record_scenes(top / "project/data/own")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOUNDSCENE_STORE", "data/store")
        Project(top / "project").run(model="modern", max_epochs=20, folds=[1, "final"])
    shutil.move(top / "project/data/model", top / "model")
    shutil.rmtree(top / "project")
    return top / "model"


@pytest.fixture(scope="module")
def model(folder):
    return soundscene.load(folder)


@pytest.fixture
def command(folder, capsys):
    def run(*arguments):
        main(["predict", str(folder), *map(str, arguments)])
        return capsys.readouterr().out

    return run


@pytest.fixture
def walk(tmp_path):
    parts = [scene("low", 230), np.zeros(160_000), scene("high", 20), scene("middle", 15.3)]
    return save(tmp_path / "walk.wav", np.concatenate(parts))


def test_files_and_arrays_agree(model, tmp_path):
    from_file = model.predict(save(tmp_path / "a.wav", scene("high", seed=7), subtype="FLOAT"))
    assert from_file == model.predict(scene("high", seed=7), sr=16000)
    assert from_file == model.predict(scene("high", seed=7).tolist(), sr=16000)
    assert from_file.label == "high"
    assert sum(from_file.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("samples", [np.zeros(16000), np.ones(1), scene("low", 0.1)])
def test_odd_sound_gets_a_finite_answer(model, samples):
    assert 0 < model.predict(samples, sr=16000).probability <= 1
    assert model.timeline(samples, sr=16000)[-1].end == pytest.approx(
        len(samples) / 16000, abs=1e-3
    )


def test_an_array_needs_its_rate(model):
    with pytest.raises(soundscene.SoundsceneError, match="sr=44100"):
        model.predict(scene("low"))


def test_bad_files_are_named_and_the_rest_answered(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in/a.wav", scene("low"))
    save(tmp_path / "=b.flac", scene("high"))
    (tmp_path / "in/empty.wav").touch()
    with pytest.raises(SystemExit, match="2 of 4 files"):
        main(["predict", str(folder), "in", "missing.wav", "=b.flac", "--format", "csv"])
    out, err = capsys.readouterr()
    rows = list(csv.reader(io.StringIO(out)))
    assert rows[0] == ["file", "label", "probability"]
    assert [row[:2] for row in rows[1:]] == [["in/a.wav", "low"], ["'=b.flac", "high"]]
    assert "in/empty.wav: it is empty" in err
    assert "missing.wav: it cannot be opened" in err


def test_timeline_in_every_format(command, walk, tmp_path):
    rows = json.loads(
        command(walk, "--timeline", "--format", "json", "--picture", tmp_path / "t.png")
    )
    assert [row["label"] for row in rows] == ["low", "silence", "high", "middle"]
    assert [row["end"] for row in rows] == pytest.approx([230, 240, 260, 275.3], abs=1)
    assert [row["start"] for row in rows] == [0] + [row["end"] for row in rows[:-1]]
    assert (tmp_path / "t.png").read_bytes().startswith(b"\x89PNG")
    assert command(walk, "--timeline", "--format", "csv").startswith(
        "file,start,end,label,probability\n"
    )
    assert "\n230.000000\t240.000000\tsilence\n" in command(
        walk, "--timeline", "--format", "audacity"
    )
    assert "0:03:50  0:04:00  silence" in command(walk, "--timeline")


def test_timeline_does_not_depend_on_its_chunks(model, walk, monkeypatch):
    whole = model.timeline(walk)
    monkeypatch.setattr(timeline, "_CHUNK", 7)
    for ours, theirs in zip(model.timeline(walk), whole, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-4)


def test_timeline_memory_does_not_grow_with_the_sound(model, tmp_path, monkeypatch):
    monkeypatch.setattr(timeline, "_CHUNK", 20)

    def peak(minutes):
        path = save(tmp_path / "long.wav", np.tile(scene("low", 60), minutes))
        tracemalloc.start()
        model.timeline(path)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(10) < peak(5) + 1e6  # five more minutes are 19 MB of samples, 3.6 MB of frames


@given(st.integers(0, 999), st.integers(0, 3))
def test_smoothing_finds_the_best_path(seed, penalty):
    chances = np.random.default_rng(seed).dirichlet([0.5] * 3, 6)

    def worth(path):
        return np.log(chances[range(6), path] + 0.01).sum() - penalty * np.count_nonzero(
            np.diff(path)
        )

    best = max(map(worth, map(list, itertools.product(range(3), repeat=6))))
    assert worth(timeline.best_path(chances, np.full(6, penalty))) == pytest.approx(best)


def test_options_that_cannot_work(command, walk):
    for options, message in (
        (["--format", "audacity"], "go with --timeline"),
        ([walk, "--timeline", "--format", "audacity"], "one file"),
        (["--timeline", "--picture", walk], "would overwrite"),
    ):
        with pytest.raises(SystemExit, match=message):
            command(walk, *options)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model.json", None, "is not a model"),
        ("model.json", lambda text: text[:200], "model.json cannot be read"),
        ("model.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "Upgrade"),
        ("model.json", lambda text: text.replace(b'"low",', b""), "does not fit the labels"),
        ("model.json", lambda text: text.replace(b'"patterns": 48', b'"patterns": 0'), "damaged"),
        ("model.json", lambda text: text.replace(b'"values": 60', b'"values": 40'), "do not fit"),
        ("weights.safetensors", None, "is missing"),
        ("weights.safetensors", lambda data: data[:-4] + b"oops", "fails its checksum"),
    ],
)
def test_damaged_models_are_refused(name, spoil, message, folder, tmp_path):
    path = shutil.copytree(folder, tmp_path / "copy") / name
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()
    with pytest.raises(soundscene.SoundsceneError, match=message):
        soundscene.load(path.parent)


def test_a_model_of_format_1_still_opens():
    """It fuses a tiny model of every kind, trained on synthetic tones. Never remake it."""
    stored = ROOT / "tests/models/format1"
    answer = soundscene.load(stored).predict(scene("middle", seed=7), sr=16000)
    expected = json.loads((stored / "answer.json").read_text())
    assert answer.probabilities == pytest.approx(expected, abs=1e-4)


def assert_export_agrees(folder, out):
    onnxruntime = pytest.importorskip("onnxruntime")
    main(["export", str(folder), str(out)])
    session, model = onnxruntime.InferenceSession(out), soundscene.load(folder)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (json.loads(metadata["labels"]), metadata["sample_rate"]) == (model.labels, "44100")
    assert str(ROOT).encode() not in out.read_bytes()
    for seconds in (0.01, 0.4, 2, 11.3):
        waveform = (scene("low", seconds, rate=44100) + scene("high", seconds, 1, 44100)) / 2
        for samples in (waveform, waveform * (np.arange(len(waveform)) < 44100), 0 * waveform):
            expected = list(model.predict(samples, sr=44100).probabilities.values())
            np.testing.assert_allclose(
                session.run(None, {"waveform": samples})[0], expected, atol=1e-4
            )


def test_modern_exports(folder, tmp_path):
    assert_export_agrees(folder, tmp_path / "m.onnx")


SELDOM = ["cnn2", "cnn1", "mlp", "mlp2017", "vij_dnn", "vij_rnn", "vij_lstm", "vij_gru", "vij_cnn"]


@pytest.mark.parametrize(
    "name", ["cnn2_mfcc", *(pytest.param(n, marks=pytest.mark.slow) for n in SELDOM)]
)
def test_networks_export(name, project, tmp_path):
    assert_export_agrees(project.run(model=name).root / "data/model", tmp_path / "m.onnx")


def test_other_models_are_refused(project, tmp_path):
    with pytest.raises(SystemExit, match="not a svm"):
        main(
            ["export", str(project.run(model="svm").root / "data/model"), str(tmp_path / "m.onnx")]
        )
