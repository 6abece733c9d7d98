"""The pipeline of the papers' tables."""

import pandas as pd
import pytest

from projects import ROOT, trained
from soundscene.common import files
from soundscene.pipeline import cells, config, params
from soundscene.reports import tables

PAPER = ROOT / "paper"
TABLES = params.read_yaml(PAPER / "tables.yaml")
CELLS = params.read_yaml(PAPER / "cells.yaml")["cells"]


def settings(cell):
    return config.stage_settings(cells.settings(PAPER, "real", cell), ROOT)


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
    assert {cell for table in TABLES.values() for cell in tables.cells(table)} == set(CELLS)
    assert all(settings(cell)["train_full"]["plan"].max_epochs is None for cell in CELLS)


def test_cells_have_the_papers_schedules():
    epochs = {"cnn2-3s": 200, "cnn1": 100, "challenge": 400, "cnn2-2013": 500}
    assert {cell: settings(cell)["train_full"]["plan"].epochs for cell in epochs} == epochs
    assert settings("cnn2-2013")["split"]["validation_share"] == 20 / 80


def test_published_classes_add_up_to_the_published_totals():
    *classes, overall = (row["published"] for row in TABLES["vij1"]["rows"])
    means = pd.DataFrame(classes, dtype=float).mean().dropna()
    assert means.tolist() == pytest.approx([overall[n] for n in means.index], abs=0.1)


def test_a_table_gives_published_ours_and_the_difference(tmp_path):
    rows = {"fold": list("1122"), "label": list("abab"), "predicted": list("abaa")}
    tables.render(
        TABLES,
        "table5",
        {"cnn2-2013": pd.DataFrame(rows).assign(phase="full", seed=0)},
        tmp_path / "real",
    )
    text = (tmp_path / "real/table5.md").read_text()
    assert "| two-layer CNN | 77.0 | 75.0 | -2.0 | 2.7 | 35.36 | +32.66 |" in text
    assert "| baseline GMM | 55.0 | not run |" in text
    assert r"two-layer CNN & 77.0 & 75.0 & -2.0" in (tmp_path / "real/table5.tex").read_text()
    figures = files.read_json(tmp_path / "real/table5.json")["two-layer CNN"]["accuracy"]
    assert figures == {"ours": 75, "published": 77, "difference": -2}
    assert (tmp_path / "real/README.md").read_text().count("not run") == len(TABLES) - 1


@pytest.mark.slow
def test_cells_share_their_trainings_with_experiments(stand_in):
    before = real_results(stand_in)
    assert len(trained(stand_in.sh("dvc repro paper/dvc.yaml:table5"))) == 4
    assert "STAND-IN" in (stand_in.root / "paper/stand-in/table5.md").read_text()
    assert real_results(stand_in) == before

    # params.yaml has [8, 8], which the cell did not use.
    changes = cells.overrides(PAPER, "stand-in", "cnn2-2013")
    stand_in.set(**changes, **{"models.cnn2.network.kernels": [128, 256]})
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
