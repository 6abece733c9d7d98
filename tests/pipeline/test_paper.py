"""The pipeline of the papers' tables."""

import contextlib
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

from projects import ROOT, jobs_in_this_process, trained
from soundscene.common import files
from soundscene.data.public import tut
from soundscene.evaluation import aggregates, metrics
from soundscene.pipeline import cells, config, finished_cells, keys, params, running
from soundscene.reports import tables

PAPER = ROOT / "paper"
TABLES = params.read_yaml(PAPER / "tables.yaml")
CELLS = params.read_yaml(PAPER / "cells.yaml")["cells"]
MADE = {"input": "audio", "shortened_to": None, "seeds": [0], "epochs": 500, "hardware": "a GPU"}
MADE |= {"phase": "full", "interval": [60, 90], "by_earlier_code": False}


def settings(cell):
    return config.stage_settings(cells.Cell.of(PAPER, cells.Choices(), cell, "full").settings, ROOT)


@pytest.fixture
def stand_in(project):
    project.take("paper")
    (project.root / "paper/params.yaml").write_text("edition: stand-in\n")
    return project


def real_results(project):
    return {path.name: path.read_bytes() for path in (project.root / "paper/real").iterdir()}


def test_every_table_has_its_stage():
    assert list(params.read_yaml(PAPER / "dvc.yaml")["stages"]) == list(TABLES)


def test_every_cell_is_used_and_valid():
    assert {cell for table in TABLES.values() for cell, _ in tables.cells(table)} == set(CELLS)
    assert all(settings(cell)["train_full"]["plan"].max_epochs is None for cell in CELLS)


def test_cells_have_the_papers_schedules():
    epochs = {"cnn2-3s": 200, "cnn1": 100, "challenge": 400, "cnn2-2013": 500}
    assert {cell: settings(cell)["train_full"]["plan"].epochs for cell in epochs} == epochs
    assert settings("cnn2-2013")["split"]["validation_share"] == 20 / 80


def test_published_classes_add_up_to_the_published_totals():
    *classes, overall = (row["published"] for row in TABLES["vij1"]["rows"])
    means = pd.DataFrame(classes, dtype=float).mean().dropna()
    assert means.tolist() == pytest.approx([overall[n] for n in means.index], abs=0.1)


def test_aggregates_keep_every_accuracy():
    labels, predicted = np.random.default_rng(0).choice(list("abc"), (2, 90))
    table = pd.DataFrame({"label": labels, "predicted": predicted, "p_a": 0, "p_b": 0, "p_c": 0})
    table = table.assign(fold=list("12") * 45, seed=[0, 1, 2] * 30)
    again = aggregates.as_predictions(aggregates.of(table))
    for column in ("fold", "seed", "label"):
        assert metrics.accuracy_by(again, column) == pytest.approx(
            metrics.accuracy_by(table, column)
        )


def test_a_table_gives_published_ours_the_difference_and_how_ours_was_made(tmp_path):
    matrices = {"1": [[1, 0], [0, 1]], "2": [[1, 0], [1, 0]]}
    runs = [{"fold": fold, "seed": 0, "confusion": matrix} for fold, matrix in matrices.items()]
    records = {("cnn2-2013", "full"): MADE | {"classes": ["a", "b"], "runs": runs}}
    tables.render(TABLES, records, out := tmp_path / "real")
    text = (out / "table5.md").read_text()
    assert "| two-layer CNN | 77.0 | 75.0 | -2.0 | 2.7 | 35.36 | +32.66 |" in text
    assert "| baseline GMM | 55.0 | not run |" in text
    assert "Ours: audio; its own schedule, 500 epochs; 1 seed; a GPU." in text
    assert "It downloads DCASE 2013, 0.4 GB." in text
    assert r"two-layer CNN & 77.0 & 75.0 & -2.0" in (out / "table5.tex").read_text()
    figures = files.read_json(out / "table5.json")["two-layer CNN"]["accuracy"]
    assert figures == {"ours": 75, "published": 77, "difference": -2}

    records["gmm2013", "full"] = records["cnn2-2013", "full"] | {"shortened_to": 5, "epochs": 5}
    tables.render(TABLES, records, out)
    text = (out / "table5.md").read_text()
    assert "| baseline GMM | 55.0 | 75.0 (b) |" in text
    assert "(b) Audio; **shortened** to 5 epochs; 1 seed; a GPU." in text


def test_the_committed_tables_follow_from_the_committed_cells(tmp_path):
    shutil.copytree(PAPER, tmp_path / "paper")
    finished_cells.write_tables(tmp_path / "paper", "real")
    for path in (PAPER / "real").glob("*.json"):
        assert path.read_text() == (tmp_path / "paper/real" / path.name).read_text()


