"""Say where a recording was made.

>>> soundscene.load("data/model").predict("walk.wav").label
'park'
>>> soundscene.pretrained(["traffic", "birdsong"]).predict("walk.wav").label
'birdsong'
>>> soundscene.SceneClassifier().fit(files, labels, groups=locations).save("my-model")
"""

import importlib
import os
import sys
from typing import TYPE_CHECKING

from soundscene.common.errors import SoundsceneError

if TYPE_CHECKING:
    from soundscene.estimator import SceneClassifier
    from soundscene.pipeline.opening import load, pretrained

__all__ = ["SceneClassifier", "SoundsceneError", "load", "pretrained"]

# These are imported on first use, so that the command and most stages start without torch.
_HOMES = {
    "SceneClassifier": "soundscene.estimator",
    "load": "soundscene.pipeline.opening",
    "pretrained": "soundscene.pipeline.opening",
}

# A project made by release 0.1 holds its own stage scripts, which all import `checkout` first.
if "checkout" in sys.modules and os.path.basename(os.path.dirname(sys.argv[0])) == "stages":
    sys.exit("error: An earlier release made this project. Run `soundscene upgrade` in it, once.")


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'soundscene' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
