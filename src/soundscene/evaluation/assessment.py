"""The figures of a saved model on some labelled clips.

Its table of predictions has one row a clip, with ``file``, ``location``, ``label``, the forced
answer ``predicted`` and its ``probability``, and the ``answer`` that a user gets by default.
"""

from typing import Any

import pandas as pd

from soundscene.evaluation import metrics, uncertainty

CONFIDENT = 0.8


def _percent(marks: pd.Series) -> float:
    return round(float(100 * marks.mean()), 2)


def _unknown(table: pd.DataFrame) -> float:
    return _percent((table.answer == "unknown") & (table.predicted != "unknown"))


def figures(table: pd.DataFrame) -> dict[str, float]:
    """Accuracy is of forced answers and averaged over classes. The others are shares of clips."""
    is_wrong = table.predicted != table.label
    return {
        "accuracy": round(metrics.accuracy(table.assign(fold="", seed=0)), 2),
        "confidently_wrong": _percent(is_wrong & (table.probability >= CONFIDENT)),
        "unknown": _unknown(table),
    }


def _by(column: str, table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        {
            column: key,
            "clips": len(rows),
            "accuracy": _percent(rows.predicted == rows.label),
            "unknown": _unknown(rows),
        }
        for key, rows in table.groupby(column)
    ]


def summarize(table: pd.DataFrame, classes: list[str], *, by_location: bool) -> dict[str, Any]:
    """Clips of classes that the model lacks are left out of the accuracy, and listed apart."""
    is_known = table.label.isin(classes)
    known = table[is_known]
    low, high = uncertainty.interval(known.assign(fold="", seed=0))
    lacking = [
        {
            "label": label,
            "clips": len(rows),
            "unknown": _unknown(rows),
            "taken_for": rows.predicted.mode().iloc[0],
        }
        for label, rows in table[~is_known].groupby("label")
    ]
    return {
        "clips": len(known),
        **figures(known),
        "ci_low": round(low, 2),
        "ci_high": round(high, 2),
        "by_class": _by("label", known),
        "by_location": _by("location", known) if by_location else [],
        "lacking_classes": lacking,
    }
