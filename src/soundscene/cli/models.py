"""Opening the MODEL of a command."""

from collections.abc import Sequence
from pathlib import Path

from soundscene.common.errors import SoundsceneError
from soundscene.inference.model import Model
from soundscene.pipeline.opening import load, pretrained


def is_pretrained(model: Path) -> bool:
    """A folder of that name wins."""
    return str(model) == "pretrained" and not model.is_dir()


def open_model(model: Path, labels: Sequence[str] | None = None) -> Model:
    if is_pretrained(model):
        return pretrained(labels)
    if labels is not None:
        raise SoundsceneError(f"--labels goes with the model pretrained. {model} has its own.")
    return load(model)
