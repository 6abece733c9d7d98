"""The cells of the papers' tables: each is a whole run, with a few choices of its own."""

import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from soundscene.common import environment
from soundscene.common.errors import SoundsceneError, suggest
from soundscene.data.dataset import Dataset
from soundscene.evaluation import predictions
from soundscene.pipeline import (
    params,
    recordings,
    selection,
    stored_datasets,
    stored_features,
    stored_trainings,
)
from soundscene.training import phases

EDITIONS = ("real", "stand-in")


def overrides(paper: Path, edition: str, cell: str) -> dict[str, Any]:
    if edition not in EDITIONS:
        raise SoundsceneError(f"edition: there is no {edition}. {suggest(edition, EDITIONS)}")
    plan = params.read_yaml(paper / "cells.yaml")
    chosen = plan["defaults"] | plan["cells"][cell]
    if edition == "stand-in":
        chosen |= {"folds": chosen["folds"][:2], "seeds": chosen["seeds"][:2]} | plan["stand_in"]
    return chosen


def settings(paper: Path, edition: str, cell: str) -> params.Params:
    """Cells never read params.yaml, which keeps every ``-S`` of earlier experiments."""
    return params.read(params.DEFAULTS, overrides(paper, edition, cell))


def run(chosen: params.Params) -> pd.DataFrame:
    """The predictions of a whole run. It shares the store with the root pipeline."""
    project, block = Path.cwd(), chosen.datasets[chosen.dataset]
    system, features, *plans = selection.select(chosen, project)
    source = recordings.source(chosen)
    clips = stored_datasets.list_clips(source, chosen.data)
    folder = stored_datasets.provide(source, chosen.data)
    with tempfile.TemporaryDirectory(dir=environment.store()) as scratch:
        _, banks, survey = stored_features.extract(
            clips, folder, features, block.frame_rate, Path(scratch), is_public=source.is_public
        )
        dataset = Dataset.split(clips, survey, chosen.folds, block.validation_share)
        results = phases.train(plans, dataset, banks, project, stored_trainings.run)
    return predictions.table(results, system.weights, dataset)
