"""Untidy folders, as `soundscene check` and the pipeline read them."""

import numpy as np
import pytest
import scipy.signal
import soundfile

from projects import record_scenes, save, scene
from soundscene import SoundsceneError
from soundscene.cli import main
from soundscene.data import folders, own


@pytest.fixture
def top(tmp_path):
    return tmp_path / "top"


def lay_out(top, *names):
    for name in names:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).touch()


def test_clutter_and_loops_are_passed_over(top):
    lay_out(
        top, "a/1.WAV", "a/._1.WAV", "a/Thumbs.db", ".DS_Store", "__MACOSX/a/1.wav", "b/c/2.mp3"
    )
    (top / "a/loop").symlink_to(top)
    assert folders.scan(top).recordings == ["a/1.WAV", "b/c/2.mp3"]


@pytest.mark.parametrize("link", ["tram", "bus/more", "bus/2.wav"])
def test_a_broken_link_is_named(link, top):
    lay_out(top, "bus/1.wav", "park/1.wav")
    (top / link).symlink_to("/nowhere")
    with pytest.raises(SoundsceneError, match=f"{link}: it is a link that leads nowhere"):
        own.read(top)


@pytest.mark.parametrize("link", ["a link", "zoo", "bus/inside"])
def test_a_second_link_does_not_rename_a_class(link, top):
    lay_out(top, "bus/1.wav", "park/1.wav")
    (top / link).symlink_to(top / "park")
    assert own.read(top).label.tolist() == ["bus", "park"]


def test_a_linked_class_is_read_but_not_under_two_names(top, tmp_path):
    lay_out(tmp_path, "top/bus/1.wav", "elsewhere/1.wav")
    (top / "park").symlink_to(tmp_path / "elsewhere")
    assert own.read(top).label.tolist() == ["bus", "park"]
    (top / "garden").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(SoundsceneError, match="garden and park are links to the same folder"):
        own.read(top)


@pytest.mark.parametrize(
    ("pattern", "splits", "final"),
    [
        ("{split}/{label}/1.wav", ["train", "test"], {"train": "train", "test": "test"}),
        ("{label}/{split}/1.wav", ["Train", "Test"], {"Train": "train", "Test": "test"}),
        ("{split}/{label}/1.wav", ["train", "val"], {"val": "test"}),
        ("{split}/{label}/x/1.wav", ["training", "val", "eval"], {"val": "train", "eval": "test"}),
    ],
)
def test_folders_of_splits_are_not_classes(pattern, splits, final, top):
    lay_out(top, *(pattern.format(split=s, label=c) for s in splits for c in ("bus", "train")))
    clips = own.read(top).set_index("file")
    assert set(clips.label) == {"bus", "train"}
    for split, role in final.items():
        assert clips.final[pattern.format(split=split, label="bus")] == role


def test_folders_of_folds(top):
    lay_out(top, "fold1/bus/1.wav", "fold1/park/1.wav", "fold2/bus/1.wav", "fold2/park/1.wav")
    assert own.read(top).fold2.tolist() == ["train", "train", "test", "test"]


def test_train_beside_other_scenes_is_a_scene(top):
    lay_out(top, "train/a/1.wav", "tram/a/1.wav", "2024/1.wav")
    assert own.read(top).label.tolist() == ["2024", "train", "tram"]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/bus/1.wav", "test/bus/1.wav", "more/1.wav"], "look like a split"),
        (["train/bus/1.wav", "train/park/1.wav", "test/1.wav"], "have no class"),
        (["bus/1.wav", "park/1.wav", "bus,park/1.wav"], "several labels"),
        (["bus/1.wav", "park/1.wav", "labels.csv"], "labels.csv: no header"),
        (["bus/train/1.wav", "bus/test/1.wav", "park/1.wav"], "look like test clips"),
        (["bus/1.wav", "park/1.wav", "park/metadata.csv"], "would be ignored"),
        (["bus/1.wav", "park/1.wav", "metadata.jsonl"], "would be ignored"),
        (["bus/1.wav", "park/1.wav", "manifest.json"], "would be ignored"),
    ],
)
def test_ambiguous_layouts_are_named(names, message, top):
    lay_out(top, *names)
    with pytest.raises(SoundsceneError, match=message):
        own.read(top)


