"""A season of recordings: ``predict --out``, clock times, ``summarize`` and a live stream."""

import io
import json
import queue
import signal
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import soundfile

from projects import save, scene
from soundscene.audio import live
from soundscene.cli import main
from soundscene.data import own
from soundscene.inference import season, sharing

NIGHT = "in/north/20250501_235950.WAV"
WALK = np.r_[scene("low", 20), scene("high", 15)]


@pytest.fixture
def predict(model_folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / NIGHT, WALK)
    save(tmp_path / "in/south/SM_20250502_060000.wav", scene("middle", 12))

    def predict(*arguments):
        main(["predict", str(model_folder), "--timeline", *arguments])
        return capsys.readouterr()

    return predict


@pytest.fixture
def summarize(capsys):
    def summarize(*arguments):
        main(["summarize", *map(str, arguments)])
        return capsys.readouterr().out.splitlines()

    return summarize


def results(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.[wW]*.*"))


def test_a_second_run_does_only_what_is_new_or_changed(predict, tmp_path):
    assert "Wrote 2 result(s) to out; 0 were" in predict("in", "--out", "out").err
    assert results(tmp_path / "out") == [f"{NIGHT[3:]}.csv", "south/SM_20250502_060000.wav.csv"]
    assert "Wrote 0 result(s) to out; 2 were" in predict("in", "--out", "out").err

    save(tmp_path / NIGHT, scene("middle", 35))
    save(tmp_path / "in/north/new.flac", scene("low"))
    assert "Wrote 2 result(s) to out; 0 were" in predict("in/north", "--out", "out").err
    assert pd.read_csv(tmp_path / f"out/{NIGHT[3:]}.csv").label.tolist() == ["middle"]
    (tmp_path / "out/north/new.flac.csv").unlink()
    (tmp_path / "in").rename(tmp_path / "moved")
    assert "Wrote 1 result(s) to out; 2 were" in predict("moved", "--out", "out").err


def test_a_failure_is_listed_at_the_end_and_leaves_no_old_result(predict, tmp_path):
    predict("in", "--out", "out")
    (tmp_path / NIGHT).write_bytes((tmp_path / NIGHT).read_bytes()[:5000])
    with pytest.raises(SystemExit, match=f"1 file.*\n  {NIGHT}: it is cut off"):
        predict("in", "--out", "out")
    assert results(tmp_path / "out") == ["south/SM_20250502_060000.wav.csv"]


def test_worker_processes_give_the_same_results_failures_and_warnings(
    predict, tmp_path, monkeypatch, capsys
):
    save(tmp_path / "in/fast.wav", scene("low", rate=96000), 96000)
    predict("in", "--out", "threads")
    (tmp_path / "in/empty.wav").touch()
    monkeypatch.setenv("SOUNDSCENE_WORKERS", "2")
    monkeypatch.setattr(sharing, "_MANY_HOURS", 0)
    # Only this process would notice, so a result proves that a worker made it.
    monkeypatch.setattr("soundscene.inference.model.Follower", None)
    with pytest.raises(SystemExit, match="1 file.*\n  in/empty.wav: it is empty"):
        predict("in", "--out", "processes")
    assert "warning: Recordings at 96 kHz" in capsys.readouterr().err
    assert results(tmp_path / "processes") == results(tmp_path / "threads")
    for name in results(tmp_path / "threads"):
        ours, theirs = (pd.read_csv(tmp_path / out / name) for out in ("processes", "threads"))
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-4)


def test_other_results_are_never_mixed_in_or_overwritten(predict, model, tmp_path):
    predict("in/north", "--out", "out")
    for change in (
        ["--smooth", "5"],
        ["--no-unknown"],
        ["--format", "json"],
        ["--timezone", "UTC"],
    ):
        with pytest.raises(SystemExit, match=f"results of another {change[0]}"):
            predict("in/north", "--out", "out", *change)
    with pytest.raises(SystemExit, match="these recordings lie elsewhere"):
        predict("in/south", "--out", "out")
    model.save("other")
    about = json.loads((tmp_path / "other/model.json").read_text())
    about["ensemble"][0]["temperature"] = 2.0
    (tmp_path / "other/model.json").write_text(json.dumps(about))
    with pytest.raises(SystemExit, match="results of another model"):
        main(["predict", "other", "in/north", "--timeline", "--out", "out"])

    (tmp_path / f"{NIGHT}.txt").write_text("mine")
    with pytest.raises(SystemExit, match="is not as this command wrote it"):
        predict("in", "--out", "in", "--format", "audacity")
    assert (tmp_path / f"{NIGHT}.txt").read_text() == "mine"


