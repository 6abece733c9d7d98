"""Read each split's converged epoch from its own non-full training."""

from pathlib import Path

import checkout  # noqa: F401

from soundscene import files
from soundscene.pipeline import stage
from soundscene.training.convergence import converged_epoch

with stage.running(__file__):
    epochs: dict[str, dict[str, int]] = {}
    for job in files.read_json(Path("nonfull/records.json")):
        epochs.setdefault(job["model"], {})[job["split"]] = converged_epoch(job["curve"])
    files.write_json(Path("epochs.json"), epochs)
