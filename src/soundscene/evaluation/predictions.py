"""From the test scores of a run's jobs to its table of predictions."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from soundscene import files, numbering, splits, spreadsheet
from soundscene.evaluation.metrics import PROBABILITY
from soundscene.models import calibration


class Outcome(NamedTuple):
    """One system's result on one split."""

    split: str
    seed: int
    records: list[dict[str, Any]]  # of its models' jobs
    clips: np.ndarray
    scores: np.ndarray  # clip, class: the weighted sum of its models' log-probabilities
    sharpness: float | None = None  # None if there was nothing to calibrate on


def outcomes(
    run: Path, phase: str, weights: dict[str, float], clips: pd.DataFrame
) -> list[Outcome]:
    """Fuse and calibrate. A phase that one of the fused models lacks has no outcomes."""
    every_split, jobs = splits.read(run / "splits.json"), dict[tuple[str, int], list[Any]]()
    for record in files.read_json(run / phase / "records.json"):
        jobs.setdefault((record["split"], record["seed"]), []).append(record)
    found = []
    for (split, seed), records in jobs.items():
        if len(records) == len(weights):
            parts = [
                weights[r["model"]] * np.load(run / phase / f"{r['name']}.npy") for r in records
            ]
            tested = np.array(every_split[split].test, int)
            found.append(Outcome(split, seed, records, tested, np.sum(parts, axis=0)))

    _, labels, places = numbering.number(clips)
    folds, factors = [outcome for outcome in found if outcome.split != "final"], {}
    if folds:
        rows = np.concatenate([outcome.clips for outcome in folds])
        scores = np.concatenate([outcome.scores for outcome in folds])
        for name, lists in every_split.items():
            # Only out-of-fold predictions calibrate a split, and none from its test locations.
            if (others := ~np.isin(places[rows], places[lists.test])).any():
                factors[name] = calibration.sharpness(scores[others], labels[rows[others]])
    return [outcome._replace(sharpness=factors.get(outcome.split)) for outcome in found]


def table(run: Path, weights: dict[str, float]) -> pd.DataFrame:
    """One row for each tested clip, phase and seed."""
    clips, parts = spreadsheet.read(run / "clips.csv"), []
    labels = np.array(numbering.number(clips).classes, object)
    for phase in ("nonfull", "full"):
        for outcome in outcomes(run, phase, weights, clips):
            tested = clips.iloc[outcome.clips].reset_index()
            answers = tested[["file", "location"]].assign(
                phase=phase,
                fold=outcome.split.removeprefix("fold"),
                seed=outcome.seed,
                label=tested.label,
                predicted=pd.array(labels[outcome.scores.argmax(axis=1)], "str"),
            )
            chances = calibration.softmax(outcome.scores * (outcome.sharpness or 1))
            parts.append(answers.join(pd.DataFrame(chances, columns=PROBABILITY + labels)))
    return pd.concat(parts, ignore_index=True)


def read(path: Path) -> pd.DataFrame:
    return spreadsheet.read(path, numbers=PROBABILITY)


def headline(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows behind the main score: full training on the folds or, without any, ``final``."""
    full = predictions[predictions.phase == "full"]
    return full if (full.fold == "final").all() else full[full.fold != "final"]
