"""Save the model to keep, as a folder that works alone."""

from pathlib import Path
from typing import Any

from soundscene.inference import packaging, saved
from soundscene.models.recipe import System
from soundscene.pipeline import front_end_files, paths, publishing, run_folder


def run(system: dict[str, Any]) -> None:
    full = run_folder.read_results("full", with_weights=True)
    dataset, front_ends = run_folder.read_dataset(), front_end_files.read()
    saved.write(
        paths.TRACKED_MODEL, *packaging.package(System(**system), full, dataset, front_ends)
    )
    publishing.publish(Path.cwd())
