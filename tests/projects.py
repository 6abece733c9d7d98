"""Small recordings, and throwaway checkouts to run the pipeline in."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
from concurrent import futures
from pathlib import Path
from unittest import mock

import numpy as np
import soundfile
from ruamel.yaml import YAML

from soundscene.common import spreadsheet
from soundscene.pipeline import params, running
from soundscene.pipeline import project as projects
from soundscene.training import workers

ROOT = Path(__file__).parents[1]
STAGES = list(YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"])
DEFAULTS = params.read(params.DEFAULTS)
PITCHES = {"high": 3000, "low": 300, "middle": 1000}
SMALL_DEMO = {"seed": 0, "locations": 4, "evaluation_locations": 1, "clips": 1, "seconds": 3}
SMALL = {
    "dataset": "own",
    "seq_len": 1,
    "folds": [1],
    "max_epochs": 2,
    "models.cnn2.network.kernels": [8, 8],
    "models.cnn2_mfcc.network.kernels": [8, 8],
    "models.cnn1.network.kernels": 32,
}


def scene(label, seconds=2.0, seed=0, rate=16000):
    """A wavering tone in noise. Its pitch gives the label away."""
    rng, time = np.random.default_rng(seed), np.arange(int(seconds * rate)) / rate
    tone = np.sin(2 * np.pi * PITCHES[label] * rng.uniform(0.95, 1.05) * time)
    loudness = 0.2 + 0.1 * np.sin(rng.uniform(5, 15) * time)
    return (tone * loudness + 0.02 * rng.standard_normal(len(time))).astype(np.float32)


def sweep(seconds, rate=16000):
    """Sound that is like no `scene`: a tone that rises, three times a second."""
    time = np.arange(int(seconds * rate)) / rate % (1 / 3)
    return (np.sin(2 * np.pi * (200 + 9000 * time) * time) / 4).astype(np.float32)


def save(path, samples, rate=16000, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, rate, **options)
    return path


def record_scenes(folder, each=8):
    for number, label in enumerate(PITCHES):
        for take in range(each):
            save(folder / label / f"{take}.wav", scene(label, seed=100 * number + take))


def environment(**extra):
    """As after activating .venv, with an author for Git."""
    names = {
        f"GIT_{who}_{what}": "test" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
    }
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {**os.environ, **names, "PATH": path, "DVC_NO_ANALYTICS": "1", **extra}


def shell(command, folder, fails=False, **extra):
    done = subprocess.run(
        ["bash", "-ec", command],
        cwd=folder,
        env=environment(**extra),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


class _AtOnce(futures.Executor):
    def submit(self, function, *arguments):
        future = futures.Future()
        future.set_result(function(*arguments))
        return future


def jobs_in_this_process():
    return mock.patch.object(workers, "pool", return_value=_AtOnce())


class Project:
    def __init__(self, root):
        self.root = root
        projects.create(root)
        self.set(**SMALL)
        self.sh("git commit -qam small")

    def edit(self, name, line="EDITED = True"):
        """Add a line to a module of the library, of which the project then has its own copy."""
        if not (self.root / "src").exists():
            self.take("src")
        with open(self.root / "src/soundscene" / name, "a") as file:
            file.write(f"{line}\n")

    def take(self, name):
        """Copy a file or folder from the real checkout."""
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, self.root / name)
        else:
            shutil.copy(ROOT / name, self.root / name)

    def set(self, **changes):
        values = YAML(typ="safe").load(self.root / "params.yaml")
        for dotted, value in changes.items():
            *parents, key = dotted.split(".")
            block = values
            for parent in parents:
                block = block[parent]
            block[key] = value
        YAML().dump(values, self.root / "params.yaml")

    def sh(self, command, **options):
        return shell(command, self.root, **options)

    def ran(self, command="dvc repro", **options):
        """The stages that a DVC command really ran."""
        lines = self.sh(command, **options).splitlines()
        return {line.split("'")[1] for line in lines if line.startswith("Running stage")}

    def run(self, until="package", start="config", **changes):
        """Run the stages and their jobs in this process, which is much quicker than DVC."""
        self.set(**changes)
        if start == "config" and until != "config":
            shutil.rmtree(self.root / "data/run", ignore_errors=True)

        with jobs_in_this_process(), contextlib.chdir(self.root):
            for stage in STAGES[STAGES.index(start) : STAGES.index(until) + 1]:
                running.run(stage)
        return self

    def read(self, name):
        return json.loads((self.root / name).read_text())

    @property
    def scores(self):
        return self.read("metrics/scores.json")

    @property
    def predictions(self):
        return spreadsheet.read(self.root / "data/predictions.csv", numbers="p_")


def trained(output):
    """The names of the jobs that some output says were trained."""
    return {
        line.split()[1].rstrip(":") for line in output.splitlines() if line.startswith("Trained")
    }
