"""From the test scores of a run's jobs to its table of predictions."""

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from soundscene.data.dataset import Dataset
from soundscene.evaluation.metrics import PROBABILITY
from soundscene.models import calibration
from soundscene.models.recipe import System
from soundscene.training.jobs import Result


class Outcome(NamedTuple):
    """One system's result on one split, from one seed."""

    split: str
    seed: int
    members: list[Result]  # one for each fused model
    weights: dict[str, float]  # of each one's log-probabilities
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


def _weights(members: list[Result], system: System, dataset: Dataset) -> dict[str, float]:
    """The system's weights or, if it learns them, those that suit one split's training clips."""
    held_out = {member.name.model: member.held_out for member in members if len(member.held_out)}
    by_group = []
    for group in system.learned:
        if not (speakers := [model for model in group if model in held_out]):
            return system.weights
        # A network that is trained by gradient holds nothing out, so the others speak for it.
        weights = [system.weights[model] for model in speakers]
        mean = np.average([held_out[model] for model in speakers], 0, weights)
        by_group.append(mean * sum(system.weights[model] for model in group))
    if not by_group or not (usable := ~np.isnan(by_group).any(axis=(0, 2))).any():
        return system.weights

    rows = np.array(dataset.splits[members[0].name.split].train)[usable]
    # Clips of one class from one location count as one.
    cells = pd.Series(rows).groupby([dataset.locations[rows], dataset.labels[rows]])
    counts = 1 / cells.transform("size").to_numpy()
    scores = np.array(by_group, float)[:, usable]
    factors = calibration.fit_weights(scores, dataset.labels[rows], counts)
    return {
        model: round(float(factor * system.weights[model]), 6) or 1e-6
        for group, factor in zip(system.learned, factors, strict=True)
        for model in group
    }


def outcomes(results: Sequence[Result], system: System, dataset: Dataset) -> list[Outcome]:
    """Fuse and calibrate one phase. A phase that one of the fused models lacks has no outcomes."""
    grouped = collections.defaultdict(list)
    for result in results:
        grouped[result.name.split, result.name.seed].append(result)
    found = []
    for (split, seed), members in grouped.items():
        if len(members) == len(system.weights):
            weights = _weights(members, system, dataset)
            weighted = [weights[member.name.model] * member.scores for member in members]
            found.append(Outcome(split, seed, members, weights, np.sum(weighted, axis=0)))
    temperatures = _temperatures(found, dataset)
    return [outcome._replace(temperature=temperatures.get(outcome.split)) for outcome in found]


def table(
    results: Mapping[str, Sequence[Result]], system: System, dataset: Dataset
) -> pd.DataFrame:
    """One row for each tested clip, phase and seed. ``results`` is by phase."""
    classes, locations, parts = np.array(dataset.classes, object), dataset.location_names, []
    for phase, phase_results in results.items():
        for outcome in outcomes(phase_results, system, dataset):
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
