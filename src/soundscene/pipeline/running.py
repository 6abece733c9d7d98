"""Running one stage, with the guards around it."""

import importlib
import os

import psutil

from soundscene.common import files, lifeline, progress
from soundscene.common.errors import SoundsceneError, told_plainly
from soundscene.pipeline import fingerprints, paths


def fingerprint(stage: str) -> str:
    return fingerprints.fingerprint([fingerprints.PACKAGE / f"pipeline/stages/{stage}.py"])


def _end_with_dvc() -> None:
    """A stage that outlived DVC could overwrite the outputs of the next run."""
    parent = psutil.Process().parent()
    if "DVC_ROOT" in os.environ and parent:
        is_a_shell = parent.name().endswith("sh")
        lifeline.follow((parent.parent() or parent) if is_a_shell else parent)


def _refuse_changed_code(stage: str, expected: str) -> None:
    """DVC would file the result under the old fingerprint, and later restore it for that code."""
    if fingerprint(stage) != expected:
        raise SoundsceneError(
            f"The code of {stage} changed after config ran. Run again: finished trainings are kept."
        )


def run(stage: str, *arguments: str) -> None:
    """Call a stage's ``run`` with the settings that ``config`` wrote for it."""
    _end_with_dvc()
    progress.print_in_utf8()
    with told_plainly():
        module = f"soundscene.pipeline.stages.{stage}"
        if stage in ("config", "table"):  # these make their own settings
            importlib.import_module(module).run(*arguments)
            return
        settings = files.read_json(paths.CONFIG / f"{stage}.json")
        code = settings.pop("code")
        _refuse_changed_code(stage, code)
        importlib.import_module(module).run(**settings)
        _refuse_changed_code(stage, code)
