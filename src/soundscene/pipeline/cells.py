"""The cells of the papers' tables: each is the project's recipes with a few choices."""

from pathlib import Path
from typing import Any

from soundscene.errors import SoundsceneError, suggest
from soundscene.pipeline.params import Params, read, read_yaml

EDITIONS = ("real", "stand-in")


def overrides(paper: Path, edition: str, cell: str) -> dict[str, Any]:
    if edition not in EDITIONS:
        raise SoundsceneError(f"edition: there is no {edition}. {suggest(edition, EDITIONS)}")
    plan = read_yaml(paper / "cells.yaml")
    chosen = plan["defaults"] | plan["cells"][cell]
    if edition == "stand-in":
        chosen |= {"folds": chosen["folds"][:2], "seeds": chosen["seeds"][:2]} | plan["stand_in"]
    return chosen


def params(paper: Path, edition: str, cell: str) -> Params:
    """Cells never read params.yaml, which keeps every ``-S`` of earlier experiments."""
    return read(paper / "recipes.yaml", overrides(paper, edition, cell))
