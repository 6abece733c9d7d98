"""Choosing the processor that a job runs on."""

import torch

from soundscene.common.errors import SoundsceneError
from soundscene.training.jobs import Job


def choose(job: Job, asked: str, number: int = 0) -> torch.device:
    """``asked`` is ``auto``, ``cpu`` or ``cuda``. Jobs are dealt to GPUs by their ``number``."""
    available = asked != "cpu" and torch.cuda.is_available()
    if asked == "cuda" and not available:
        raise SoundsceneError("SOUNDSCENE_DEVICE is cuda, but torch finds no GPU. Use auto or cpu.")
    if not available or job.training is None:
        return torch.device("cpu")
    return torch.device("cuda", number % torch.cuda.device_count())
