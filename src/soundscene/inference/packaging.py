"""Gathering a run's trainings into the model to keep."""

from collections.abc import Mapping, Sequence

from soundscene.data.dataset import Dataset
from soundscene.evaluation import predictions
from soundscene.frontends.base import FrontEnd
from soundscene.inference import saved
from soundscene.models.recipe import System
from soundscene.training.jobs import Result


def package(
    system: System, full: Sequence[Result], dataset: Dataset, front_ends: Mapping[str, FrontEnd]
) -> tuple[saved.Description, saved.Arrays]:
    """Keep the seeds of ``final`` or, if it was not run, the models of the folds."""
    outcomes = predictions.outcomes(full, system, dataset)
    kept = [outcome for outcome in outcomes if outcome.split == "final"] or outcomes

    arrays: saved.Arrays = {}
    ensemble = []
    for name, front_end in front_ends.items():
        arrays |= saved.prefixed(f"front_end/{name}", front_end.arrays)
    for outcome in kept:
        parts = []
        for result in outcome.members:
            arrays |= saved.prefixed(str(result.name), result.weights)
            part = saved.Part(
                name=str(result.name),
                front_end=system.features[result.name.model],
                weight=outcome.weights[result.name.model],
                architecture=result.record["architecture"],
            )
            parts.append(part)
        ensemble.append(saved.Member(parts=parts, temperature=outcome.temperature or 1.0))
    description = saved.Description(
        name=system.name,
        trained_on=system.trained_on,
        labels=dataset.classes,
        calibrated=all(outcome.temperature for outcome in kept),
        front_ends={name: front_end.settings for name, front_end in front_ends.items()},
        ensemble=ensemble,
    )
    return description, arrays
