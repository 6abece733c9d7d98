"""A run's results in words: the verdict, its caveats, and what to record next."""

from typing import Any

import pandas as pd

from soundscene.data.splits import MOST_DRAWN_FOLDS

_WIDE = 20  # points that an interval spans
_WEAK = 80  # percent of a class's clips that are right
_MOST_OF_A_KIND = 3


def verdict(scores: dict[str, Any], classes: int) -> str:
    block = scores.get("full") or scores.get("evaluation")
    if not block:
        return "The model is trained, but its accuracy is not measured: no clip was left to test."
    where = "recordings" if "locations" in scores else "places"
    return (
        f"On {where} that it did not train on, the model is right {block['accuracy']:.0f}% of the "
        f"time, where guessing would give {100 / classes:.0f}%. The 95% interval is "
        f"{block['ci_low']:.0f} to {block['ci_high']:.0f}%."
    )


def caveats(scores: dict[str, Any]) -> list[str]:
    found, block = [], scores.get("full") or scores.get("evaluation")
    if "synthetic" in scores["data"]:
        found.append("The sound is synthetic. These figures say nothing about real recordings.")
    if "locations" in scores:
        found.append(f"Locations are {scores['locations']}.")
    if "not_tested" in scores:
        found.append(f"{scores['not_tested']}.")
    if block and block["ci_high"] - block["ci_low"] > _WIDE:
        found.append("The interval is wide because there are few locations.")
    if "cut_short" in scores:
        found.append(f"Training was cut short: {scores['cut_short']}.")
    if "input" in scores:
        found.append(f"The input was {scores['input']}.")
    if block:
        found.append("The accuracy holds for recorders and kinds of place like these.")
    return found


def by_class(tested: pd.DataFrame, sizes: pd.DataFrame) -> pd.DataFrame:
    """``sizes`` with recall and precision in percent, and each class's commonest mistake."""
    is_right = 100.0 * (tested.label == tested.predicted)
    wrong = tested[is_right == 0].groupby("label").predicted
    return sizes.assign(
        recall=is_right.groupby(tested.label).mean(),
        precision=is_right.groupby(tested.predicted).mean(),
        taken_for=wrong.agg(lambda answers: answers.mode().iloc[0]),
    )


def by_location(tested: pd.DataFrame) -> pd.DataFrame:
    """Each location's classes, clips and accuracy, the worst first."""
    rows = tested.assign(accuracy=100.0 * (tested.label == tested.predicted))
    table = rows.groupby("location").agg(
        classes=("label", lambda labels: ", ".join(sorted(set(labels)))),
        clips=("file", "nunique"),
        accuracy=("accuracy", "mean"),
    )
    return table.sort_values(["accuracy", "clips"], ascending=[True, False])


def next_recordings(classes: pd.DataFrame, *, locations_are_known: bool) -> list[str]:
    """``classes`` is from `by_class`."""
    found = []
    if not locations_are_known:
        found.append("First say where each recording was made, in a manifest's location column.")
    for count, few in classes[classes.locations < MOST_DRAWN_FOLDS].groupby("locations"):
        more = MOST_DRAWN_FOLDS - count
        found.append(f"Record {', '.join(few.index)} at {more} more place{'s' * (more > 1)}.")
    weak = classes[classes.recall < _WEAK].nsmallest(_MOST_OF_A_KIND, "recall")
    for label, row in weak.iterrows():
        found.append(
            f"Record {label} at new places: {100 - row.recall:.0f}% of it is missed, and mostly "
            f"taken for {row.taken_for}."
        )
    return found or ["No class lags behind. A new site, season or recorder would teach it most."]
