"""``soundscene upgrade``, and `compare` across a change of labels."""

import contextlib
import shutil
import subprocess

import pytest

import soundscene
from projects import ROOT, record_scenes, scene, shell
from soundscene.cli import main
from soundscene.pipeline import params

FIRST_RELEASE = "708bc4b"


@pytest.fixture
def old_project(tmp_path):
    """Made and trained by the first release itself."""
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout lacks the history of the first release")
    (old := tmp_path / "old").mkdir()
    subprocess.run(["tar", "x"], cwd=old, input=archive.stdout, check=True)
    shell("python -m soundscene init mine", tmp_path, PYTHONPATH=str(old / "src"))
    record_scenes(tmp_path / "mine/data/own", each=2)
    run = "dvc exp run -n old -S dataset=own -S model=svm -S models.svm.network.c=3"
    shell(run, tmp_path / "mine", PYTHONPATH=str(old / "src"))
    return tmp_path / "mine"


@pytest.mark.slow
def test_a_project_of_the_first_release(old_project):
    before = soundscene.load(old_project / "data/model").predict(scene("low"), sr=16000)
    with open(old_project / "dvc.yaml", "a") as file:
        file.write("\n  mine:\n    cmd: echo my own stage\n")
    refusal = shell("dvc repro report", old_project, fails=True)
    assert refusal.count("soundscene upgrade") == 1

    shell("soundscene upgrade", old_project)
    assert "up to date" in shell("soundscene upgrade", old_project)
    assert not (old_project / "stages").exists()
    assert "WARNING" not in shell("dvc exp run -S seq_len=abc", old_project, fails=True)
    assert soundscene.load(old_project / "data/model").predict(scene("low"), sr=16000) == before

    assert "my own stage" in shell("dvc exp run -n new -S seq_len=3", old_project)
    assert params.read(old_project / "params.yaml").models["svm"].network["c"] == 3
    assert "within noise" in shell("soundscene compare old new", old_project)
    shell("git clean -fdX", old_project)
    assert len(list(old_project.glob("data/own/*/*.wav"))) == 6


def test_a_later_release_adds_and_renews_blocks_but_keeps_the_users(project, tmp_path, monkeypatch):
    text = params.DEFAULTS.read_text().replace("c: 10", "c: 20").replace("[128, 256]", "[64, 64]")
    project.sh("git commit --amend --allow-empty -qm squashed")
    (later := tmp_path / "later.yaml").write_text(
        f"{text}  newer:\n    fuse: {{svm: 1}}\nnew_key: 5\n"
    )
    monkeypatch.setattr(params, "DEFAULTS", later)
    with open(project.root / "params.yaml", "a") as file:
        file.write("# my remark\n")
    with contextlib.chdir(project.root):
        main(["upgrade"])
    merged = params.read_yaml(project.root / "params.yaml")
    assert (merged["new_key"], merged["models"]["newer"]) == (5, {"fuse": {"svm": 1}})
    assert merged["models"]["svm"]["network"]["c"] == 20
    assert (merged["models"]["cnn2"]["network"]["kernels"], merged["dataset"]) == ([8, 8], "own")
    assert "# my remark" in (project.root / "params.yaml").read_text()


def test_upgrade_touches_no_other_folder(tmp_path):
    with contextlib.chdir(tmp_path), pytest.raises(SystemExit, match="not a soundscene project"):
        main(["upgrade"])
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_compare_after_a_clip_is_moved_to_its_right_class(project):
    own = project.root / "data/own"
    shutil.move(own / "low/0.wav", own / "high/wrong.wav")
    project.sh("dvc exp run -n before -S model=svm -S folds=all")
    shutil.move(own / "high/wrong.wav", own / "low/0.wav")
    project.sh("dvc exp run -n after")
    assert "1 label(s) differ" in project.sh("soundscene compare before after")
