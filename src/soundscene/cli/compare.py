"""``soundscene compare``."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd
from dvc.exceptions import DvcException
from dvc.fs import DVCFileSystem
from scmrepo.exceptions import SCMError

from soundscene.common import files, spreadsheet
from soundscene.common.errors import SoundsceneError
from soundscene.evaluation import comparison, metrics, predictions
from soundscene.pipeline import paths

_NEEDED = (paths.PREDICTIONS, paths.CLIPS, paths.METRICS / "scores.json")
_TITLES = {"full": "the folds", "evaluation": "the evaluation set"}


def _read(revision: str) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """A revision's sections of predictions, with each clip's content, and its scores."""
    with tempfile.TemporaryDirectory() as folder:
        table, clips, scores = copies = [Path(folder, path.name) for path in _NEEDED]
        try:
            repository = DVCFileSystem(rev=None if revision == "workspace" else revision)
            for path, copy in zip(_NEEDED, copies, strict=True):
                copy.write_bytes(repository.read_bytes(f"/{path.as_posix()}"))
        except FileNotFoundError:
            raise SoundsceneError(
                f"The predictions of {revision} are not on this machine. Check it out and run "
                "`dvc repro`, which rebuilds them from its trained models."
            ) from None
        except (DvcException, SCMError) as error:
            raise SoundsceneError(f"Cannot read {revision}: {error}") from None
        rows = spreadsheet.read(table, metrics.PROBABILITY)
        rows = rows.merge(spreadsheet.read(clips)[["file", "content"]])
        return predictions.sections(rows), files.read_json(scores)


def run(rev_a: str, rev_b: str) -> None:
    (first, _), (second, scores) = _read(rev_a), _read(rev_b)
    lines = []
    for section, title in _TITLES.items():
        if section in first and section in second:
            lines.append(f"Accuracy in % on {title} of {scores['data']}")
            lines += comparison.verdict(first[section], second[section], (rev_a, rev_b))
        elif section in first or section in second:
            lines.append(f"Only one of them was tested on {title}.")
    if not first.keys() & second.keys() & _TITLES.keys():
        raise SoundsceneError(" ".join(["They have no test clips in common.", *lines]))
    if "locations" in scores:
        lines.append(f"Locations are {scores['locations']}.")
    print(*lines, sep="\n")
