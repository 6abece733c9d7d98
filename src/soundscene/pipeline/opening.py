"""The two ways to get a model without training one: `load` and `pretrained`."""

import os
from collections.abc import Sequence
from pathlib import Path

from soundscene.inference.model import Model
from soundscene.pipeline import paths, publishing


def load(path: str | os.PathLike[str]) -> Model:
    """Open a model folder, such as ``data/model``. Nothing that it names is imported or run."""
    folder = Path(path)
    project = folder.absolute().parent.parent
    if folder.absolute() == project / paths.MODEL and publishing.is_behind(project):
        folder = project / paths.TRACKED_MODEL
    return Model.open(folder)


def pretrained(labels: Sequence[str] | None = None) -> Model:
    """A model that tells sounds apart by their names alone, with no training.

    It needs the extra ``soundscene[pretrained]``, and downloads 614 MB the first time.

    Parameters
    ----------
    labels
        Kinds of sound in plain English, such as ``["traffic", "birdsong"]``. By default, ten
        broad kinds.
    """
    from soundscene.inference import zero_shot
    from soundscene.models.recipe import Recipe
    from soundscene.pipeline import params

    defaults = params.read(params.DEFAULTS)
    recipe = defaults.models["clap"]
    assert isinstance(recipe, Recipe)
    labels = zero_shot.BROAD_KINDS if labels is None else labels
    return zero_shot.build(labels, defaults.features[recipe.features], recipe)
