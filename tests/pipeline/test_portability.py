"""Other systems, other Pythons and shared file systems, as far as they can be imitated here."""

import os
import pickle
import shutil
import sys
import threading
from pathlib import Path

import numpy as np
import psutil
import pytest

from projects import ROOT, save, scene, shell
from soundscene import SoundsceneError
from soundscene.common import files, processes
from soundscene.frontends import bank
from soundscene.frontends.bank import Bank


def test_reading_files_leaves_no_descriptor_open(model, tmp_path):
    paths = [
        save(tmp_path / f"a.{kind}", scene("low", 0.5)) for kind in ("wav", "mp3", "ogg", "flac")
    ]
    model.predict(paths)
    before = psutil.Process().num_fds()
    model.predict(paths * 10)
    assert psutil.Process().num_fds() <= before


def test_a_worker_that_grew_is_replaced_without_a_word(recwarn):
    grow = "import os, time; os.kept = b'1' * 20_000_000; time.sleep(1.1)"
    with processes.pool(1, env={"LOKY_MAX_MEMORY_LEAK_SIZE": "1e7"}) as executor:
        before = executor.submit(os.getpid)
        executor.submit(exec, grow, {})
        after = executor.submit(os.getpid)
        assert after.result() != before.result()
    assert not recwarn.list


def test_redirected_output_is_utf8_whatever_the_code_page(model_folder, tmp_path):
    save(tmp_path / "森.wav", scene("low"))
    command = f"soundscene predict {model_folder} . --format csv"
    assert "森.wav,low" in shell(command, tmp_path, PYTHONIOENCODING="cp1252")


def test_training_goes_on_while_its_progress_cannot_be_replaced(project, monkeypatch):
    def as_on_windows(path, value, write=files.write_json):
        if path.name == "progress.json":
            raise PermissionError
        write(path, value)

    monkeypatch.setattr(files, "write_json", as_on_windows)
    assert "full" in project.run("evaluate").scores


def test_a_worker_waits_until_it_sees_this_runs_features(tmp_path, monkeypatch):
    ours, earlier = ([np.full((3, 2), value, np.float32)] for value in (1, 2))
    sent = pickle.dumps(Bank.write(ours, 50, tmp_path))
    Bank.write(earlier, 50, tmp_path)
    threading.Timer(0.2, Bank.write, (ours, 50, tmp_path)).start()
    assert pickle.loads(sent).frames.max() == 1

    monkeypatch.setattr(bank, "_PATIENCE", 0.1)
    Bank.write(earlier, 50, tmp_path)
    with pytest.raises(SoundsceneError, match="cannot see this run's features"):
        pickle.loads(sent)


def test_a_result_does_not_wait_for_the_workers_files_to_be_seen(project, monkeypatch):
    from soundscene.pipeline import stored_trainings

    def unseen(task, work=stored_trainings.work):
        answer = work(task)
        shutil.rmtree(task.folder)
        return answer

    monkeypatch.setattr(stored_trainings, "work", unseen)
    assert project.run("evaluate", model="svm").scores["full"]["accuracy"] == 100


@pytest.fixture
def install(tmp_path, monkeypatch):
    """install.py in a copy, with its commands noted and not run. Returns those of one call."""
    for name in ("install.py", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    script = {"__file__": str(tmp_path / "install.py"), "__name__": "install"}
    exec(compile((tmp_path / "install.py").read_text(), "install.py", "exec"), script)
    monkeypatch.setattr(sys, "argv", ["install.py"])

    def install(fail_at=None):
        commands = []

        def run(*command):
            commands.append("venv" if "venv" in command else Path(command[0]).stem)
            if len(commands) == fail_at:
                raise KeyboardInterrupt
            script["PYTHON"].parent.mkdir(parents=True, exist_ok=True)
            script["PYTHON"].touch()

        script["run"] = run
        script["main"]()
        return commands

    return install


def test_a_venv_is_rebuilt_unless_it_is_whole_and_of_this_python(install, tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        install(fail_at=2)
    assert install() == ["venv", "python", "python", "git"]
    assert install() == []
    (tmp_path / "requirements.txt").write_text("numpy")
    assert install() == ["python", "python", "git"]
    monkeypatch.setattr(sys, "base_prefix", "/another/python")
    assert install()[0] == "venv"


def test_an_intel_mac_is_told_before_any_download(install, monkeypatch):
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    with pytest.raises(SystemExit, match="Intel Macs"):
        install()
