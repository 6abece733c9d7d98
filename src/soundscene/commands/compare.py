"""``soundscene compare``."""

import tempfile
from pathlib import Path

import pandas as pd
from dvc.exceptions import DvcException
from dvc.fs import DVCFileSystem
from scmrepo.exceptions import SCMError

from soundscene import files, spreadsheet
from soundscene.errors import SoundsceneError
from soundscene.evaluation import metrics, predictions, uncertainty

_NEEDED = ("data/predictions.csv", "data/run/clips.csv", "metrics/scores.json")


def _tested(revision: str) -> tuple[pd.DataFrame, str]:
    """A revision's predictions after full training, and what data they are of."""
    with tempfile.TemporaryDirectory() as folder:
        table, clips, scores = copies = [Path(folder, Path(name).name) for name in _NEEDED]
        try:
            repository = DVCFileSystem(rev=None if revision == "workspace" else revision)
            for name, copy in zip(_NEEDED, copies, strict=True):
                copy.write_bytes(repository.read_bytes(f"/{name}"))
        except FileNotFoundError:
            raise SoundsceneError(
                f"The predictions of {revision} are not on this machine. Check it out and run "
                "`dvc repro`, which rebuilds them from its trained models."
            ) from None
        except (DvcException, SCMError) as error:
            raise SoundsceneError(f"Cannot read {revision}: {error}") from None
        rows = predictions.read(table).merge(spreadsheet.read(clips)[["file", "content"]])
        return rows[rows.phase == "full"], files.read_json(scores)["data"]


def verdict(first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str]) -> list[str]:
    """Lines that say whether, and in which classes, two sets of answers differ."""
    identity = ["file", "content", "label", "location", "fold"]
    ours, theirs = (set(t[identity].itertuples(index=False)) for t in (first, second))
    if ours != theirs:
        raise SoundsceneError(
            f"{names[0]} and {names[1]} were tested on different clips ({len(ours)} and "
            f"{len(theirs)}, with {len(ours & theirs)} alike in sound, label, location and fold). "
            "Run both on the same dataset and folds."
        )
    overall = uncertainty.difference(first, second)
    lines = [
        f"  {n}: {metrics.accuracy(t):.1f}" for n, t in zip(names, (first, second), strict=True)
    ]
    lines.append(
        f"  Difference {overall.points:+.1f}; chance alone gives up to ±{overall.margin:.1f} "
        f"over these {first.location.nunique()} locations (p = {overall.p:.3f})."
    )
    better = names[overall.points > 0]
    lines.append(f"  {better} is better." if overall.p < 0.05 else "  They are within noise.")
    classes = {
        label: uncertainty.difference(rows, second[second.label == label])
        for label, rows in first.groupby("label")
    }
    corrected = uncertainty.holm({label: result.p for label, result in classes.items()})
    for label in sorted(classes, key=lambda label: -abs(classes[label].points)):
        judged = f"differs (p = {corrected[label]:.3f})" if corrected[label] < 0.05 else "noise"
        lines.append(
            f"    {label:<{max(map(len, classes))}} {classes[label].points:+6.1f}  {judged}"
        )
    return lines


def run(rev_a: str, rev_b: str) -> None:
    (first, data), (second, _) = _tested(rev_a), _tested(rev_b)
    lines: list[str] = []
    for final, title in ((False, "the folds"), (True, "the evaluation set")):
        a, b = (table[(table.fold == "final") == final] for table in (first, second))
        if final and lines and a.empty != b.empty:
            lines.append("Only one of them was tested on the evaluation set.")
        elif len(a) or len(b):
            lines += [f"Accuracy in % on {title} of {data}", *verdict(a, b, (rev_a, rev_b))]
    if not lines:
        raise SoundsceneError("Neither run tested any clips.")
    print(*lines, sep="\n")
