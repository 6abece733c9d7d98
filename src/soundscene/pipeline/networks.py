"""Checking the network blocks of params.yaml. That needs torch, so the verdicts are remembered."""

from pathlib import Path
from typing import NamedTuple

import pydantic
import pydantic_core

from soundscene.common import memo
from soundscene.common.errors import SoundsceneError, suggest
from soundscene.common.schema import explain
from soundscene.models import registry
from soundscene.models.recipe import Recipe
from soundscene.pipeline import fingerprints


class Checked(NamedTuple):
    recipe: Recipe  # with the network's defaults filled in
    fewest_frames: int


def check(name: str, recipe: Recipe, project: Path) -> Checked:
    """Raises an error with one line for each fault in the block ``models.<name>``."""
    block, where = recipe.network, f"models.{name}"
    kind = str(block.get("kind"))
    if not registry.is_own(kind) and kind not in registry.NETWORKS:
        raise SoundsceneError(
            f"{where}.network.kind: there is no {kind}. {suggest(kind, registry.NETWORKS)} "
            "A network of your own is written like networks.py:Tiny."
        )
    entries = registry.source_files(kind, project)
    if not entries[0].is_file():
        raise SoundsceneError(
            f"{where}.network.kind: the project has no file {kind.rpartition(':')[0]}. A queued "
            "or temporary run sees only the files that Git tracks."
        )

    def inspect() -> object:
        from soundscene.models import building

        return pydantic_core.to_jsonable_python(building.inspect_block(block, project))

    code = fingerprints.fingerprint(
        [*entries, fingerprints.PACKAGE / "models/building.py"], project
    )
    try:
        facts = memo.remembered([code, repr(block)], inspect)
    except pydantic.ValidationError as error:
        raise SoundsceneError("\n".join(explain(error, where, "network"))) from None
    if facts["is_fitted"] == bool(recipe.training):
        needs = "takes no" if recipe.training else "needs a"
        raise SoundsceneError(f"{where}: a {kind} {needs} training block.")
    return Checked(recipe.model_copy(update={"network": facts["block"]}), facts["fewest_frames"])
