"""Whole runs, from recordings to scores and a saved model."""

import datetime
import shutil

import numpy as np
import pytest
import soundfile
import torch

import soundscene
from projects import DEFAULTS, PITCHES, SMALL_DEMO, save, scene
from soundscene.cli import main
from soundscene.evaluation import metrics

MODELS = [name for name in DEFAULTS.models if "modern_" not in name and name != "clap"]


def assert_saved_model_agrees(project, folder="data/own"):
    model, rows = soundscene.load(project.root / "data/model"), project.predictions
    rows = rows[rows.phase == "full"]
    answers = [model.predict(project.root / folder / name) for name in rows.file]
    chances = [list(answer.probabilities.values()) for answer in answers]
    np.testing.assert_allclose(chances, metrics.probabilities(rows), atol=1e-4)


def write_log_mels(project, make, count=24):
    """Replace the recordings. ``make(n)`` gives a clip's (log-mels, label, location, fold)."""
    shutil.rmtree(folder := project.root / "data/own")
    folder.mkdir()
    rows = ["file,label,location,fold"]
    for number in range(count):
        log_mels, *cells = make(number)
        np.save(folder / f"{number}.npy", log_mels)
        rows.append(",".join(map(str, [f"{number}.npy", *cells])))
    (folder / "manifest.csv").write_text("\n".join(rows))


def striped(number, bands=40, frames=60):
    log_mels = np.random.default_rng(number).normal(size=(bands, frames))
    log_mels[number % 2 :: 2] += 2
    return log_mels, number % 2, number, ("1", "2", "evaluation")[number % 3]


@pytest.mark.parametrize("model", MODELS)
def test_every_system_runs_and_its_saved_model_agrees(model, project):
    project.run(model=model)
    assert ("nonfull" in project.scores) == (
        model in ("cnn2", "cnn2_mfcc", "cnn1", "mlp", "mlp2017")
    )
    assert_saved_model_agrees(project)


@pytest.mark.parametrize("model", ["cnn2", "modern", "gmm2016", "vij_cnn"])
def test_ready_made_log_mels(model, project):
    write_log_mels(project, lambda number: striped(number, bands=23, frames=5 + 3 * number))
    project.run("report", model=model)
    assert project.scores["input"].startswith("ready-made log-mels, 23 bands")
    assert ("MFCCs derived" in project.scores["input"]) == (model == "gmm2016")
    assert_saved_model_agrees(project)
    with pytest.raises(soundscene.SoundsceneError, match="does not know how they were made"):
        soundscene.load(project.root / "data/model").predict(scene("low"), sr=16000)


def test_any_models_can_be_fused(project):
    def log_chances(**changes):
        rows = project.run(**changes).predictions
        return np.log(metrics.probabilities(rows[rows.phase == "full"]))

    expected = 2 * log_chances(model="cnn2") + 0.5 * log_chances(model="svm")
    fused = log_chances(model="both", **{"models.both": {"fuse": {"cnn2": 2, "svm": 0.5}}})
    np.testing.assert_allclose(fused, torch.tensor(expected).log_softmax(1), atol=1e-4)
    assert_saved_model_agrees(project)


