"""A colour for each scene, the same in every picture of one page."""

import colorsys
from collections.abc import Iterable

#: Okabe and Ito's colours come first, as colour-blind readers can tell them apart.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#6a3d9a"),
    *("#8c564b", "#b2df8a", "#fb9a99", "#1b5e20", "#cab2d6", "#7f0000", "#00ced1", "#ffd9a0"),
)
_GREYS = {"silence": "#c9ced4", "unknown": "#565d66"}


def _colour(number: int) -> str:
    if number < len(_PALETTE):
        return _PALETTE[number]
    shade = colorsys.hls_to_rgb(0.381966 * number % 1, 0.4 + 0.15 * (number % 3), 0.55)
    return "#" + "".join(f"{round(255 * part):02x}" for part in shade)


def of(labels: Iterable[str]) -> dict[str, str]:
    """The first labels get the clearest colours. Those that are no scenes get grey, and go last."""
    distinct = list(dict.fromkeys(labels))
    scenes = [label for label in distinct if label.lower() not in _GREYS]
    greys = {label: _GREYS[label.lower()] for label in distinct if label.lower() in _GREYS}
    return {label: _colour(number) for number, label in enumerate(scenes)} | greys
