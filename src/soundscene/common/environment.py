"""Where a run executes. None of this enters a cache key, so it is not in params.yaml."""

import os
from pathlib import Path

from soundscene.common.errors import SoundsceneError, suggest


def project() -> Path:
    """The user's checkout, also when DVC runs an experiment in a temporary copy."""
    return Path(os.environ.get("DVC_ROOT", ".")).resolve()


def store() -> Path:
    """The folder for downloads, per-clip features and trainings. It is safe to delete."""
    return project() / Path(os.environ.get("SOUNDSCENE_STORE") or "data/store").expanduser()


def workers() -> int:
    """How many cores to use."""
    text = os.environ.get("SOUNDSCENE_WORKERS")
    if not text:
        import loky

        return loky.cpu_count()  # unlike os.cpu_count, it respects a container's quota
    if not text.isdecimal() or int(text) < 1:
        raise SoundsceneError(f"SOUNDSCENE_WORKERS is {text!r}; it must be a whole number from 1.")
    return int(text)


def device() -> str:
    """``auto``, ``cpu`` or ``cuda``."""
    name = os.environ.get("SOUNDSCENE_DEVICE", "").lower() or "auto"
    known = ("auto", "cpu", "cuda")
    if name not in known:
        raise SoundsceneError(f"SOUNDSCENE_DEVICE is {name!r}. {suggest(name, known)}")
    return name


def tuned_step() -> bool:
    """Whether a GPU may train in bfloat16, as a CUDA graph."""
    name = os.environ.get("SOUNDSCENE_GPU_STEP", "").lower() or "tuned"
    if name not in (known := ("tuned", "plain")):
        raise SoundsceneError(f"SOUNDSCENE_GPU_STEP is {name!r}. {suggest(name, known)}")
    return name == "tuned"


def weights() -> Path | None:
    """A folder with a pretrained encoder's files, in place of the hub's."""
    text = os.environ.get("SOUNDSCENE_WEIGHTS")
    return project() / Path(text).expanduser() if text else None


def scheduler() -> str | None:
    """The address of a Dask scheduler, if training is to run on a cluster."""
    return os.environ.get("SOUNDSCENE_SCHEDULER") or None
