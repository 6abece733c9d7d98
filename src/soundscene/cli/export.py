"""``soundscene export``."""

from pathlib import Path

from soundscene.common.errors import SoundsceneError
from soundscene.common.progress import say
from soundscene.inference.export import export
from soundscene.pipeline.opening import load


def run(model: Path, out: Path) -> None:
    if out.suffix.lower() != ".onnx":
        raise SoundsceneError(f"{out} must end in .onnx, so that no other file is overwritten.")
    export(load(model), out)
    say(f"Wrote {out}.")
