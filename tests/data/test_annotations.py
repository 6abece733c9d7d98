"""Ranges of long recordings: from a manifest, Audacity's labels or Raven's tables."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import soundscene
from projects import save, scene
from soundscene import SoundsceneError
from soundscene.audio import decoding, ranges
from soundscene.cli import main
from soundscene.data import own

EXPECTED = [("walk.wav#t=0,12.5", "park"), ("walk.wav#t=61,3725", "bus stop")]
AUDACITY = "0.000000\t12.500000\tpark\n61.000000\t3725.000000\tbus stop\n"
HEADER = "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)"
RAVEN = f"""{HEADER}\tAnnotation
1\tWaveform 1\t1\t0.0\t12.5\t0.0\t8000.0\tpark
1\tSpectrogram 1\t1\t0.0\t12.5\t0.0\t8000.0\tpark
2\tWaveform 1\t1\t61.0\t3725.0\t0.0\t8000.0\tbus stop
2\tSpectrogram 1\t1\t61.0\t3725.0\t0.0\t8000.0\tbus stop
"""
TABLE = "walk.Table.1.selections.txt"
MANIFEST = "file,start,end,label\nwalk.wav,0,12.5,park\nwalk.wav,61,3725,bus stop\n"


@pytest.fixture
def listed(tmp_path):
    def listed(texts, recordings=("walk.wav",), columns=("file", "label"), encoding="utf-8"):
        for name in [*recordings, *texts]:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        for name, text in texts.items():
            (tmp_path / name).write_bytes(text.encode(encoding))
        return list(own.list_clips(tmp_path)[list(columns)].itertuples(index=False, name=None))

    return listed


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("walk.txt", AUDACITY),
        ("walk.wav.txt", "My walk\n\nstart\tend\tlabel\n" + AUDACITY),
        ("WALK.TXT", "\ufeff" + AUDACITY.replace("\n", "\r\n\r\n")),
        ("walk.txt", AUDACITY.replace(".", ",")),
        ("walk.txt", AUDACITY.replace("\n", "\n\\\t100.000000\t-1.000000\n")),
        (
            "walk.txt",
            "5.0\t5.0\ta point\n20.0\t30.0\n30\t40\tunknown\n40\t50\tsilence\n" + AUDACITY,
        ),
        ("walk.txt", "".join(reversed(AUDACITY.splitlines(True))) + "3\t8\tpark\n"),
        (TABLE, RAVEN),
        (TABLE, RAVEN.replace(".", ",").replace("\n", "\t\r\n")),
        (TABLE, RAVEN.replace("Annotation", "Habitat")),
        (TABLE, RAVEN.replace("Annotation", "Notes\tSpecies").replace("8000.0", "8000.0\tloud")),
        ("walk.txt", RAVEN),
        ("manifest.csv", MANIFEST),
        ("manifest.csv", MANIFEST.replace(",", ";").replace(".5", ",5")),
        ("manifest.csv", MANIFEST.replace("61,3725", "1:01,1:02:05").replace("12.5", "0:00:12.5")),
        ("labels.csv", MANIFEST.replace("start,end", "Onset,Offset")),
    ],
)
def test_every_way_to_mark_two_ranges(name, text, listed):
    assert listed({name: text}) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("walk.txt", AUDACITY + "10\t20\tcar", r"walk.txt, row 3 \(car\) overlaps walk.txt, row 1"),
        ("walk.txt", AUDACITY + "30\t20\tcar", "row 3: it ends before it starts"),
        ("walk.txt", AUDACITY + "soon\t20\tcar", "row 3: 'soon' is no time"),
        ("walk.txt", "n/a\t20\tcar\n" + AUDACITY, "row 1: 'n/a' is no time"),
        ("manifest.csv", MANIFEST + 'walk.wav,"4,000","4,100",car', "both points and commas"),
        ("walk.txt", "5\t5\tpark", "mark no stretch of sound"),
        (TABLE, RAVEN.replace("Annotation", "Notes"), "it has no annotations"),
        (TABLE, RAVEN.replace("Annotation", "A\tB").replace("8000.0", "8000.0\tx"), "any of A, B"),
        ("other.Table.1.selections.txt", RAVEN, "no recording beside it has its name"),
        ("manifest.csv", MANIFEST + "walk.wav,70,80,car", r"row 4 \(car\) overlaps row 3"),
        ("manifest.csv", MANIFEST + "walk.wav,20,20,car", "row 4: its end, 20, is not after"),
        ("manifest.csv", MANIFEST + "walk.wav,20,,car", "row 4: '' is no time"),
        ("manifest.csv", MANIFEST + "walk.wav,-1,5,car", "row 4: '-1' is no time"),
    ],
)
def test_a_fault_is_named_with_its_row(name, text, message, listed):
    with pytest.raises(SoundsceneError, match=message):
        listed({name: text})


def test_a_table_over_several_files(listed, tmp_path):
    save(tmp_path / "north/1.wav", scene("low", 10))
    rows = [
        f"{HEADER}\tBegin Path\tEnd File\tFile Offset (s)\tSpecies",
        "1\tSpectrogram 1\t1\t2\t4\t0\t1\tD:\\2025\\north\\1.wav\t1.wav\t2\towl",
        "2\tSpectrogram 1\t1\t9\t13\t0\t1\tD:\\2025\\north\\1.wav\t2.wav\t9\train",
        "3\tSpectrogram 1\t1\t15\t18\t0\t1\tD:\\2025\\north\\2.wav\t2.wav\t5\towl",
    ]
    recordings = ["north/1.wav", "north/2.wav", "south/1.wav"]
    assert listed({"survey.txt": "\n".join(rows)}, recordings) == [
        ("north/1.wav#t=2,4", "owl"),
        ("north/1.wav#t=9,10", "rain"),
        ("north/2.wav#t=0,3", "rain"),
        ("north/2.wav#t=5,8", "owl"),
    ]
    with pytest.raises(SoundsceneError, match="covers several files.*File Offset"):
        listed({"survey.txt": "\n".join(rows).replace("File Offset", "Delta Time")}, recordings)


def test_folders_are_sites_unless_they_are_named_like_classes(listed):
    recordings = ["north/a.wav", "north/b.wav", "south/a.wav", "west/a.wav"]
    texts = {"north/a.txt": "0\t1\towl", "south/a.txt": "0\t1\train"}
    assert listed(texts, recordings, ("label", "location")) == [("owl", "north"), ("rain", "south")]


def test_a_manifest_can_give_only_the_locations(listed):
    texts = {"manifest.csv": "file,site\nwalk.wav,pond", "walk.txt": AUDACITY}
    assert listed(texts, columns=("label", "location")) == [("park", "pond"), ("bus stop", "pond")]


def test_an_annotated_recording_joins_class_folders(listed):
    texts = {"walk.txt": AUDACITY, "car/a.txt": "A note, and no labels."}
    clips = listed(texts, ["walk.wav", "park/a.wav", "car/a.wav"])
    assert clips == [("car/a.wav", "car"), ("park/a.wav", "park"), *EXPECTED]


@given(st.lists(st.integers(0, 100), min_size=2, max_size=8, unique=True), st.integers(1, 40))
def test_cutting_a_stream_is_slicing_its_samples(edges, block):
    samples, edges = np.arange(100), sorted(edges)
    cutter = ranges.Cutter(np.split(samples, range(block, 100, block)), 10)
    for start, end in list(zip(edges, edges[1:], strict=False))[:: 1 + block % 2]:
        taken = np.concatenate(list(cutter.take(ranges.Range(start / 10, end / 10))))
        np.testing.assert_array_equal(taken, samples[start:end])


def record_sites(folder, labels_by_site):
    for number, (site, labels) in enumerate(labels_by_site.items()):
        parts = [scene(label, 4, seed=10 * number + n) for n, label in enumerate(labels)]
        save(folder / site / "day.wav", np.concatenate(parts))
        lines = (f"{4 * n + 0.5}\t{4 * n + 3.5}\t{label}\n" for n, label in enumerate(labels))
        (folder / site / "day.txt").write_text("".join(lines))


def test_training_on_annotations(project, monkeypatch, capsys):
    sites = {"a": ["low", "high", "middle"], "b": ["high", "low"] * 2, "c": ["low", "high"]}
    record_sites(folder := project.root / "data/sites", sites)
    decoded, opened = [], decoding.opened
    monkeypatch.setattr(decoding, "opened", lambda path: decoded.append(path) or opened(path))
    project.run("features", model="modern_texture", data="data/sites", folds="all")
    assert len(decoded) == 3

    project.run("report", start="split")
    assert project.scores["full"]["accuracy"] > 80
    assert project.scores["not_tested"].startswith("middle: heard at one location")
    assert set(project.predictions.location) == set(sites)
    assert "middle" not in set(project.predictions.label)
    model = soundscene.load(project.root / "data/model")
    assert model.predict(scene("middle", seed=99), sr=16000, unknown=False).label == "middle"
    main(["evaluate", str(project.root / "data/model"), str(folder)])
    assert "Accuracy 100.0% on 9 clips" in capsys.readouterr().out

    with open(folder / "b/day.txt", "a") as file:
        file.write("15.6\t15.9\tlow\n")
    project.run("features")
    assert "Extracted 1 clips; 9 were in the store" in capsys.readouterr().err


def test_a_range_past_the_end_is_named_with_its_row(tmp_path):
    record_sites(tmp_path, {"a": ["low", "high"], "b": ["high", "low"]})
    with open(tmp_path / "b/day.txt", "a") as file:
        file.write("7.5\t9\tlow\n")
    with pytest.raises(SystemExit, match=r"b/day.txt, row 3\): it goes past the end .* 8.0 s"):
        main(["check", str(tmp_path)])
