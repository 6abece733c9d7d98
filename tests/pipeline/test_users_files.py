"""What a user puts in a project stays there."""

import shutil

import pytest

import soundscene
from projects import record_scenes, shell


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.slow
def test_nothing_in_the_model_folder_is_ever_deleted(project, model_folder):
    folder, theirs = project.root / "data/model", contents(model_folder)
    shutil.copytree(model_folder, folder)
    shutil.copytree(model_folder, folder / "colleague")
    (folder / "notes.txt").write_text("mine")
    assert "WARNING" not in project.sh("dvc exp run -S seq_len=abc", fails=True)
    assert contents(folder) == theirs | {"notes.txt": b"mine"}

    assert "is now in data/model/kept-" in project.sh("dvc exp run -n a -S seq_len=1 -S model=svm")
    (kept,) = folder.glob("kept-*")
    assert contents(kept) == contents(folder / "colleague") == theirs
    good = contents(folder)
    assert good["notes.txt"] == b"mine"

    diverging = "dvc exp run -S model=vij_dnn -S models.vij_dnn.training.rate=1e20"
    assert "diverged" in project.sh(diverging, fails=True)
    assert contents(folder) == good

    project.sh("dvc exp run -n b -S model=gmm2013")
    assert soundscene.load(folder).description.name == "gmm2013"
    project.sh("dvc exp apply a")
    assert soundscene.load(folder).description.name == "svm"
    project.sh("dvc repro config")
    assert contents(folder) == good
    assert list(folder.glob("kept-*")) == [kept]


def test_a_model_that_is_copied_back_is_the_one_that_answers(project, tmp_path):
    folder = project.run(model="svm").root / "data/model"
    shutil.copytree(folder, tmp_path / "backup")
    project.run(model="gmm2013")
    shutil.copytree(tmp_path / "backup", folder, dirs_exist_ok=True)
    project.run("config", start="config")
    assert soundscene.load(folder).description.name == "svm"


@pytest.mark.parametrize("place", ["data/own", "my [field] notes", "sound/2024"])
def test_recordings_survive_git_clean_and_stay_out_of_git(place, project):
    shutil.rmtree(project.root / "data/own")
    record_scenes(folder := project.root / place)
    (folder / "notes.txt").write_text("private")
    project.run("config", data=place)
    project.sh("git add -A && git commit --allow-empty -qm all && git clean -fdX && git clean -fdx")
    assert len(list(folder.glob("*/*.wav"))) == 24
    assert not any(word in project.sh("git ls-files") for word in (".wav", place))


def test_a_new_projects_recordings_are_safe_before_any_run(tmp_path):
    shell("soundscene init new", tmp_path)
    record_scenes(tmp_path / "new/data/own")
    assert shell("git clean -fdXq && git add -A && git status --porcelain", tmp_path / "new") == ""
    assert len(list(tmp_path.glob("new/data/own/*/*.wav"))) == 24