def test_a_corrected_result_outlives_a_change_of_its_recording(predict, tmp_path):
    predict("in", "--out", "in", "--format", "audacity")
    (tmp_path / f"{NIGHT}.txt").write_text("corrected")
    (tmp_path / NIGHT).touch()
    with pytest.raises(SystemExit, match="is not as this command wrote it"):
        predict("in", "--out", "in", "--format", "audacity")
    assert (tmp_path / f"{NIGHT}.txt").read_text() == "corrected"


def test_a_run_goes_on_after_a_crash_and_two_runs_do_not_share_a_folder(predict, tmp_path):
    predict("in", "--out", "out")
    journal = tmp_path / "out/.soundscene/done.jsonl"
    journal.write_bytes(journal.read_bytes()[:-9])
    assert "Wrote 1 result(s)" in predict("in", "--out", "out").err
    with (
        season.Season(tmp_path / "new", [tmp_path], {}, ""),
        pytest.raises(SystemExit, match="Another"),
    ):
        predict("in", "--out", "new")


@pytest.mark.parametrize("format", ["audacity", "raven"])
def test_a_timeline_beside_its_recording_is_training_data(format, predict, tmp_path):
    predict("in", "--out", "in", "--format", format)
    assert own.list_clips(tmp_path / "in")[["file", "label", "location"]].to_numpy().tolist() == [
        [f"{NIGHT[3:]}#t=0,20", "low", "north"],
        [f"{NIGHT[3:]}#t=20,35", "high", "north"],
        ["south/SM_20250502_060000.wav#t=0,12", "middle", "south"],
    ]


def test_clock_times(predict, tmp_path):
    save(tmp_path / "in/walk.wav", scene("low"))

    def starts(*options):
        out, err = predict("in", "--clock", "--format", "csv", *options)
        assert out.startswith("file,start,end,label,probability,start_time,end_time\n")
        assert "give no start" in err and ("state no time zone" in err) == (not options)
        return pd.read_csv(io.StringIO(out)).start_time.fillna("").tolist()

    assert starts() == [
        "2025-05-01T23:59:50+00:00",
        "2025-05-02T00:00:10+00:00",
        "2025-05-02T06:00:00",
        "",
    ]
    assert starts("--timezone", "-05:00")[1:3] == [
        "2025-05-01T19:00:10-05:00",
        "2025-05-02T06:00:00-05:00",
    ]


@pytest.mark.parametrize("format", ["csv", "json"])
def test_a_scene_that_crosses_midnight_is_divided(format, predict, summarize):
    predict("in", "--out", "out", "--format", format)
    assert summarize("out") == [
        "site,date,hour,label,seconds,share",
        "north,2025-05-01,23,low,10,1",
        "north,2025-05-02,0,high,15,0.6",
        "north,2025-05-02,0,low,10,0.4",
        "south,2025-05-02,6,middle,12,1",
    ]
    assert summarize("out", "--timezone", "Asia/Kolkata", "--by", "hour")[1:] == [
        f"north,5,high,15,{15 / 35:.12g}",
        f"north,5,low,20,{20 / 35:.12g}",
        "south,6,middle,12,1",
    ]


