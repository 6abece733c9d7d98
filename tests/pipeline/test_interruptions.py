"""Kills, full disks and dead workers, here and on a cluster."""

import contextlib
import errno
import os
import signal
import subprocess
import time

import filelock
import psutil
import pytest

from projects import environment, trained
from soundscene.common import files

LONG = {"max_epochs": 60, "full_epochs": 60, "folds": [1, 2]}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return found


def alive(processes):
    found = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


@contextlib.contextmanager
def background(command, folder, **extra):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    # A test run in the background inherits a deaf ear for Ctrl-C.
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with psutil.Popen(
        command.split(), cwd=folder, env=environment(**extra), start_new_session=True, **options
    ) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def mid_training(project):
    return wait_for(lambda: list(project.root.parent.glob("store/trainings/*/progress.json")))


@pytest.fixture
def unbroken(project, monkeypatch):
    """The predictions of a run that nothing disturbed, of which no cache is left."""
    monkeypatch.setenv("SOUNDSCENE_WORKERS", "2")
    project.set(**LONG)
    project.sh("dvc repro evaluate")
    expected = (project.root / "data/predictions.csv").read_bytes()
    project.sh("rm -rf dvc.lock .dvc/cache data/run data/predictions.csv ../store")
    return expected


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["dvc", "stage", "worker", "everything", "ctrl-c"])
def test_the_next_run_resumes_and_no_worker_is_left(victim, project, unbroken):
    with background("dvc repro evaluate", project.root) as dvc:
        mid_training(project)
        family = dvc.children(recursive=True)
        stage = [p for p in family if p.cmdline()[-1].endswith("train_nonfull")][-1]
        worker = next(p for p in family if "LokyProcess" in " ".join(p.cmdline()))
        if victim in ("everything", "ctrl-c"):
            os.killpg(dvc.pid, signal.SIGINT if victim == "ctrl-c" else signal.SIGKILL)
        else:
            {"dvc": dvc, "stage": stage, "worker": worker}[victim].kill()
        output = dvc.communicate(timeout=60)[0]
        wait_for(lambda: not alive(family), 20)
    assert dvc.returncode
    assert "Traceback" not in output
    assert ("A worker died: SIGKILL" in output) == (victim == "worker")
    # Other workers than before must not change how the rest is rounded.
    assert "Resuming at" in project.sh("dvc repro train_nonfull", SOUNDSCENE_WORKERS="4")
    project.sh("dvc repro evaluate")
    assert (project.root / "data/predictions.csv").read_bytes() == unbroken


@pytest.fixture
def disk(monkeypatch):
    """Lets ``disk.room`` more files be written, then leaves half of the next and fails."""
    real = files.Path.write_bytes

    def write_bytes(path, content):
        write_bytes.room -= 1
        real(path, content if write_bytes.room >= 0 else content[: len(content) // 2])
        if write_bytes.room < 0:
            raise OSError(errno.ENOSPC, "No space left on device")

    write_bytes.room = 10**9
    monkeypatch.setattr(files.Path, "write_bytes", write_bytes)
    return write_bytes


def test_a_full_disk_anywhere_loses_nothing(project, disk, monkeypatch):
    monkeypatch.setenv("SOUNDSCENE_WORKERS", "1")
    expected = project.run("evaluate", max_epochs=4).predictions
    for room in range(13, 10**9 - disk.room, 5):
        monkeypatch.setenv("SOUNDSCENE_STORE", f"data/store{room}")
        disk.room = room
        with pytest.raises(SystemExit, match="No space left"):
            project.run("evaluate")
        disk.room = 10**9
        assert project.run("evaluate").predictions.equals(expected)


@pytest.mark.parametrize("change", ["settings", "data", "nothing"])
def test_a_checkpoint_serves_only_the_job_that_made_it(change, project, disk, capsys):
    project.run("normalize", max_epochs=4)
    disk.room = 5
    with pytest.raises(SystemExit, match="No space left"):
        project.run("train_nonfull", start="train_nonfull")
    disk.room = 10**9
    if change == "data":
        for path in project.root.glob("data/own/low/[5-7].wav"):
            path.unlink()
    project.run(
        "train_nonfull", **{"models.cnn2.training.rate": 0.002} if change == "settings" else {}
    )
    assert ("Resuming at 50%" in capsys.readouterr().err) == (change == "nothing")


@pytest.mark.slow
def test_a_second_run_is_refused_and_the_first_goes_on(project):
    project.set(**LONG)
    with background("dvc exp run -n first -S seq_len=0.5", project.root) as first:
        mid_training(project)
        family = first.children(recursive=True)
        for process in family:  # so that the training outlasts the other commands
            process.suspend()
        for command in ("dvc exp run -n second -S seq_len=1.5", "dvc repro"):
            assert "another DVC process is running" in project.sh(command, fails=True)
        for process in family:
            process.resume()
        output = first.communicate(timeout=300)[0]
    assert first.returncode == 0, output
    assert "seq_len: 0.5" in (project.root / "params.yaml").read_text()
    assert project.sh("git branch --show-current").strip() == "main"


@pytest.mark.slow
def test_an_edit_during_a_run_throws_no_training_away(project):
    project.take("src")
    project.set(**LONG)
    with background("dvc repro train_nonfull", project.root) as dvc:
        mid_training(project)
        project.edit("pipeline/run_folder.py")
        output = dvc.communicate(timeout=300)[0]
    assert "changed after config ran" in output
    assert len(trained(output)) == 2
    assert not trained(project.sh("dvc repro train_nonfull"))


@pytest.mark.slow
@pytest.mark.parametrize("kill", ["nothing", "a worker", "the client"])
def test_a_cluster_gives_the_local_results(kill, project, unbroken, tmp_path):
    pytest.importorskip("distributed")
    note = tmp_path / "scheduler.json"
    start = (
        "dask scheduler --host 127.0.0.1 --port 0 --no-dashboard --dashboard-address 127.0.0.1:0"
    )
    with contextlib.ExitStack() as stack:
        stack.enter_context(background(f"{start} --scheduler-file {note}", tmp_path))
        wait_for(lambda: note.exists() and note.read_text().rstrip().endswith("}"))
        address = files.read_json(note)["address"]
        join = (
            f"dask worker {address} --nthreads 1 --memory-limit 0 --host 127.0.0.1 --no-dashboard"
        )
        workers = [stack.enter_context(background(join, tmp_path)) for _ in range(2)]
        dvc = stack.enter_context(
            background("dvc repro evaluate", project.root, SOUNDSCENE_SCHEDULER=address)
        )
        busy = mid_training(project)
        assert not any("Loky" in " ".join(p.cmdline()) for p in dvc.children(recursive=True))
        if kill == "the client":
            os.killpg(dvc.pid, signal.SIGKILL)
            for lock in busy[0].parents[1].glob("*/lock"):  # each is free once its task has ended
                with filelock.FileLock(lock, timeout=120):
                    assert not lock.with_name("record.json").exists()
            (project.root / ".dvc/tmp/rwlock").unlink(missing_ok=True)
            again = background("dvc repro evaluate", project.root, SOUNDSCENE_SCHEDULER=address)
            dvc = stack.enter_context(again)
        if kill == "a worker":
            wait_for(lambda: len(mid_training(project)) == 2)
            os.killpg(workers[0].pid, signal.SIGKILL)
            assert not list(busy[0].parents[1].glob("*/record.json"))
        output = dvc.communicate(timeout=300)[0]
    assert dvc.returncode == 0, output
    assert (project.root / "data/predictions.csv").read_bytes() == unbroken
