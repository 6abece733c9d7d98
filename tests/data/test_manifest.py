"""Manifests as people save them."""

import csv
import unicodedata

import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from soundscene import SoundsceneError
from soundscene.common import spreadsheet
from soundscene.data import manifest, own

CLEAN = """file,label,location,fold
a/1.wav,none,x,1
a/2.wav,007,y,2
é.wav,café/bar,z,evaluation
"""
reusing_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def read(tmp_path):
    (tmp_path / "a").mkdir()
    for name in ("a/1.wav", "a/2.wav", "é.wav"):
        (tmp_path / name).touch()

    def read(text, encoding="utf-8", name="manifest.csv"):
        for old in tmp_path.glob("*.[ct]*"):
            old.unlink()
        (tmp_path / name).write_bytes(text.encode(encoding))
        return own.read(tmp_path).to_dict("list")

    return read


def test_clean_manifest(read):
    assert read(CLEAN) == {
        "file": ["a/1.wav", "a/2.wav", "é.wav"],
        "label": ["none", "007", "café/bar"],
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
        CLEAN.replace("file,label,location", "Filename,Class,Site"),
        CLEAN.replace("file,label,location,fold", "path,category,speaker_id,Split"),
        CLEAN.replace("file,label", "File Name,scene_label"),
        CLEAN.replace("evaluation", "test"),
        CLEAN.replace("a/", "").replace("é.wav", "é"),
        '"",' + CLEAN.replace("\n", '\n"1",').removesuffix('"1",'),  # R's row names
    ],
)
def test_same_meaning_same_result(text, read):
    assert read(text) == read(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("007", "NONE", "(?s)differ only in letter case.*row 2: none.*row 3: NONE"),
        ("007", "NA", r"row 3: the label is missing \(NA\)"),
        ("007", "#N/A", "row 3: the label is missing"),
        (",y,", ",NA,", "row 3: the location is empty or NA"),
        (",2\n", ",train\n", "row 3: the fold is empty or no number"),
        ("fold\n", "fold,start_ms,end_ms\n", "'start_ms' gives a time range"),
        ("fold\n", "fold,Begin Time (s)\n", "gives half of a time range"),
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
        ("fold\n", "fold,clip_start\n", "gives a time range"),
        ("fold\n", "fold,split\n", "its test clips trained on"),
        ("file", "thing", "no header names the columns file and label"),
        ("location", "recording site", "'recording site' would be ignored"),
        ("fold", "cv_split", "'cv_split' would be ignored"),
        ("location", "label", "two columns could be the label"),
        ("label,location", "class,category", "'class' and 'category'"),
    ],
)
def test_ambiguity_is_named(old, new, message, read):
    with pytest.raises(SoundsceneError, match=message):
        read(CLEAN.replace(old, new))


@pytest.mark.parametrize("header", ["file,label,", "file,label,,,", "file,label,notes"])
def test_an_unquoted_comma_never_cuts_a_cell(header, read):
    spare = "," * (header.count(",") - 1)
    with pytest.raises(SoundsceneError, match="row 3: it has more cells"):
        read(f"{header}\na/1.wav,park{spare}\na/2.wav,cafe, indoors{spare}\né.wav,bus{spare}\n")


@pytest.mark.parametrize(
    ("encoding", "separator", "name"),
    [
        ("cp1252", ",", "manifest.csv"),
        ("utf-16", "\t", "manifest.txt"),
        ("utf-8", "\t", "Manifest.TSV"),
        ("utf-8", ",", "labels.csv"),
        ("utf-8", ";", "metadata.csv"),
        ("utf-8", ",", "my clips.csv"),
    ],
)
def test_other_ways_to_save_it(encoding, separator, name, read):
    assert read(CLEAN.replace(",", separator), encoding, name) == read(CLEAN)


def test_a_workbook(read, tmp_path):
    expected, workbook = read(CLEAN), openpyxl.Workbook()
    (tmp_path / "manifest.csv").unlink()
    workbook.active.append(["Notes on another sheet"])
    sheet = workbook.create_sheet()
    for row in [["My clips"], [], *csv.reader(CLEAN.splitlines())]:
        sheet.append([int(cell) if cell in ("1", "2") else cell for cell in row])
    workbook.save(tmp_path / "manifest.xlsx")
    assert own.read(tmp_path).to_dict("list") == expected
    (tmp_path / "manifest.xlsx").write_text("not a workbook")
    with pytest.raises(SoundsceneError, match="not a workbook"):
        own.read(tmp_path)


@pytest.mark.parametrize(
    ("folds", "final"),
    [
        (["train", "Train", "test"], ["train", "train", "test"]),
        (["train", "val", "test"], ["train", "train", "test"]),
        (["train", "train", "valid"], ["train", "train", "test"]),
        (["NA", "NA", "NA"], ["train"] * 3),
    ],
)
def test_folds_by_name(folds, final, read):
    rows = zip(["a/1.wav", "a/2.wav", "é.wav"], "xyx", folds, strict=True)
    clips = read("file,label,fold\n" + "\n".join(map(",".join, rows)))
    assert (clips["final"], "fold1" in clips) == (final, False)


def test_a_column_of_missing_locations_gives_none(read):
    assert read("file,label,location\na/1.wav,x,NA\na/2.wav,y,NA")["location"] == ["", ""]


def test_two_tables_of_clips_are_not_guessed_between(read, tmp_path):
    read(CLEAN, name="labels.csv")
    (tmp_path / "old.csv").write_text(CLEAN)
    with pytest.raises(SoundsceneError, match="(?s)Several tables.*labels.csv.*old.csv"):
        own.read(tmp_path)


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
    labels=st.lists(
        st.text().map(manifest.tidy).filter(lambda text: text not in ("", *manifest._MISSING)),
        min_size=1,
        max_size=5,
    ),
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
