"""Keeping ``data/model`` up to date, without ever deleting what a user has put there.

DVC wipes its outputs whenever it likes, so its copy of the model is ``data/run/model``. That is
copied to ``data/model``, and a ledger remembers which files there were ours.
"""

import shutil
from pathlib import Path

from soundscene.common import files
from soundscene.common.progress import say
from soundscene.pipeline import paths

_NAMES = ("weights.safetensors", "model.json")
_LEDGER = paths.RUN / "published.json"


def _digests(folder: Path) -> dict[str, str]:
    return {name: files.file_digest(folder / name) for name in _NAMES if (folder / name).is_file()}


def _ledger(project: Path) -> list[str]:
    return files.read_json(project / _LEDGER) if (project / _LEDGER).exists() else []


def _holds_a_users_model(project: Path) -> bool:
    ours = {*_ledger(project), *_digests(project / paths.TRACKED_MODEL).values()}
    return not ours.issuperset(_digests(project / paths.MODEL).values())


def is_behind(project: Path) -> bool:
    """Whether DVC has brought in another model, as `dvc pull` and `dvc exp apply` do."""
    tracked = _digests(project / paths.TRACKED_MODEL)
    if len(tracked) < len(_NAMES) or tracked == _digests(project / paths.MODEL):
        return False
    return not _holds_a_users_model(project)


def publish(project: Path) -> None:
    """Copy DVC's model to ``data/model``. One that the user put there moves to a subfolder."""
    tracked, published = project / paths.TRACKED_MODEL, project / paths.MODEL
    before = _digests(published)
    if _holds_a_users_model(project):
        aside = paths.MODEL / f"kept-{files.digest(before)[:8]}"
        (project / aside).mkdir(exist_ok=True)
        for name in before:
            shutil.copyfile(published / name, project / aside / name)
        say(f"{paths.MODEL} held a model that this pipeline did not write. It is now in {aside}.")
    files.write_json(project / _LEDGER, [*before.values(), *_digests(tracked).values()])
    with (
        files.replacing(published / _NAMES[1]) as description,
        files.replacing(published / _NAMES[0]) as weights,
    ):
        shutil.copyfile(tracked / _NAMES[0], weights)
        shutil.copyfile(tracked / _NAMES[1], description)
    # From now on the model from before is the user's, should they copy it back.
    files.write_json(project / _LEDGER, [*_digests(tracked).values()])
