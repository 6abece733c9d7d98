"""Train afresh on each split's whole training set, once for each seed."""

from pathlib import Path
from typing import Any

from soundscene.common import files
from soundscene.pipeline import paths, run_folder, stored_trainings
from soundscene.training import planning
from soundscene.training.plan import Plan


def run(plan: dict[str, Any], keys: dict[str, Any]) -> None:
    chosen = Plan(**plan)
    jobs = planning.jobs(
        chosen,
        run_folder.read_dataset(),
        run_folder.read_banks(),
        normalizations=files.read_json(paths.NORMALIZATION),
        converged_epochs=files.read_json(paths.EPOCHS) if chosen.phase == "full" else {},
        project=Path.cwd(),
    )
    run_folder.write_results(chosen.phase, stored_trainings.run(jobs, keys))
