"""Saved models: damaged ones, and those of earlier releases."""

import json
import shutil

import pytest

import soundscene
from projects import ROOT, scene, sweep


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model.json", None, "is not a model"),
        ("model.json", lambda text: text[:200], "model.json cannot be read"),
        ("model.json", lambda text: text.replace(b'"format": 2', b'"format": 3'), "Upgrade"),
        ("model.json", lambda text: text.replace(b'"low",', b""), "does not fit the labels"),
        ("model.json", lambda text: text.replace(b'"patterns": 48', b'"patterns": 0'), "damaged"),
        (
            "model.json",
            lambda text: text.replace(b'"classes": 3', b'"classes": 3, "x": 1'),
            "unknown key",
        ),
        ("model.json", lambda text: text.replace(b"48,\n", b"40,\n"), "do not fit"),
        ("model.json", lambda text: text.replace(b'"adaptive_cnn"', b'"evil.py:Net"'), "no kind"),
        ("weights.safetensors", None, "is missing"),
        ("weights.safetensors", lambda data: data[:-4] + b"oops", "fails its checksum"),
    ],
)
def test_damaged_models_are_refused(name, spoil, message, model_folder, tmp_path):
    path = shutil.copytree(model_folder, tmp_path / "copy") / name
    path.write_bytes(spoil(path.read_bytes())) if spoil else path.unlink()
    with pytest.raises(soundscene.SoundsceneError, match=message):
        soundscene.load(path.parent)


@pytest.mark.filterwarnings("ignore:Recordings at")
@pytest.mark.parametrize("name", ["format1", "format2"])
def test_models_of_every_format_still_open(name, tmp_path):
    """Each fuses a tiny model of every kind, trained on synthetic tones. Never remake one."""
    stored = ROOT / "tests/saved_models" / name
    expected = json.loads((stored / "answer.json").read_text())
    soundscene.load(stored).save(tmp_path)
    for model in map(soundscene.load, (stored, tmp_path)):
        answer = model.predict(scene("middle", seed=7), sr=16000)
        assert answer.probabilities == pytest.approx(expected, abs=1e-4)
        assert (model.predict(sweep(2), sr=16000).label == "unknown") == (name != "format1")
        assert model.embed(scene("middle"), sr=16000).ndim == 1