def test_a_comma_in_a_class_is_mentioned(top, capsys):
    lay_out(top, "bus/1.wav", "cafe, indoors/1.wav")
    assert own.read(top).label.tolist() == ["bus", "cafe, indoors"]
    assert "'cafe, indoors' is one class" in capsys.readouterr().err


def test_a_table_of_locations_adds_to_the_folders_and_predictions_do_not(top):
    lay_out(top, "bus/1.wav", "park/2.wav")
    (top / "answers.csv").write_text("file,label,probability\nbus/1.wav,park,0.9")
    (top / "metadata.csv").write_text("filename,site\n1.wav,x\n2.wav,y")
    assert own.read(top)[["label", "location"]].to_numpy().tolist() == [["bus", "x"], ["park", "y"]]


@pytest.fixture
def check(top, capsys):
    def run():
        main(["check", str(top)])
        return capsys.readouterr()

    return run


def locations(output):
    return {line.split()[0]: int(line.split()[3]) for line in output.splitlines()[1:4]}


CHANGES = {
    "as cut": lambda path, clip, take: save(path, clip),
    "each at its own gain": lambda path, clip, take: save(path, clip / (1 + take)),
    "as MP3": lambda path, clip, take: save(
        path.with_suffix(".mp3"), clip, bitrate_mode="CONSTANT", compression_level=0.5
    ),
    "at two rates": lambda path, clip, take: save(
        path, scipy.signal.resample_poly(clip, 1 + take % 2, 1), 16000 * (1 + take % 2)
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_overlapping_cuts_of_a_recording_are_one_location(change, top, check):
    for number, label in enumerate(["high", "low", "middle"] * 2):
        recording = scene(label, 9, seed=number)
        for take in range(4):
            clip = recording[take * 23_457 :][:48_000]
            CHANGES[change](top / label / f"{number}-{take}.wav", clip, take)
    assert locations(check().out) == {"high": 2, "low": 2, "middle": 2}


def test_overlapping_log_mels_are_one_location(top, check):
    for number, label in enumerate("abc" * 2):
        log_mels = np.random.default_rng(number).normal(size=(20, 400))
        (top / label).mkdir(parents=True, exist_ok=True)
        for take in range(3):
            np.save(top / label / f"{number}-{take}.npy", log_mels[:, 100 * take :][:, :200])
    assert locations(check().out) == {"a": 2, "b": 2, "c": 2}


def test_sound_that_is_only_alike_is_not_shared(top, check):
    rng, time = np.random.default_rng(0), np.arange(48000) / 16000
    for take in range(4):
        beeps = np.sin(2 * np.pi * 700 * time) * (time % 0.5 < 0.2) / 3
        save(top / f"beeps/{take}.wav", beeps + rng.normal(0, 0.003, len(time)))
        save(top / f"hum/{take}.wav", np.sin(2 * np.pi * 440 * time + take) / (2 + take))
        save(top / f"silence/{take}.wav", 0 * time)
    assert locations(check().out) == {"beeps": 4, "hum": 4, "silence": 4}


def test_check_prints_no_escape_code_and_names_ultrasound(top, check):
    record_scenes(top, each=2)
    (top / "low").rename(top / "\x9b2J\x1b]0;x\x07low")
    soundfile.write(top / "high/\x1b[31m.wav", np.zeros(96000), 384_000)
    output = "".join(check())
    assert not set(output) & set("\x1b\x9b\x07")
    assert "high/\\x1b[31m.wav: recorded at 384 kHz" in output
