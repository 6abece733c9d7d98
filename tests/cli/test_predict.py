"""``soundscene predict``."""

import csv
import io
import json
import os

import numpy as np
import pytest

from projects import save, scene
from soundscene.cli import main
from soundscene.inference import inputs


@pytest.fixture
def command(model_folder, capsys):
    def run(*arguments):
        main(["predict", str(model_folder), *map(str, arguments)])
        return capsys.readouterr().out

    return run


@pytest.fixture
def walk(tmp_path):
    parts = [scene("low", 230), np.zeros(160_000), scene("high", 20), scene("middle", 15.3)]
    return save(tmp_path / "walk.wav", np.concatenate(parts))


def test_bad_files_are_named_and_the_rest_answered(model_folder, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "in/a.wav", scene("low"))
    save(tmp_path / "=b.flac", scene("high"))
    (tmp_path / "in/empty.wav").touch()
    with pytest.raises(SystemExit, match="2 of 4 files"):
        main(["predict", str(model_folder), "in", "missing.wav", "=b.flac", "--format", "csv"])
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


def test_options_that_cannot_work(command, walk):
    for options, message in (
        (["--format", "audacity"], "go with --timeline"),
        ([walk, "--timeline", "--format", "audacity"], "one file"),
        (["--timeline", "--picture", walk], "would overwrite"),
    ):
        with pytest.raises(SystemExit, match=message):
            command(walk, *options)


def test_an_empty_folder_a_broken_link_and_an_odd_name_stop_nothing(command, tmp_path, capsys):
    save(tmp_path / "in/a.wav", scene("low")).rename(tmp_path / os.fsdecode(b"in/caf\xe9.wav"))
    save(tmp_path / "in/z\x1b[2J.wav", scene("high"))
    (tmp_path / "in/lost").symlink_to("nowhere")
    (tmp_path / "empty").mkdir()
    with pytest.raises(SystemExit, match="2 of 4"):
        command(tmp_path / "empty", tmp_path / "in")
    out, err = capsys.readouterr()
    assert [line.split("/")[-1].split()[:2] for line in out.splitlines()[1:]] == [
        ["caf\\udce9.wav", "low"],
        ["z\\x1b[2J.wav", "high"],
    ]
    assert "empty: there are no recordings" in err
    assert "lost: it is a link that leads nowhere" in err


@pytest.mark.parametrize("format", ["csv", "json", "table"])
def test_an_interrupted_command_leaves_the_answers_it_had(
    format, command, tmp_path, capsys, monkeypatch
):
    for number in range(40):
        save(tmp_path / f"in/{number:02}.wav", scene("low", 0.5))

    def read_until_ctrl_c(path, *rest, read=inputs.read):
        if path.name == "35.wav":
            raise KeyboardInterrupt
        return read(path, *rest)

    monkeypatch.setattr(inputs, "read", read_until_ctrl_c)
    monkeypatch.setenv("SOUNDSCENE_WORKERS", "1")
    with pytest.raises(SystemExit, match="130"):
        command(tmp_path / "in", "--format", format)
    out = capsys.readouterr().out
    assert len(json.loads(out) if format == "json" else out.splitlines()[1:]) == 32
