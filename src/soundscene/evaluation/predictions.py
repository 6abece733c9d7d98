"""From the test scores of a run's jobs to its table of predictions."""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from soundscene.data.dataset import Dataset
from soundscene.evaluation.metrics import PROBABILITY
from soundscene.models import calibration
from soundscene.training.jobs import Result


class Outcome(NamedTuple):
    """One system's result on one split, from one seed."""

    split: str
    seed: int
    members: list[Result]  # one for each fused model
    scores: np.ndarray  # test clip, class: the weighted sum of the members' log-probabilities
    temperature: float | None = None  # None if there was nothing to calibrate on


def _temperatures(found: list[Outcome], dataset: Dataset) -> dict[str, float]:
    """Only out-of-fold predictions calibrate a split, and none from its own test locations."""
    folds = [outcome for outcome in found if outcome.split != "final"]
    if not folds:
        return {}
    rows = np.concatenate([dataset.splits[outcome.split].test for outcome in folds])
    scores = np.concatenate([outcome.scores for outcome in folds])
    temperatures = {}
    for name, split in dataset.splits.items():
        elsewhere = ~np.isin(dataset.locations[rows], dataset.locations[split.test])
        if elsewhere.any():
            labels = dataset.labels[rows[elsewhere]]
            temperatures[name] = calibration.fit_temperature(scores[elsewhere], labels)
    return temperatures


def outcomes(
    results: Sequence[Result], weights: Mapping[str, float], dataset: Dataset
) -> list[Outcome]:
    """Fuse and calibrate one phase. A phase that one of the fused models lacks has no outcomes."""
    grouped = collections.defaultdict(list)
    for result in results:
        grouped[result.name.split, result.name.seed].append(result)
    found = []
    for (split, seed), members in grouped.items():
        if len(members) == len(weights):
            weighted = [weights[member.name.model] * member.scores for member in members]
            found.append(Outcome(split, seed, members, np.sum(weighted, axis=0)))
    temperatures = _temperatures(found, dataset)
    return [outcome._replace(temperature=temperatures.get(outcome.split)) for outcome in found]


def table(
    results: Mapping[str, Sequence[Result]], weights: Mapping[str, float], dataset: Dataset
) -> pd.DataFrame:
    """One row for each tested clip, phase and seed. ``results`` is by phase."""
    classes, locations, parts = np.array(dataset.classes, object), dataset.location_names, []
    for phase, phase_results in results.items():
        for outcome in outcomes(phase_results, weights, dataset):
            rows = dataset.splits[outcome.split].test
            answers = pd.DataFrame(
                {
                    "file": dataset.clips.file.to_numpy()[rows],
                    "location": locations[rows],
                    "phase": phase,
                    "fold": outcome.split.removeprefix("fold"),
                    "seed": outcome.seed,
                    "label": classes[dataset.labels[rows]],
                    "predicted": classes[outcome.scores.argmax(axis=1)],
                }
            )
            probabilities = calibration.probabilities(outcome.scores, outcome.temperature or 1)
            parts.append(answers.join(pd.DataFrame(probabilities, columns=PROBABILITY + classes)))
    return pd.concat(parts, ignore_index=True)


def sections(predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The rows of ``nonfull`` and ``full`` training on the folds, and of the ``evaluation`` set."""
    is_full, is_final = predictions.phase == "full", predictions.fold == "final"
    masks = {
        "nonfull": ~is_full & ~is_final,
        "full": is_full & ~is_final,
        "evaluation": is_full & is_final,
    }
    return {name: predictions[mask] for name, mask in masks.items() if mask.any()}


def headline(predictions: pd.DataFrame) -> pd.DataFrame:
    """The rows behind the main score: full training on the folds or, without any, ``final``."""
    found = sections(predictions)
    return found.get("full", found.get("evaluation", predictions[:0]))