def test_summary_of_one_file_over_a_change_of_clocks_with_its_page(summarize, tmp_path):
    (tmp_path / "all.csv").write_text(
        "file,start,end,label,probability,start_time,end_time\n"
        "x/<b>/a.wav,0,10800,'=1+1,1,2025-10-25T23:30:00+00:00,\n"
        "x/<b>/b.wav,0,60,rain,1,2025-11-20T00:00:00+00:00,\n"
        "x/c/a.wav,0,60,rain,1,,\n"
    )
    report = tmp_path / "season.html"
    assert summarize(tmp_path / "all.csv", "--timezone", "Europe/Helsinki", "--report", report)[
        1:
    ] == [
        "<b>,2025-10-26,2,'=1+1,1800,1",
        "<b>,2025-10-26,3,'=1+1,7200,1",
        "<b>,2025-10-26,4,'=1+1,1800,1",
        "<b>,2025-11-20,2,rain,60,1",
        "c,,,rain,60,1",
    ]
    page = report.read_text()
    assert "<h2>&lt;b&gt;</h2>" in page
    assert 'title="2025-10-26, 03:00: =1+1 100%"' in page
    assert 'title="2025-10-26, 05:00: no recording"' in page
    assert "24 days with no recording" in page


def test_what_cannot_be_summarized(summarize, tmp_path):
    with pytest.raises(SystemExit, match="holds no timelines"):
        summarize(tmp_path)
    (tmp_path / "a.csv").write_text(
        "file,start,end,label,start_time\na.wav,0,1,rain,01/05/2025 06:30"
    )
    with pytest.raises(SystemExit, match="a.csv, row 2: '01/05/2025 06:30' is not a time like"):
        summarize(tmp_path)


def as_piped(samples, rate=16000):
    """A WAV stream whose header claims far too little, as a recorder's does after some hours."""
    soundfile.write(content := io.BytesIO(), samples, rate, format="WAV")
    return content.getvalue()[:40] + (1000).to_bytes(4, "little") + content.getvalue()[44:]


def test_a_live_scene_is_printed_within_the_stated_delay_and_ctrl_c_gives_the_last(model_folder):
    command = [sys.executable, "-m", "soundscene", "predict", model_folder, "-", "--timeline"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*command, "--format", "audacity"], **pipes) as process:
        lines = queue.Queue()
        threading.Thread(target=lambda: [*map(lines.put, process.stdout)], daemon=True).start()
        process.stdin.write(as_piped(np.r_[scene("low", 20), scene("high", 46)]))
        process.stdin.flush()
        assert lines.get(timeout=120) == b"0.000000\t20.000000\tlow\n"
        process.send_signal(signal.SIGINT)
        process.stdin.close()
        assert lines.get(timeout=120).endswith(b"\thigh\n")
    assert process.returncode == 0


def test_a_stream_gives_the_timeline_of_its_file_in_flat_memory(model, tmp_path):
    def follow(minutes):
        samples = np.tile(np.r_[scene("low", 35), np.zeros(32000), scene("high", 23)], minutes)
        pipe = live.Pipe(io.BytesIO(as_piped(samples)))
        tracemalloc.start()
        with (
            live.opened(pipe) as sound,
            model.following(sound, smooth=10, unknown=True, live=True) as follower,
        ):
            segments = list(follower)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return samples, segments, peak

    samples, segments, peak = follow(2)
    for ours, theirs in zip(
        segments, model.timeline(save(tmp_path / "a.wav", samples)), strict=True
    ):
        assert ours == pytest.approx(theirs, abs=1e-4)
    assert follow(5)[2] < peak + 2e5  # three more minutes are 2 MB of frames


@pytest.mark.parametrize("format", ["AU", "FLAC", "OGG", "MP3"])
def test_streams_of_other_formats_give_a_plain_result(format, predict, monkeypatch):
    soundfile.write(content := io.BytesIO(), scene("low", 6), 16000, format=format)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.getvalue())))
    printed = predict("-", "--format", "csv", "--no-unknown")
    assert pd.read_csv(io.StringIO(printed.out))[["file", "label"]].values.tolist() == [
        ["-", "low"]
    ]
    assert printed.err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "is empty"), (b"\1" * 50_000, "cannot be decoded")],
    ids=["empty", "raw"],
)
def test_a_stream_without_a_header(content, cause, predict, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    with pytest.raises(SystemExit, match=f"The stream {cause}.*arecord -t wav"):
        predict("-")
