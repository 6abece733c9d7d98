"""``soundscene evaluate``."""

import json

import pytest

from projects import ROOT, save, scene, sweep
from soundscene.audio.changes import CHANGES
from soundscene.cli import main


@pytest.fixture
def folder(tmp_path):
    """One of the four clips labelled low is really high, and the model has no sirens."""
    rows = ["file,label,site"]
    for number, sound in enumerate(["low", "low", "low", "high", "high", "high"]):
        save(tmp_path / f"in/{number}.wav", scene(sound, seed=500 + number))
        rows.append(f"{number}.wav,{'Low' if number < 4 else 'high'},<site {number // 2}>")
    save(tmp_path / "in/siren.wav", sweep(2))
    (tmp_path / "in/list.csv").write_text("\n".join([*rows, "siren.wav,siren,road"]))
    return tmp_path / "in"


@pytest.fixture
def evaluate(model_folder, capsys):
    def run(*arguments, model=model_folder):
        main(["evaluate", str(model), *map(str, arguments)])
        return capsys.readouterr().out

    return run


def test_known_answers(evaluate, folder):
    found = json.loads(evaluate(folder, "--format", "json"))
    assert (found["clips"], found["accuracy"], found["unknown"]) == (6, 87.5, 0)
    assert found["ci_low"] < 60 < 90 < found["ci_high"]
    assert [(row["label"], row["accuracy"]) for row in found["by_class"]] == [
        ("high", 100),
        ("low", 75),
    ]
    assert [row["accuracy"] for row in found["by_location"]] == [100, 50, 100]
    assert [(row["label"], row["unknown"]) for row in found["lacking_classes"]] == [("siren", 100)]
    assert json.loads(evaluate(folder / "list.csv", "--format", "json")) == found


@pytest.mark.filterwarnings("ignore:Recordings at")
def test_stress_for_any_model_as_text_and_as_a_page(evaluate, folder, tmp_path):
    old = ROOT / "tests/saved_models/format1"
    text = evaluate(folder, "--stress", "--report", tmp_path / "r.html", model=old)
    page = (tmp_path / "r.html").read_text()
    assert all(change in text and change in page for change in CHANGES)
    assert "&lt;site 0&gt;" in page


def test_one_class_and_a_damaged_file(evaluate, tmp_path, capsys):
    save(tmp_path / "new/low/a.wav", scene("low"))
    (tmp_path / "new/low/b.wav").touch()
    with pytest.raises(SystemExit, match="1"):
        evaluate(tmp_path / "new")
    out, err = capsys.readouterr()
    assert "Accuracy 100.0% on 1 clips" in out
    assert "Locations are not known" in out
    assert "b.wav: it is empty" in err


def test_training_clips_are_not_scored(evaluate, tmp_path):
    for number, split in enumerate(["train", "train", "test"]):
        save(tmp_path / f"all/{split}/low/{number}.wav", scene("low", seed=number))
    assert json.loads(evaluate(tmp_path / "all", "--format", "json"))["clips"] == 1


def test_mistakes(evaluate, folder, tmp_path):
    save(tmp_path / "other/bus/a.wav", scene("low"))
    for arguments, message in (
        ([tmp_path / "other"], "None of the classes"),
        ([tmp_path / "nowhere"], "no recordings"),
        ([folder / "0.wav"], "neither a folder nor a table"),
        ([folder, "--report", folder / "0.wav"], "would overwrite"),
    ):
        with pytest.raises(SystemExit, match=message):
            evaluate(*arguments)
