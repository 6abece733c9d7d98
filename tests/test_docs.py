"""The commands that the README and the tutorial give."""

import re
import shutil

import numpy as np
import pytest

from projects import ROOT, SMALL_DEMO, record_scenes, save, scene, shell
from soundscene.common import files

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def commands(page):
    return re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def test_tutorial_from_a_wheel_with_the_checkout_gone(tmp_path, project):
    for name in ("pyproject.toml", "README.md", "src", "dvc.lock"):
        project.take(name)
    install = "pip install -q --no-index --no-deps --no-build-isolation --target ../site ."
    project.sh(install)
    shutil.rmtree(project.root)
    installed = {"PYTHONPATH": str(tmp_path / "site")}

    record_scenes(tmp_path / "recordings", each=2)
    (tmp_path / "recordings/low").rename(tmp_path / "recordings/park")
    save(tmp_path / "walk.wav", np.concatenate([scene("low", 20), scene("high", 20)]))
    save(tmp_path / "season/north/20250501_063000.WAV", scene("high", 12))
    steps = commands("docs/tutorial.md")
    # Exporting modern takes a minute, and has a test of its own.
    output = shell("".join(step for step in steps if "export" not in step), tmp_path, **installed)
    assert "Extracted 2 clips; 6 were in the store" in output
    made = tmp_path / "my-scenes"
    assert [
        line.split("\t")[2] for line in (made / "data/own/walk.txt").read_text().splitlines()
    ] == [
        "park",
        "high",
    ]
    assert "north,2025-05-01,6,high,12,1" in (made / "shares.csv").read_text()
    assert not list(made.rglob("*.py"))
    assert "Nothing was written" in shell(
        "soundscene init my-scenes", tmp_path, fails=True, **installed
    )

    with open(tmp_path / "site/soundscene/inference/packaging.py", "a") as file:
        file.write("UPGRADED = True\n")
    assert re.findall("Running stage '(.*)'", shell("dvc repro", made, **installed)) == [
        "config",
        "package",
    ]


def readme_block(number):
    return commands("README.md")[number].replace("source .venv/bin/activate", "")


def test_the_readmes_experiments(project):
    assert re.findall(r"^make \w+", readme_block(0), re.MULTILINE) == ["make repro", "make test"]
    shutil.rmtree(project.root / "data/own")
    project.set(dataset="demo", **{"datasets.demo.synthesis": SMALL_DEMO})
    output = project.sh(readme_block(1))
    assert "demo (synthetic)" in output
    assert "full.log_loss" in output


@pytest.mark.slow
def test_the_readmes_own_recordings(project):
    shutil.move(project.root / "data/own", project.root / "data/aside")
    save(project.root / "walk.wav", scene("middle", 5))
    output = project.sh(readme_block(2).replace("/path/to/recordings", "data/aside"))
    assert "middle" in output.splitlines()[-1]


def test_figures_that_link_to_a_table_are_the_tables():
    """Such a link's title names the entry: [77.8](table3.md "two-layer CNN, full, ours")."""
    pattern = r'\[\**([\d.]+)\**\]\((\S*paper/real/\w+)\.md(?: "(.*?)")?\)'
    quotes = [(page, *quote) for page in PAGES for quote in re.findall(pattern, page.read_text())]
    assert ROOT / "README.md" in {page for page, *_ in quotes}
    for page, figure, table, title in quotes:
        row, column, kind = title.split(", ")
        rows = files.read_json(page.parent / f"{table}.json")
        entries = {re.sub("[*`]", "", name): entry for name, entry in rows.items()}
        assert figure == f"{entries[row][column][kind]:.1f}", (page.name, title)


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!http)([^)# ]+)", page.read_text())
    ]
    assert links
    assert [link for page, link in links if not (page.parent / link).exists()] == []
