"""Time and peak memory of every stage, on generated 8 kHz noise, with 3 GB allowed a process.

python benchmarks/scale.py CLIPS SECONDS     (TUT 2016 is 1170 30, TAU 2022 is 230000 1)
"""

import os
import resource
import subprocess
import sys
import tempfile
import wave
from pathlib import Path
from unittest import mock

import numpy as np
from harness import ROOT, row, timed
from ruamel.yaml import YAML

count, seconds = map(int, sys.argv[1:])
with tempfile.TemporaryDirectory() as top:
    subprocess.run([sys.executable, "-m", "soundscene", "init", top], check=True)
    rng, lines = np.random.default_rng(0), ["file,label,location"]
    for number in range(count):
        location = number * 500 // count
        (path := Path(top, f"data/own/{location}/{number}.wav")).parent.mkdir(exist_ok=True)
        with wave.open(str(path), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(rng.integers(-3000, 3000, 8000 * seconds, np.int16))
        lines.append(f"{location}/{number}.wav,{location % 10},{location}")
    Path(top, "data/own/manifest.csv").write_text("\n".join(lines))
    params = YAML(typ="safe").load(ROOT / "params.yaml")
    params |= {"dataset": "own", "folds": [1], "max_epochs": 1, "seq_len": min(3, seconds)}
    params["models"]["cnn2"]["network"]["kernels"] = [32, 32]
    YAML().dump(params, Path(top, "params.yaml"))

    resource.setrlimit(resource.RLIMIT_DATA, (3 * 10**9,) * 2)
    row("Stage", "Seconds", "Peak MB")
    stages = YAML(typ="safe").load(ROOT / "dvc.yaml")["stages"]
    for name in [*stages, "config"]:  # the second config finds its files' digests in the store
        command = [sys.executable, *stages[name]["cmd"].split()[1:]]
        with mock.patch.dict(os.environ, DVC_ROOT=top, SOUNDSCENE_STORE="data/store"):
            row(name, *timed(command, cwd=top))
