"""Downloads and official splits, against a loopback server."""

import email.utils
import shutil
import time

import pytest

import hosts
from soundscene import SoundsceneError
from soundscene.common import environment, spreadsheet
from soundscene.data import catalog, splits
from soundscene.data.public import archives
from soundscene.data.sources import FOLDS, Source
from soundscene.pipeline import stored_datasets

CONTENT = bytes(range(256)) * 4000
PACKED = hosts.zipped({"top/a.bin": CONTENT})


@pytest.fixture
def serve(tmp_path, monkeypatch, request):
    """Start a server, and make its files the only archives that the library knows."""
    monkeypatch.setattr(archives, "LIST", tmp_path / "archives.csv")
    monkeypatch.setattr(archives, "FIRST_PAUSE", 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def serve(files, dataset="set"):
        host = (context := hosts.serving(files)).__enter__()
        request.addfinalizer(lambda: context.__exit__(None, None, None))
        host.write_list(archives.LIST, dataset)
        return host

    return serve


def fetched():
    return (archives.provide("set", "some terms", environment.store()) / "top/a.bin").read_bytes()


def test_every_public_dataset_lists_its_archives():
    counts = {name: len(archives.listed(entry[1])) for name, entry in catalog.PUBLIC.items()}
    assert counts == dict(zip(list(FOLDS)[2:], [15, 18, 2, 23, 18, 18, 1, 1], strict=True))
    assert archives.listed("tut2016")[0].url.endswith(
        "/TUT-acoustic-scenes-2016-development.doc.zip"
    )


def test_terms_come_first_and_audio_is_fetched_once(serve, capsys):
    host = serve({"a.zip": PACKED})
    assert fetched() == fetched() == CONTENT
    assert capsys.readouterr().err == "set: 0.0 GB to download. Licence: some terms.\n"
    assert host.offsets == [0]


@pytest.mark.parametrize("faults", [["break", 503, "break"], ["break", "no range"]])
def test_passing_failures_are_retried_from_where_they_broke(faults, serve):
    (host := serve({"a.zip": PACKED})).faults += faults
    assert fetched() == CONTENT
    assert host.offsets[1] > len(PACKED) / 3


def test_a_failed_run_leaves_no_dataset_and_the_next_resumes(serve):
    (host := serve({"b.zip": hosts.zipped({"b": "b"}), "a.zip": PACKED})).faults += [
        None,
        "break",
    ] + [500] * 9
    with pytest.raises(
        SoundsceneError, match=f"(?s)put them in .*archives:\n  a.zip from {host.url}"
    ):
        fetched()
    assert not (environment.store() / "datasets/set").exists()
    host.offsets.clear()
    assert fetched() == CONTENT
    assert len(host.offsets) == 1
    assert host.offsets[0] > 0


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(archives.time, "sleep", (slept := []).append)
    return slept


def test_the_host_says_when_to_come_back(serve, pauses):
    date = email.utils.formatdate(time.time() + 300, usegmt=True)
    serve({"a.zip": PACKED}).faults += [(429, "90"), (503, date), (403, "5"), (503, "soon")]
    assert fetched() == CONTENT
    assert pauses == pytest.approx([90, 300, 5, 0], abs=10)


def test_a_wait_of_a_day_is_left_to_the_user(serve, pauses):
    serve({"a.zip": PACKED}).faults.append((429, "86400"))
    with pytest.raises(SoundsceneError, match="asks to wait"):
        fetched()
    assert not pauses


def test_an_outage_of_minutes_is_waited_out(serve, pauses, monkeypatch):
    serve({"a.zip": PACKED}).faults += [503] * 9
    monkeypatch.setattr(archives, "FIRST_PAUSE", 1)
    assert fetched() == CONTENT
    assert sum(pauses) > 8 * 60


def test_a_refusal_is_not_retried(serve):
    (host := serve({"a.zip": PACKED})).faults.append(404)
    with pytest.raises(SoundsceneError, match="HTTP 404"):
        fetched()
    assert host.offsets == [0]


def test_a_garbled_download_is_dropped(serve):
    serve({"a.zip": PACKED}).faults.append("garble")
    with pytest.raises(SoundsceneError, match="failed its checksum"):
        fetched()
    assert fetched() == CONTENT


def test_a_users_own_archive_is_used_and_never_deleted(serve):
    host, path = serve({"a.zip": PACKED}), environment.store() / "archives/a.zip"
    path.parent.mkdir(parents=True)
    path.write_bytes(PACKED[:-1])
    with pytest.raises(SoundsceneError, match="fails its checksum"):
        fetched()
    assert path.read_bytes() == PACKED[:-1]
    path.write_bytes(PACKED)
    assert fetched() == CONTENT
    assert not host.offsets


@pytest.mark.parametrize("name", ["../out", "top/../../out", "..\\out"])
def test_nothing_is_unpacked_outside_the_folder(name, serve, tmp_path):
    serve({"a.zip": hosts.zipped({name: "x"})})
    with pytest.raises(SoundsceneError, match="outside its folder"):
        fetched()
    assert not list(tmp_path.rglob("out"))


def test_a_full_disk_is_noticed_before_the_download(serve, monkeypatch):
    host = serve({"a.zip": PACKED})
    monkeypatch.setattr(shutil, "disk_usage", lambda path: (0, 0, len(PACKED)))
    with pytest.raises(SoundsceneError, match="set SOUNDSCENE_STORE"):
        fetched()
    assert not host.offsets


def official(name, serve, files=None):
    key = catalog.PUBLIC[name][1]
    serve(files or hosts.LAYOUTS[key](), key)
    clips = stored_datasets.list_clips(Source(name=name), "")
    return clips, splits.make(clips.assign(sound=clips.content, copy=clips.content), "all", 0.2)


@pytest.mark.parametrize(
    ("name", "clips", "locations", "train", "test", "final"),
    [
        ("tut2016", 27, 15, 18, 6, (24, 3)),
        ("tut2017", 27, 15, 18, 6, (24, 3)),
        ("dcase2013", 20, 20, 16, 4, (20, 0)),
        ("tau2019", 16, 8, 6, 4, (16, 0)),
        ("esc10", 10, 10, 8, 2, (10, 0)),
        ("esc50", 15, 15, 12, 3, (15, 0)),
    ],
)
def test_official_splits(name, clips, locations, train, test, final, serve):
    table, made = official(name, serve)
    assert (len(table), table.location.nunique()) == (clips, locations)
    sizes = [(len(split.train), len(split.test)) for split in made.values()]
    assert sizes == [(train, test)] * FOLDS[name] + [final]


def test_tut2017_keeps_its_quirk(serve):
    clips, made = official("tut2017", serve)
    tested = [place for split in made.values() for place in set(clips.location[split.test])]
    assert (tested.count("a02"), tested.count("a03")) == (2, 0)


def test_tut2017_evaluation_labels_with_a_map(serve):
    clips, made = official("tut2017", serve, hosts.tut(2017, with_map=True))
    tested = clips.iloc[made["final"].test]
    assert (list(tested.label), list(tested.location)) == (list(hosts.TUT), ["b0", "b1", "b2"])


def test_dcase2013_has_the_challenges_folds(serve):
    clips, made = official("dcase2013", serve)
    assert set(clips.location[made["fold2"].test]) == {
        "bus02",
        "bus07",
        "busystreet02",
        "busystreet07",
    }


def test_a_deleted_store_is_fetched_again_and_devices_are_scored(project, serve):
    host = serve(hosts.tau("2022-mobile"), "tau2022")
    project.run("download", dataset="tau2022", model="svm")
    shutil.rmtree(environment.store())
    project.run("report", start="features")
    assert len(host.offsets) == 6
    rows = project.predictions.query("fold == '1'")
    right = (rows.label == rows.predicted).groupby(rows.file.str.extract(r"-(\w+).wav")[0]).mean()
    assert list(right.index) == ["a", "s4"]
    assert project.scores["device"] == (100 * right).to_dict()


@pytest.mark.slow
@pytest.mark.parametrize("name", catalog.PUBLIC)
def test_through_the_whole_pipeline(name, project):
    with hosts.serving(hosts.LAYOUTS[key := catalog.PUBLIC[name][1]]()) as host:
        project.take("src")
        host.write_list(project.root / "src/soundscene/data/public/archives.csv", key)
        project.set(dataset=name, folds="all")
        project.sh("dvc repro", NO_PROXY="127.0.0.1")
    assert len([key for key in project.scores["full"] if key.startswith("fold")]) == FOLDS[name]
    assert ("evaluation" in project.scores) == name.startswith("tut")
    assert set(project.predictions.file) <= set(
        spreadsheet.read(project.root / "data/run/clips.csv").file
    )
