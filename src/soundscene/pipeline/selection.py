"""From all of params.yaml to just the system that it selects, and how that is trained."""

from pathlib import Path
from typing import NamedTuple

from soundscene.common.errors import SoundsceneError
from soundscene.frontends.features import Features
from soundscene.frontends.pretrained import weights
from soundscene.models import registry
from soundscene.models.recipe import Fusion, Recipe, System
from soundscene.pipeline import networks
from soundscene.pipeline.params import Params
from soundscene.training.plan import Plan


class Selection(NamedTuple):
    system: System
    features: dict[str, Features]
    nonfull: Plan
    full: Plan


def _checked(params: Params, name: str, project: Path) -> networks.Checked:
    recipe = params.models[name]
    assert isinstance(recipe, Recipe)
    recipe, fewest = networks.check(name, recipe, project)
    frame_rate = params.features[recipe.features].frame_rate
    if (recipe.frames or round((recipe.seconds or params.seq_len) * frame_rate)) < fewest:
        raise SoundsceneError(
            f"{name} needs sequences of at least {fewest} frames: a seq_len of "
            f"{fewest / frame_rate:.2g}."
        )
    shorter_schedule = params.datasets[params.dataset].validation
    if shorter_schedule and recipe.training and recipe.training.validation:
        training = recipe.training.model_copy(update={"validation": shorter_schedule})
        recipe = recipe.model_copy(update={"training": training})
    return networks.Checked(recipe, fewest)


def _plan(params: Params, phase: str, models: dict[str, networks.Checked]) -> Plan:
    """A setting that none of the models uses is left out, so that changing it reruns nothing."""
    recipes = {name: checked.recipe for name, checked in models.items()}
    uses_seq_len = any(not (recipe.frames or recipe.seconds) for recipe in recipes.values())
    has_epochs = any(recipe.training for recipe in recipes.values())
    return Plan.model_validate(
        {
            "phase": phase,
            "models": recipes,
            "fewest_frames": {name: checked.fewest_frames for name, checked in models.items()},
            "seq_len": params.seq_len if uses_seq_len else None,
            "seeds": params.seeds if phase == "full" else [0],
            "epochs": params.full_epochs if phase == "full" and has_epochs else None,
            "max_epochs": params.max_epochs if has_epochs else None,
        }
    )


def _members(params: Params, name: str) -> dict[str, float]:
    """The single models behind a name, with their weights."""
    block = params.models[name]
    if not isinstance(block, Fusion):
        return {name: 1.0}
    found: dict[str, float] = {}
    for member, weight in block.fuse.items():
        for model, inner_weight in _members(params, member).items():
            if model in found:
                raise SoundsceneError(f"models.{name}.fuse: it holds {model} twice.")
            found[model] = weight * inner_weight
    return found


def _learned(params: Params, name: str) -> list[list[str]]:
    block = params.models[name]
    if not isinstance(block, Fusion) or not block.learn:
        return []
    groups = [list(_members(params, member)) for member in block.fuse]
    for member, group in zip(block.fuse, groups, strict=True):
        kinds = {getattr(params.models[model], "network", {}).get("kind") for model in group}
        if not kinds & set(registry.HOLD_OUT):
            raise SoundsceneError(
                f"models.{name}.learn: {member} holds no training clips out, so its weight cannot "
                f"be learned. Only a member with an {' or '.join(registry.HOLD_OUT)} does."
            )
    return groups


def _features(params: Params, name: str) -> Features:
    if params.features[name].encoder:
        weights.require_the_extra()
    return weights.as_named(params.features[name])


def select(params: Params, project: Path) -> Selection:
    """A user's own networks are found in ``project``."""
    members = _members(params, params.model)
    models = {name: _checked(params, name, project) for name in members}
    validated = {
        name: checked
        for name, checked in models.items()
        if checked.recipe.training and checked.recipe.training.validation
    }
    system = System(
        name=params.model,
        trained_on="demo (synthetic)" if params.dataset == "demo" else params.dataset,
        weights=members,
        learned=_learned(params, params.model),
        features={name: checked.recipe.features for name, checked in models.items()},
    )
    return Selection(
        system=system,
        features={
            name: _features(params, name) for name in dict.fromkeys(system.features.values())
        },
        nonfull=_plan(params, "nonfull", validated),
        full=_plan(params, "full", models),
    )
