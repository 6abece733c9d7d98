"""``soundscene export``."""

from pathlib import Path

from soundscene.errors import SoundsceneError
from soundscene.prediction.export import export
from soundscene.prediction.model import load
from soundscene.progress import say


def run(model: Path, out: Path) -> None:
    if out.suffix.lower() != ".onnx":
        raise SoundsceneError(f"{out} must end in .onnx, so that no other file is overwritten.")
    export(load(model), out)
    say(f"Wrote {out}.")