def small_tut():
    """The manifest's rows and the log-mels of 16 development clips and 4 evaluation clips."""
    folds = [*"1234" * 4, *["evaluation"] * 4]
    rows = [
        [f"{n}.npy", "park" if n // 4 % 2 or n == 19 else "bus", f"p{n}", f]
        for n, f in enumerate(folds)
    ]
    log_mels = np.random.default_rng(0).normal(size=(20, 24, 1501)).astype(np.float32)
    log_mels[[label == "park" for _, label, *_ in rows], ::2] += 1
    return rows, log_mels


SMALL_CELLS = """
defaults: {dataset: tut2016, model: cnn2, seq_len: 10, seeds: [0], folds: [1, 2], data: unused,
           full_epochs: null, max_epochs: null, models.cnn2.network.kernels: [4, 4]}
cells:
  a: {full_epochs: 3, short: {full: 1}}
  b: {dataset: tut2017, folds: [1], model: svm}
  c: {dataset: dcase2013, model: svm}
"""
SMALL_TABLES = """
table2:
  {title: T, heading: System, download: nothing, columns: [{name: accuracy}],
   rows: [{name: A, cell: a, published: [1]}, {name: B, cell: b, published: [1]},
          {name: C, cell: c, published: [1]}]}
"""


@pytest.fixture
def small_paper(project):
    (paper := project.root / "paper").mkdir()
    (paper / "cells.yaml").write_text(SMALL_CELLS)
    (paper / "tables.yaml").write_text(SMALL_TABLES)
    return paper


def test_cells_from_log_mels_are_kept_as_aggregates_and_replaced_only_by_better(
    small_paper, project, tmp_path, monkeypatch, capsys
):
    rows, log_mels = small_tut()
    (folder := tmp_path / "tut").mkdir()
    pd.DataFrame(rows, columns=["file", "label", "location", "fold"]).to_csv(
        folder / "manifest.csv", index=False
    )
    for (name, *_), clip in zip(rows, log_mels, strict=True):
        np.save(folder / name, clip)

    def run(schedule, more=""):
        shutil.rmtree(tmp_path / "store", ignore_errors=True)  # as on a new machine
        (small_paper / "params.yaml").write_text(
            f"schedule: {schedule}\nlog_mels: {folder}\n{more}"
        )
        with jobs_in_this_process(), contextlib.chdir(project.root):
            running.run("table", "table2")
        return len(trained(capsys.readouterr().err)), (small_paper / "real/table2.md").read_text()

    with pytest.raises(SystemExit, match="must hold TUT 2016's 1,170 development clips"):
        run("short")
    monkeypatch.setattr(tut, "DEVELOPMENT_CLIPS", 16)
    monkeypatch.setattr(tut, "EVALUATION_CLIPS", 4)
    jobs, text = run("short")
    assert jobs == 3 and "**shortened** to 1 epochs" in text and "| C | 1 | not run |" in text
    assert ".npy" not in (small_paper / "real/cells.jsonl").read_text()
    thirds = finished_cells.read(small_paper / "real")["b", "full"]["runs"][0]["confusion"]
    assert thirds == [[9, 0], [0, 3]]
    assert run("short") == (0, text)
    jobs, text = run("paper")
    assert jobs == 2 and "shortened" not in text
    assert run("short") == (0, text)

    def edited(*arguments, of_training=keys.of_training):
        return of_training(*arguments) | {"code": "edited"}

    monkeypatch.setattr(keys, "of_training", edited)
    jobs, marked = run("paper", "earlier_code: keep")
    assert jobs == 0 and "by an earlier version of the code" in marked
    assert run("paper") == (3, text)
    np.save(folder / "19.npy", 2 * log_mels[19])
    assert run("paper")[0] == 1


@pytest.mark.slow
def test_the_command_for_a_gpu_needs_no_dvc_or_audio_library_and_resumes(small_paper, project):
    for name in ("src", "benchmarks", "tests/gpu", "paper/on_gpu.py"):
        project.take(name)
    project.edit("data/public/tut.py", "DEVELOPMENT_CLIPS, EVALUATION_CLIPS = 16, 4")
    absent = ["dvc", "librosa", "soundfile", "soxr", "av", "requests", "jinja2"]
    (project.root / "bare").mkdir()
    (project.root / "bare/sitecustomize.py").write_text(
        f"import sys; sys.modules |= dict.fromkeys({absent})"
    )
    rows, log_mels = small_tut()
    for name, part in {"development": slice(16), "evaluation": slice(16, 20)}.items():
        packed = {"medians": np.int16([[[0]]]), "residuals": np.int8(4 * log_mels[part])}
        np.savez(project.root / name, rows=rows[part], **packed)

    def run(arguments):
        command = f"{sys.executable} paper/on_gpu.py --device cpu --out out {arguments}"
        return project.sh(command, PYTHONPATH=str(project.root / "bare"))

    assert "The time is up" in run("development.npz --minutes 0.01")
    output = run("")
    assert "skipped" in output and "plain, eager" in output and len(trained(output)) == 2
    output = run("evaluation.npz")
    assert "== benchmark" not in output and trained(output) == {"svm-fold1-seed0"}
    assert list(finished_cells.read(project.root / "out")) == [("a", "full"), ("b", "full")]


@pytest.mark.slow
def test_cells_share_their_trainings_with_experiments(stand_in):
    before = real_results(stand_in)
    assert len(trained(stand_in.sh("dvc repro paper/dvc.yaml:table5"))) == 4
    assert "STAND-IN" in (stand_in.root / "paper/stand-in/table5.md").read_text()
    assert real_results(stand_in) == before

    # params.yaml has [8, 8], which the cell did not use.
    changes = cells.overrides(PAPER, cells.Choices(edition="stand-in"), "cnn2-2013", "full")
    stand_in.set(**changes, **{"models.cnn2.network.kernels": [128, 256]})
    assert len(trained(stand_in.sh("dvc repro train_nonfull"))) == 2
    assert not trained(stand_in.sh("dvc repro train_full"))


@pytest.mark.slow
def test_all_tables(stand_in):
    stand_in.sh("dvc repro paper/dvc.yaml")
    out = stand_in.root / "paper/stand-in"
    assert "not run" not in "".join(path.read_text() for path in out.glob("*.md"))
    assert all(
        len(files.read_json(out / f"{name}.json")) > 1 for name in TABLES if name != "figure3"
    )
    assert (out / "figure3.png").exists()
