"""From params.yaml to the settings of each stage.

A stage's settings hold only what that stage uses. So DVC reruns a stage exactly when one of them
changes.
"""

from pathlib import Path
from typing import Any

from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.data import folders
from soundscene.models import registry
from soundscene.models.recipe import Recipe
from soundscene.pipeline import keys, networks, recordings, selection
from soundscene.pipeline.params import Params
from soundscene.training.plan import Plan


def refuse_ignored_recordings(params: Params) -> None:
    """Someone who added recordings and forgot to select them must not get the demo's scores."""
    folder = recordings.resolve(params.data)
    if params.dataset == "demo" and folder.is_dir() and folders.scan(folder).recordings:
        raise SoundsceneError(
            f"{params.data} holds recordings, but the dataset is the synthetic demo. To use them, "
            "run `dvc exp run -S dataset=own`. To run the demo anyway, add `-S data=none`."
        )


def _check_other_networks(params: Params, project: Path) -> None:
    """A mistake in an unselected block is refused too, but no user's file is run for that."""
    for name, block in params.models.items():
        if isinstance(block, Recipe) and not registry.is_own(block.network.get("kind")):
            networks.check(name, block, project)


def _training(plan: Plan, project: Path) -> dict[str, Any]:
    kinds = {name: recipe.network["kind"] for name, recipe in plan.models.items()}
    return {"plan": plan, "keys": {name: keys.of_training(kinds[name], project) for name in kinds}}


def stage_settings(params: Params, project: Path) -> dict[str, dict[str, Any]]:
    _check_other_networks(params, project)
    system, features, nonfull, full = selection.select(params, project)
    if full.seq_len is None:
        say(f"{params.model} has a fixed context, so it ignores seq_len.")
    dataset, source = params.datasets[params.dataset], recordings.source(params)

    shown = params.model_dump(include={"seeds", "folds", "full_epochs", "max_epochs"})
    shown |= {"seq_len": full.seq_len, f"datasets.{params.dataset}": dataset}
    shown |= {f"features.{name}": block for name, block in features.items()}
    shown |= {f"models.{params.model}": params.models[params.model]}
    shown |= {f"models.{name}": recipe for name, recipe in full.models.items()}
    data = "your own recordings" if params.dataset == "own" else system.trained_on
    return {
        "download": {"source": source},
        "features": {
            "source": source,
            "features": features,
            "frame_rate": dataset.frame_rate,
            "key": [keys.of_features(block) for block in features.values()],
        },
        "split": {"folds": params.folds, "validation_share": dataset.validation_share},
        "normalize": {},
        "train_nonfull": _training(nonfull, project),
        "converged_epoch": {},
        "train_full": _training(full, project),
        "evaluate": {"system": system},
        "plot": {"title": f"{system.name} on {data}"},
        "package": {"system": system},
        "report": {"model": system.name, "source": source, "shown": shown},
    }
