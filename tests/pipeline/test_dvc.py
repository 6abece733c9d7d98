"""The pipeline under DVC itself: what reruns, what is restored, and what reaches Git."""

import json

import pytest

from projects import STAGES, record_scenes, save, scene, shell
from soundscene.pipeline import fingerprints

TRAINING = {"train_nonfull", "train_full"}
AUDIO = {"soundfile", "soxr", "librosa", "av"}
# Each process notes what it imported. Workers are killed, so it notes them as it goes.
SPY = """
import os, sys
log = open(f"{os.path.dirname(__file__)}/{os.getpid()}.log", "a", buffering=1)
class Spy:
    def find_spec(self, name, *rest):
        print(name, file=log)
sys.meta_path.insert(0, Spy())
print(*sys.orig_argv[-2:], file=log)
"""


def test_reruns_and_experiments(project):
    project.take("src")
    assert project.ran() == set(STAGES)
    first = (project.root / "data/predictions.csv").read_bytes()
    assert project.ran() == {"config"}
    project.sh("git add -A && git commit -qm results")

    ran = project.ran("dvc exp run -n short -S seq_len=0.5")
    assert ran >= TRAINING
    assert not ran & {"download", "features", "split", "normalize"}
    # DVC restores every stage but the last, which has to put the model in place.
    back = "dvc exp run -n long -S seq_len=1.0 -S data=./data/own/../own"
    assert project.ran(back) == {"config", "package"}
    assert (project.root / "data/predictions.csv").read_bytes() == first
    assert "full.log_loss" in (diff := project.sh("dvc metrics diff short long"))
    assert len(diff.splitlines()) < 25
    assert "within noise" in project.sh("soundscene compare short workspace")
    assert "Cannot read nowhere" in project.sh("soundscene compare short nowhere", fails=True)
    assert "WARNING" not in project.sh("dvc plots diff short long")

    project.edit("training/trainer.py", "# a comment")
    project.edit("models/papers/svm.py")
    project.edit("reports/plots.py")
    assert project.ran() == {"config", "plot"}
    (project.root / "data/own/low/0.wav").touch()
    assert project.ran() == {"config"}
    save(project.root / "data/own/low/0.wav", scene("low", seed=999))
    assert project.ran("dvc repro features") == {"config", "download", "features"}
    save(project.root / "data/own/low/new.wav", scene("low", seed=998))
    assert "Extracted 1 clips" in project.sh("dvc repro features")

    refusal = project.sh("dvc exp run -S +seqlen=2", fails=True)
    assert "Did you mean seq_len?" in refusal
    assert "download" not in refusal
    stored = project.sh("git rev-list --all --objects")
    assert "params.yaml" in stored
    assert not any(
        word in stored for word in (".wav", "data/own/", "data/report.html", "predictions.csv")
    )


@pytest.mark.slow
def test_each_stage_imports_only_what_it_should(project, tmp_path):
    (spy := tmp_path / "spy").mkdir()
    (spy / "sitecustomize.py").write_text(SPY)
    project.sh("dvc repro config")  # the networks' settings are checked once, with torch
    project.sh("dvc repro", PYTHONPATH=str(spy))
    logs = [path.read_text().splitlines() for path in spy.glob("*.log")]
    imported = {
        first.split()[1]: set(rest) for first, *rest in logs if "soundscene.pipeline " in first
    }
    workers = set().union(*(log for log in logs if "soundscene.training.learning" in log))
    assert set(imported) == set(STAGES)
    assert "torch" in workers
    assert not any("torch" in modules for modules in imported.values())
    for stage in TRAINING:
        imported[stage] |= workers
    for stage in (*TRAINING, "normalize", "converged_epoch", "evaluate", "plot", "package"):
        assert not imported[stage] & AUDIO, stage

    def modules(*entries):
        paths = fingerprints.sources(fingerprints.PACKAGE / entry for entry in entries)
        relative = (path.relative_to(fingerprints.PACKAGE.parent) for path in paths)
        return {".".join(path.with_suffix("").parts) for path in relative}

    # All code that a stage ran is in its fingerprint, or in that of its jobs.
    guards = modules("pipeline/running.py") | {"soundscene.pipeline.__main__"}
    inert = {"soundscene.common.errors", "soundscene.common.progress", "soundscene.models.registry"}
    for stage, names in imported.items():
        covered = modules(
            f"pipeline/stages/{stage}.py", *["models/papers/cnn2.py"] * (stage in TRAINING)
        )
        files = {
            n for n in names if (fingerprints.PACKAGE.parent / f"{n.replace('.', '/')}.py").exists()
        }
        assert files <= covered | guards | inert, stage


