"""Predictions as confusion matrices, which give every accuracy and say nothing of any one clip."""

from typing import Any

import numpy as np
import pandas as pd

from soundscene.evaluation import metrics


def of(table: pd.DataFrame) -> dict[str, Any]:
    """The classes, and a (true, predicted) matrix of counts for each fold and seed."""
    classes, runs = metrics.classes(table), []
    for (fold, seed), rows in table.groupby(["fold", "seed"]):
        counts = pd.crosstab(rows.label, rows.predicted).reindex(classes, columns=classes)
        matrix = counts.fillna(0).astype(int).to_numpy().tolist()
        runs.append({"fold": fold, "seed": int(seed), "confusion": matrix})
    return {"classes": classes, "runs": runs}


def as_predictions(aggregate: dict[str, Any]) -> pd.DataFrame:
    """A table of predictions with the same counts, and no files, locations or probabilities."""
    classes, parts = np.array(aggregate["classes"], object), []
    for run in aggregate["runs"]:
        counts = np.ravel(run["confusion"])
        labels, predicted = np.divmod(np.repeat(range(len(counts)), counts), len(classes))
        answers = pd.DataFrame({"label": classes[labels], "predicted": classes[predicted]})
        parts.append(answers.assign(fold=run["fold"], seed=run["seed"]))
    return pd.concat(parts, ignore_index=True)
