"""`soundscene evaluate --stress` of each fold's model on that fold's clips, pooled.

python benchmarks/stress.py FOLDER [EVERY]     (after a run on FOLDER's folds, without final)

With EVERY, only every so-manieth clip is used.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from harness import row

import soundscene
from soundscene.common import spreadsheet

folder, every = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if sys.argv[2:] else 1
tested = spreadsheet.read(Path("data/predictions.csv")).query("phase == 'full' and seed == '0'")
results = []
for fold, clips in tested.groupby("fold"):
    model = soundscene.load("data/model")
    ensemble = model.description.ensemble
    ensemble[:] = [m for m in ensemble if m.parts[0].name.endswith(f"-fold{fold}-seed0")]
    with tempfile.TemporaryDirectory() as scratch:
        model.save(Path(scratch, "model"))
        os.symlink(folder, Path(scratch, "clips"))
        listed = clips.assign(file="clips/" + clips.file)[["file", "label", "location"]]
        listed[::every].to_csv(Path(scratch, "manifest.csv"), index=False)
        command = ["evaluate", f"{scratch}/model", scratch, "--stress", "--format", "json"]
        printed = subprocess.check_output([sys.executable, "-m", "soundscene", *command])
    results += json.loads(printed)["stress"]

row("Change", "Right, %", "Wrong at 0.8 or more, %", "Unknown, %")
for change, figures in pd.DataFrame(results).groupby("change", sort=False).mean().iterrows():
    row(change, *figures)