def test_code_edited_after_config_fails_the_stage(project):
    project.sh("dvc repro config")
    project.edit("data/own.py")
    assert "changed after config ran" in project.sh("dvc repro -s download", fails=True)


def test_code_edited_during_a_stage_fails_it(project):
    project.edit("pipeline/stages/download.py", "open(__file__, 'a').write('EDITED = True')")
    assert "changed after config ran" in project.sh("dvc repro download", fails=True)


def test_no_path_is_pushed(project, tmp_path):
    project.set(data=str(project.root / "data/own"))
    project.sh(f"dvc remote add -d shared {tmp_path}/remote && dvc repro split")
    project.sh("dvc push --run-cache split features download config")
    pushed = [path.read_bytes() for path in tmp_path.glob("remote/**/*") if path.is_file()]
    assert pushed
    assert not any(b"low/0.wav" in content or bytes(tmp_path) in content for content in pushed)


def test_recordings_that_change_mid_run_fail_it(project):
    project.run("config")
    save(project.root / "data/own/low/late.wav", scene("low"))
    with pytest.raises(SystemExit, match="changed after this run began"):
        project.run("download", start="download")
    project.run("download")
    save(project.root / "data/own/low/late.wav", scene("high"))
    with pytest.raises(SystemExit, match="late.wav: it changed after the dataset was listed"):
        project.run("features", start="features")


@pytest.mark.slow
def test_a_queued_sweep_on_own_data_runs_the_code_that_was_queued(project):
    record_scenes(folder := project.root.parent / "my $HOME (é)")
    project.set(data=str(folder))
    project.take("src")
    project.sh("git add src && dvc exp run --queue -n sweep -S seq_len=0.5,1.5 dvc.yaml")
    (project.root / "src/soundscene/data/splits.py").write_text(
        "raise SystemExit('not the queued code')"
    )
    project.sh("dvc exp run --run-all -j 2", PYTHONPATH=str(project.root / "src"))
    shown = json.loads(project.sh("dvc metrics diff sweep-1 sweep-2 --json"))
    assert "full.log_loss" in shown["metrics/scores.json"]


@pytest.mark.slow
def test_fewer_folds_leave_no_stale_results(project):
    project.set(folds="all")
    project.sh("dvc repro")
    project.set(folds=[2])
    project.sh("dvc repro")
    assert set(project.predictions.fold) == {"2"}


@pytest.mark.slow
def test_a_second_clone_gets_results_without_training_and_the_remote_no_data(project, tmp_path):
    remote, clone = tmp_path / "remote", tmp_path / "clone"
    project.set(data=str(project.root / "data/own"))
    project.sh(f"dvc remote add -d shared {remote} && dvc repro && dvc push --run-cache")
    project.sh(f"git add -A && git commit -qm results && git clone -q . {clone}")
    pushed = [path.read_bytes() for path in remote.rglob("*") if path.is_file()]
    assert not any(b"low/0.wav" in content or bytes(tmp_path) in content for content in pushed)
    assert (project.root / "data/run/features/valenti/frames.f32").read_bytes() not in pushed

    shell("dvc pull --allow-missing", clone)
    assert "low" in shell(f"soundscene predict data/model {project.root}/data/own/low/0.wav", clone)
    output = shell("dvc repro", clone, SOUNDSCENE_STORE=str(tmp_path / "other store"))
    assert "Running stage 'train" not in output
    assert (clone / "data/predictions.csv").read_bytes() == (
        project.root / "data/predictions.csv"
    ).read_bytes()
    assert shell("git status --porcelain", clone) == ""


@pytest.mark.slow
def test_training_again_from_nothing_leaves_git_clean(project):
    project.sh("dvc repro && git add -A && git commit -qm results && git clean -fdXq")
    project.sh("rm -rf ../store .dvc/cache && dvc repro")
    assert project.sh("git status --porcelain") == ""
