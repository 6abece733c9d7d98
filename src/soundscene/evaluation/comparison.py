"""Whether two runs really differ."""

import pandas as pd

from soundscene.common.errors import SoundsceneError, printable
from soundscene.evaluation import metrics, uncertainty


def _with_clip_keys(table: pd.DataFrame) -> pd.DataFrame:
    """Know each clip by its ``content``, since a corrected label may move it to another folder."""
    files = table.drop_duplicates("file")
    copy_numbers = files.groupby("content").cumcount().astype(str)
    keys = dict(zip(files.file, files.content + "/" + copy_numbers, strict=True))
    return table.assign(clip=table.file.map(keys))


def align(
    first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str]
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Both runs' answers on the clips that both tested, and lines that say what had to be adjusted.

    The second run's labels, locations and folds serve for both.
    """
    first, second = _with_clip_keys(first), _with_clip_keys(second)
    counts = first["clip"].nunique(), second["clip"].nunique()
    shared = set(first["clip"]) & set(second["clip"])
    if len(shared) <= max(counts) / 2:
        raise SoundsceneError(
            f"{names[0]} and {names[1]} were tested on different clips ({counts[0]} and "
            f"{counts[1]}, with {len(shared)} in common). Run both on the same dataset and folds."
        )
    first, second = first[first["clip"].isin(shared)], second[second["clip"].isin(shared)]
    truth = second[["clip", "label", "location", "fold"]].drop_duplicates()

    notes = []
    if len(shared) < max(counts):
        notes.append(f"  Only the {len(shared)} clips that both tested are compared.")
    relabelled = first.merge(truth, on="clip").query("label_x != label_y")["clip"].nunique()
    if relabelled:
        notes.append(f"  {relabelled} label(s) differ; those of {names[1]} are used for both.")
    # Drawn folds follow the labels, so a clip's answer may come from another fold than before.
    answers = first[["clip", "seed", "predicted", "fold"]].merge(
        truth, on="clip", suffixes=("_was", "")
    )
    answers = answers.assign(moved=answers.fold != answers.fold_was).sort_values("moved")
    return answers.drop_duplicates(["clip", "seed", "fold"]), second, notes


def verdict(first: pd.DataFrame, second: pd.DataFrame, names: tuple[str, str]) -> list[str]:
    """Lines that say whether, and in which classes, two sets of answers differ."""
    first, second, lines = align(first, second, names)
    for name, table in zip(names, (first, second), strict=True):
        lines.append(f"  {name}: {metrics.accuracy(table):.1f}")
    overall = uncertainty.difference(first, second)
    lines.append(
        f"  Difference {overall.points:+.1f}; chance alone gives up to ±{overall.margin:.1f} "
        f"over these {first.location.nunique()} locations (p = {overall.p:.3f})."
    )
    better = names[overall.points > 0]
    lines.append(f"  {better} is better." if overall.p < 0.05 else "  They are within noise.")

    by_class = {
        printable(label): uncertainty.difference(rows, second[second.label == label])
        for label, rows in first.groupby("label")
    }
    corrected = uncertainty.holm({label: result.p for label, result in by_class.items()})
    width = max(map(len, by_class))
    for label in sorted(by_class, key=lambda label: -abs(by_class[label].points)):
        judged = f"differs (p = {corrected[label]:.3f})" if corrected[label] < 0.05 else "noise"
        lines.append(f"    {label:<{width}} {by_class[label].points:+6.1f}  {judged}")
    return lines
