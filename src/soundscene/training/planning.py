"""From a phase's settings and a dataset to its jobs."""

import itertools
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.common.errors import SoundsceneError
from soundscene.data.dataset import Dataset
from soundscene.frontends.bank import Bank
from soundscene.models.recipe import Architecture
from soundscene.training.jobs import Clips, Job, JobName
from soundscene.training.normalization import Normalization, counted_lengths
from soundscene.training.plan import Plan


def _architecture(
    plan: Plan, model: str, bank: Bank, rows: list[int], classes: int
) -> Architecture:
    recipe = plan.models[model]
    seconds = recipe.seconds or plan.seq_len or 0
    frames = recipe.frames or round(seconds * bank.frame_rate)
    if recipe.seconds:
        # A sequence longer than nearly every clip would only hold them repeated.
        frames = min(frames, int(np.percentile(counted_lengths(bank.lengths[rows]), 90)))
    frames = max(frames, plan.fewest_frames[model])
    return Architecture(
        network=recipe.network,
        bands=bank.frames.shape[1],
        frames=frames,
        hop=recipe.hop or frames,
        classes=classes,
        decision=recipe.decision,
    )


def _clips(dataset: Dataset, rows: list[int]) -> Clips:
    return Clips(rows, dataset.labels[rows], pd.factorize(dataset.locations[rows])[0])


def jobs(
    plan: Plan,
    dataset: Dataset,
    banks: Mapping[str, Bank],
    normalizations: Mapping[str, Mapping[str, Mapping[str, Normalization]]],
    converged_epochs: Mapping[str, Mapping[str, int]],
    project: Path,
) -> list[Job]:
    """One for each model, split and seed.

    ``normalizations`` is by front end, split and phase; ``converged_epochs`` by model and split.
    """
    found = []
    for model, name, seed in itertools.product(plan.models, dataset.splits, plan.seeds):
        recipe, split = plan.models[model], dataset.splits[name]
        bank, rows = banks[recipe.features], split.fitted(plan.phase)
        normalization = normalizations[recipe.features][name][plan.phase]
        std = normalization["std"]
        if recipe.common_scale:
            std = [float(np.sqrt(np.mean(np.square(std))))] * len(std)

        epochs, validation = plan.epochs or converged_epochs.get(model, {}).get(name), None
        if plan.phase == "nonfull":
            if not split.validation:
                raise SoundsceneError(
                    f"{model} holds out locations to validate on, but in {name} no class has two "
                    "to train on. Record each class at a third location, or use the model modern."
                )
            validation = _clips(dataset, split.validation)
        job = Job(
            name=JobName(model, name, seed),
            architecture=_architecture(plan, model, bank, rows, len(dataset.classes)),
            training=recipe.training,
            epochs=epochs if recipe.training else None,
            max_epochs=plan.max_epochs if recipe.training else None,
            mean=normalization["mean"],
            std=std,
            bank=bank,
            fitted=_clips(dataset, rows),
            validation=validation,
            test=split.test,
            project=project,
        )
        found.append(job)
    return found
