"""Say where a recording was made.

>>> soundscene.load("data/model").predict("walk.wav").label
'park'
"""

from typing import TYPE_CHECKING

from soundscene.errors import SoundsceneError

if TYPE_CHECKING:
    from soundscene.prediction.model import load

__all__ = ["SoundsceneError", "load"]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line and most stages start without torch.
    if name == "load":
        from soundscene.prediction.model import load

        return load
    raise AttributeError(f"module 'soundscene' has no attribute {name!r}")
