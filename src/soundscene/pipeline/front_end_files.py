"""Each bank's front end, kept beside it."""

from collections.abc import Mapping

import safetensors.numpy

from soundscene.common import files
from soundscene.frontends import choosing
from soundscene.frontends.base import FrontEnd, FrontEndSettings
from soundscene.pipeline import paths

_SETTINGS, _ARRAYS = "front_end.json", "front_end.safetensors"


def write(front_ends: Mapping[str, FrontEnd]) -> None:
    for name, front_end in front_ends.items():
        files.write_json(paths.FEATURES / name / _SETTINGS, front_end.settings.model_dump())
        files.write_bytes(paths.FEATURES / name / _ARRAYS, safetensors.numpy.save(front_end.arrays))


def read() -> dict[str, FrontEnd]:
    front_ends = {}
    for path in sorted(paths.FEATURES.glob(f"*/{_SETTINGS}")):
        arrays = safetensors.numpy.load_file(path.with_name(_ARRAYS))
        settings = FrontEndSettings(**files.read_json(path))
        front_ends[path.parent.name] = choosing.build(settings, **arrays)
    return front_ends
