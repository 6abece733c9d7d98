"""The cells of the papers' tables: each is params.yaml with a few overrides."""

from pathlib import Path
from typing import Any

from soundscene.errors import SoundsceneError, suggest
from soundscene.pipeline.params import read_yaml

EDITIONS = ("real", "stand-in")


def overrides(paper: Path, edition: str, cell: str) -> dict[str, Any]:
    """A cell sets every top-level choice, so that no ``-S`` of another experiment leaks in."""
    if edition not in EDITIONS:
        raise SoundsceneError(f"edition: there is no {edition}. {suggest(edition, EDITIONS)}")
    plan = read_yaml(paper / "cells.yaml")
    chosen = plan["defaults"] | plan["cells"][cell]
    if edition == "stand-in":
        chosen |= {"folds": chosen["folds"][:2], "seeds": chosen["seeds"][:2]} | plan["stand_in"]
    return chosen
