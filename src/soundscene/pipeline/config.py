"""From params.yaml to one file of settings for each stage.

A stage's file holds only what that stage uses, and a fingerprint of its code. So DVC reruns a
stage exactly when one of those changes.
"""

from pathlib import Path
from typing import Any

import pydantic_core

from soundscene import environment, files, fingerprints
from soundscene.datasets import folders
from soundscene.datasets.settings import FOLDS, Source
from soundscene.errors import SoundsceneError
from soundscene.models.settings import Fusion, Recipe, fewest_frames
from soundscene.pipeline.params import Params
from soundscene.progress import say


def refuse_ignored_recordings(params: Params) -> None:
    """Someone who added recordings and forgot to select them must not get the demo's scores."""
    folder = folders.resolve(params.data)
    if params.dataset == "demo" and folder.is_dir() and folders.recordings(folder):
        raise SoundsceneError(
            f"{params.data} holds recordings, but the dataset is the synthetic demo. To use them, "
            "run `dvc exp run -S dataset=own`. To run the demo anyway, add `-S data=none`."
        )


def _source(params: Params) -> Source:
    if params.dataset != "own":
        synthesis = params.datasets[params.dataset].synthesis
        return Source(name=params.dataset, synthesis=synthesis)
    if not (folder := folders.resolve(params.data)).is_dir():
        raise SoundsceneError(
            f"data: there is no folder {folder}. Make it, with one subfolder of recordings for "
            "each class, or name another with -S data=..."
        )
    return Source(name="own", folder=params.data, content=folders.fingerprint(folder))


def _recipe(params: Params, name: str) -> Recipe:
    recipe, dataset = params.models[name], params.datasets[params.dataset]
    assert isinstance(recipe, Recipe)
    rate, fewest = params.features[recipe.features].frame_rate, fewest_frames(recipe.network)
    if (recipe.frames or round((recipe.seconds or params.seq_len) * rate)) < fewest:
        raise SoundsceneError(
            f"{name} needs sequences of at least {fewest} frames: a seq_len of {fewest / rate:.2g}."
        )
    if dataset.validation and recipe.training and recipe.training.validation:
        training = recipe.training.model_copy(update={"validation": dataset.validation})
        return recipe.model_copy(update={"training": training})
    return recipe


def _plan(params: Params, recipes: dict[str, Recipe], phase: str) -> dict[str, Any]:
    full, networks = phase == "full", any(recipe.training for recipe in recipes.values())
    if not full:
        recipes = {k: r for k, r in recipes.items() if r.training and r.training.validation}
    uses_length = any(not (recipe.frames or recipe.seconds) for recipe in recipes.values())
    if full and not uses_length:
        say(f"{params.model} has a fixed context, so it ignores seq_len.")
    return {
        "phase": phase,
        "models": recipes,
        "seq_len": params.seq_len if uses_length else None,
        "seeds": params.seeds if full else [0],
        "epochs": params.full_epochs if full and networks else None,
        "max_epochs": params.max_epochs if recipes and networks else None,
    }


def stage_settings(params: Params) -> dict[str, dict[str, Any]]:
    model, dataset = params.models[params.model], params.datasets[params.dataset]
    count, chosen = FOLDS[params.dataset], () if params.folds == "all" else params.folds
    if count and (beyond := set(chosen) - {*range(1, count + 1), "final"}):
        raise SoundsceneError(
            f"folds: {params.dataset} has no fold {beyond.pop()}. Use 1 to {count}, or final."
        )
    weights = model.fuse if isinstance(model, Fusion) else {params.model: 1.0}
    recipes = {name: _recipe(params, name) for name in weights}
    features = {recipe.features: params.features[recipe.features] for recipe in recipes.values()}
    source, full = _source(params), _plan(params, recipes, "full")
    data = "demo (synthetic)" if source.synthesis else params.dataset
    system = {"data": data, "model": params.model, "weights": weights}
    shown = params.model_dump(include={"seeds", "folds", "full_epochs", "max_epochs"})
    shown |= {"seq_len": full["seq_len"], f"datasets.{params.dataset}": dataset}
    shown |= {f"features.{name}": block for name, block in features.items()}
    shown |= {f"models.{name}": block for name, block in {params.model: model, **recipes}.items()}
    return {
        "download": {"source": source},
        "features": {"source": source, "features": features, "frame_rate": dataset.frame_rate},
        "split": {"folds": params.folds, "validation_share": dataset.validation_share},
        "normalize": {},
        "train_nonfull": {"plan": _plan(params, recipes, "nonfull")},
        "converged_epoch": {},
        "train_full": {"plan": full},
        "evaluate": system,
        "plot": system,
        "package": {**system, "features": {name: r.features for name, r in recipes.items()}},
        "report": {**system, "source": source, "shown": shown},
    }


def write(params: Params, scripts: Path, out: Path) -> None:
    """Write the settings of each stage whose script is in the folder ``scripts``."""
    environment.workers(), environment.device()  # refuse bad values before any work
    for stage, settings in stage_settings(params).items():
        code = fingerprints.fingerprint(scripts / f"{stage}.py")
        content = pydantic_core.to_jsonable_python(settings)
        files.write_json(out / f"{stage}.json", {**content, "code": code})