@pytest.mark.parametrize("model", [pytest.param("cnn2", marks=pytest.mark.slow), "modern_texture"])
def test_hearing_only_the_location_scores_near_chance(model, project):
    colours = np.random.default_rng(0).normal(0, 2, (40, 20, 1))

    def accuracy(location):
        def make(n):
            noise = np.random.default_rng(n).normal(size=(20, 50))
            return colours[n // 8] + noise, n // 8 % 4, location(n), ""

        write_log_mels(project, make, 320)
        sizes = {"models.cnn2.network.kernels": [32, 64], "max_epochs": 20}
        return project.run(
            "evaluate", model=model, folds=[1, 2, 3, 4], full_epochs=20, **sizes
        ).scores["full"]["accuracy"]

    assert accuracy(lambda n: n // 8) < 45  # chance is 25
    assert accuracy(lambda n: n) > 70  # so a leak would show


@pytest.mark.parametrize("model", ["cnn2", "modern"])
def test_test_clips_steer_nothing(model, project):
    def learned(make):
        write_log_mels(project, make)
        shutil.rmtree(project.root.parent / "store", ignore_errors=True)
        project.run("train_full", model=model)
        return [path.read_bytes() for path in sorted(project.root.glob("data/run/*/*.safetensors"))]

    def spoiled(number):
        log_mels, label, location, fold = striped(number)
        return (
            (log_mels, label, location, fold)
            if fold == "2"
            else (9 - 5 * log_mels, 1 - label, location, fold)
        )

    assert len(before := learned(striped)) == 2
    assert learned(spoiled) == before


def test_scores_follow_from_the_predictions(project):
    write_log_mels(
        project, lambda n: (np.random.default_rng(n).normal(size=(40, 60)), *striped(n)[1:])
    )
    scores, rows = project.run(folds="all", seeds=[0, 1]).scores, project.predictions
    assert list(rows)[:7] == ["file", "location", "phase", "fold", "seed", "label", "predicted"]
    right = (
        (rows.label == rows.predicted)
        .groupby([rows.phase, rows.fold, rows.seed, rows.label])
        .mean()
    )
    by_fold = 100 * right.groupby(level=[0, 1, 2]).mean()
    by_seed = by_fold["full"].drop("final").groupby("seed").mean()
    assert scores["full"]["accuracy"] == pytest.approx(by_seed.mean(), abs=0.01)
    assert scores["full"]["sd"] == pytest.approx(by_seed.std(), abs=0.01)
    assert scores["nonfull"]["fold2"] == pytest.approx(by_fold["nonfull", "2", "0"], abs=0.01)
    assert scores["evaluation"]["accuracy"] == pytest.approx(
        by_fold["full", "final"].mean(), abs=0.01
    )
    assert scores["converged_epoch"] == {"fold1": 2, "fold2": 2, "final": 2}
    assert scores["cut_short"].startswith("nonfull, by max_epochs; too few checks")

    model = soundscene.load(project.root / "data/model")
    assert model.description.calibrated
    final = rows[(rows.phase == "full") & (rows.file == "2.npy")]
    chances = model.predict(project.root / "data/own/2.npy").probabilities
    np.testing.assert_allclose(
        list(chances.values()), metrics.probabilities(final).mean(0), atol=1e-5
    )


def test_a_run_that_tests_nothing_says_so(project, capsys):
    project.run("report", model="svm", folds=["final"])
    assert project.scores == {"data": "own"}
    assert "not measured" in capsys.readouterr().out
    assert not soundscene.load(project.root / "data/model").description.calibrated


def test_two_clips_a_class(project):
    for path in project.root.glob("data/own/*/[2-9].wav"):
        path.unlink()
    assert np.isfinite(list(project.run(model="modern", folds="all").scores["full"].values())).all()
    with pytest.raises(SystemExit, match="Record each class at a third location"):
        project.run(model="cnn2")


def test_only_new_clips_are_extracted(project, capsys):
    project.run("features")
    for take in range(10):
        save(project.root / f"data/own/low/new{take}.wav", scene("low", seed=900 + take))
    project.run("features")
    assert "Extracted 10 clips; 24 were in the store" in capsys.readouterr().err


def test_check_and_training_name_every_fault_at_once(project, capsys):
    own = project.root / "data/own"
    main(["check", str(own)])
    assert "Ready to train: 24 clips, 3 classes, 4 folds" in capsys.readouterr().out

    (own / "low/empty.wav").touch()
    (own / "high/cut.wav").write_bytes((own / "high/0.wav").read_bytes()[:9000])
    save(own / "low/silent.wav", np.zeros(16000))
    save(own / "low/clipped.wav", np.clip(9 * scene("low"), -1, 1))
    save(own / "low/copy.flac", *soundfile.read(own / "low/0.wav", dtype="int16"))
    save(own / "rare/0.wav", scene("low", rate=8000), 8000)
    damage = "(?s)2 damaged.*high/cut.wav: it is cut off.*low/empty.wav: it is empty"
    with pytest.raises(SystemExit, match=damage):
        main(["check", str(own)])
    shown, said = capsys.readouterr()
    assert "cannot be tested on a new one:\n  rare" in said
    for line in (
        "low/silent.wav",
        "low/clipped.wav",
        "low/0.wav = low/copy.flac",
        "rare: mostly 8000 Hz",
    ):
        assert f"\n  {line}" in shown
    with pytest.raises(SystemExit, match=damage):
        project.run("features")


def test_unknown_locations_are_said_beside_the_score(project, capsys):
    project.run("report", model="svm")
    assert "too high" in project.scores["locations"]
    assert "locations: not known" in capsys.readouterr().out
    assert "Locations are not known" in (project.root / "data/report.html").read_text()
    write_log_mels(project, striped)
    assert "locations" not in project.run("report").scores


def test_a_file_that_may_be_cut_off_is_named_in_the_report(project):
    content = (
        path := save(project.root / "data/own/low/note.ogg", scene("low", 9, 55))
    ).read_bytes()
    path.write_bytes(content[: content.rindex(b"OggS")])
    page = (project.run("report", model="svm").root / "data/report.html").read_text()
    assert "1 file(s) may be cut off:\n  low/note.ogg" in page


@pytest.mark.slow
def test_one_long_clip_hardly_moves_the_probabilities(project):
    def log_loss(frames_of_the_first):
        def make(number):
            rng = np.random.default_rng(number)
            frames = frames_of_the_first if number == 0 else 100
            log_mels = rng.normal(size=(20, frames)) + rng.normal(0, 0.5, (20, 1))
            log_mels[number % 2 :: 2] += 0.3
            return log_mels, number % 2, number, number // 2 % 4 + 1

        write_log_mels(project, make, 80)
        return project.run("evaluate", model="modern_texture", folds="all").scores["full"][
            "log_loss"
        ]

    assert log_loss(2 * 3600 * 50) == pytest.approx(log_loss(100), abs=0.08)


def test_demo_scores_differ_in_a_row_that_says_synthetic(project):
    project.set(dataset="demo", data="none", **{"datasets.demo.synthesis": SMALL_DEMO})
    rows = [project.run("evaluate", model=name).scores["synthetic"] for name in ("svm", "gmm2013")]
    assert rows[0] != rows[1]
    assert all("synthetic" in row for row in rows)


def test_labels_stay_text(project):
    names = dict(zip(PITCHES, ["=1+1", "<script>x<", "$\\frac{$ NA"], strict=True))
    for old, new in names.items():
        (project.root / "data/own" / old).rename(project.root / "data/own" / new)
    for take in range(4):  # wrong labels, so that there are mistakes to show
        save(project.root / f'data/own/=1+1/"><img {take}.wav', scene("low", seed=700 + take))
    project.run("report", model="svm", folds="all")
    page = (project.root / "data/report.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;x&lt;" in page
    assert "&#34;&gt;&lt;img" in page
    assert '<audio controls src="data:audio/mpeg' in page
    assert "\n'=1+1," in (project.root / "metrics/per_class.csv").read_text()
    assert set(project.predictions.label) == set(names.values())
    assert soundscene.load(project.root / "data/model").labels == sorted(names.values())


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_a_missing_gpu_is_a_clear_error(project, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_DEVICE", "cuda")
    with pytest.raises(SystemExit, match="torch finds no GPU"):
        project.run()


def test_the_report_says_what_was_trained_how_well_and_what_to_do(project):
    for take in range(3):  # wrong labels, so that one class is weak
        save(project.root / f"data/own/high/wrong{take}.wav", scene("low", seed=700 + take))
    project.run("report", model="svm", folds="all")
    page = " ".join((project.root / "data/report.html").read_text().split())
    right = project.predictions.label == project.predictions.predicted
    recall = 100 * right[project.predictions.label == "high"].mean()
    precision = 100 * right[project.predictions.predicted == "high"].mean()
    assert f"{datetime.date.today():%B %Y}, on 27 clips: 54 seconds of sound" in page
    assert f"right {project.scores['full']['accuracy']:.0f}% of the time" in page
    assert f"<td>high<td>11<td>0.006<td>11 <td>{recall:.0f}<td>{precision:.0f}" in page
    assert f"Record high at new places: {100 - recall:.0f}% of it is missed" in page
    assert "Training curves" not in page
