"""Manifests as people save them."""

import csv
import unicodedata

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from soundscene import SoundsceneError, spreadsheet
from soundscene.datasets import manifest, own

CLEAN = """file,label,location,fold
a/1.wav,NA,x,1
a/2.wav,007,y,2
é.wav,café/bar,z,evaluation
"""
reusing_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/1.wav", "a/2.wav", "é.wav"):
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "manifest.csv").write_bytes(text.encode(encoding))
        return own.read(tmp_path).drop(columns="number", errors="ignore").to_dict("list")

    return read


def test_clean_manifest(read):
    assert read(CLEAN) == {
        "file": ["a/1.wav", "a/2.wav", "é.wav"],
        "label": ["NA", "007", "café/bar"],
        "location": ["x", "y", "z"],
        "fold1": ["test", "train", ""],
        "fold2": ["train", "test", ""],
        "final": ["train", "train", "test"],
    }


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("007", "007\0\u200b"),
        CLEAN.replace("file,label", "FILE,Label").replace("evaluation", "Evaluation"),
        CLEAN.replace(",", " ,\u00a0"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        "My recordings, 2024\n\n" + CLEAN.replace(",", ";"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(";1\n", ";1,0\n"),
        CLEAN.replace("a/", ".\\a\\").replace(",2\n", ",2.0\n"),
        CLEAN.replace("a/1.wav", "A/1.WAV"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("fold\n", "fold,notes\n").replace(",1\n", ',1,"two\nlines"\n'),
        CLEAN.replace(",1\n", ",1\nfile,label,location,fold\n"),
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_same_meaning_same_result(text, read):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("007", "na", "(?s)differ only in letter case.*row 2: NA.*row 3: na"),
        (",y,", ",X,", "locations differ only in letter case"),
        ("007", "", "row 3: the label is empty"),
        (",y,", ",,", "row 3: the location is empty"),
        (",2\n", ",\n", "row 3: the fold is empty"),
        (",2\n", ",1.5\n", "row 3: the fold is '1.5'"),
        ("evaluation", "evalution", "Did you mean evaluation"),
        ("a/2.wav", "a/1.wav", "row 3: a/1.wav is already in row 2"),
        ("a/2.wav", "../2.wav", "row 3: ../2.wav is not a recording inside"),
        ("007", "0,07", "row 3: it has more cells"),
        ("007", '"007', "row 3: .*quote"),
        ("label", "class", "no header names the columns file and label"),
        ("location", "Locations", "'locations' would be ignored"),
        ("location", "speaker_id", "'speaker_id' would be ignored"),
        ("fold", "subset", "'subset' would be ignored"),
        ("location", "label", "two columns are named label"),
    ],
)
def test_ambiguity_is_named(old, new, message, read):
    with pytest.raises(SoundsceneError, match=message):
        read(CLEAN.replace(old, new))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_refused(encoding, read):
    with pytest.raises(SoundsceneError, match="Save it as CSV UTF-8"):
        read(CLEAN, encoding)


def test_limits(read, monkeypatch):
    monkeypatch.setattr(own, "MOST_CLASSES", 2)
    with pytest.raises(SoundsceneError, match="3 class"):
        read(CLEAN)
    with pytest.raises(SoundsceneError, match="over 2,000,000 rows"):
        read(CLEAN + "a,b\n" * 2_000_100)


def test_files_of_an_unknown_format_are_named(project, capsys):
    for path in project.root.glob("data/own/low/*"):
        path.rename(path.with_suffix(".xyz"))
    own.read(project.root / "data/own")
    assert "not classes:\n  low" in capsys.readouterr().err


def test_without_a_manifest_every_recording_needs_a_class_folder(read, tmp_path):
    with pytest.raises(SoundsceneError, match="(?s)have no class.*é.wav"):
        own.read(tmp_path)


@reusing_folder
@given(
    labels=st.lists(st.text().map(manifest.tidy).filter(bool), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_any_label_survives(labels, separator, tmp_path):
    with open(tmp_path / "m.csv", "w", newline="", encoding="utf-8") as file:
        rows = [("file", "label"), *(("a.wav", label) for label in labels)]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [row.label for row in manifest.read(tmp_path / "m.csv")] == labels


@reusing_folder
@given(texts=st.lists(st.text("=+-@'\t\r\n\",aNA 0", min_size=1), min_size=1, max_size=5))
def test_written_text_is_no_formula_and_reads_back(texts, tmp_path):
    spreadsheet.write(path := tmp_path / "t.csv", pd.DataFrame({"text": texts, "n": 1}))
    with open(path, newline="") as file:
        assert not any(row[0].startswith(tuple("=+-@\t\r")) for row in csv.reader(file))
    assert spreadsheet.read(path).text.tolist() == texts
