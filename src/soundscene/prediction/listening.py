"""Running a saved model's front ends over a file or an array, as a stream."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from soundscene.audio import reading, survey
from soundscene.datasets.folders import LOG_MELS
from soundscene.errors import SoundsceneError
from soundscene.features import frontend
from soundscene.prediction.saved import Description

Input = str | os.PathLike[str] | np.ndarray


class Heard(NamedTuple):
    """Streams of one input. Reading them in step keeps memory flat."""

    raw: Iterator[np.ndarray]  # blocks of mono samples, or of ready-made frames
    rate: float  # of those
    log_mels: dict[str, Iterator[np.ndarray]]  # blocks of frames, for each front end


def _ready_made(source: Input, sr: float | None, model: Description) -> Heard:
    front_end = next(iter(model.front_ends.values()))
    if isinstance(source, np.ndarray) and source.ndim == 2 and sr is None:
        frames = survey.as_frames(source)
    elif not isinstance(source, np.ndarray) and Path(source).suffix.lower() == LOG_MELS:
        frames = survey.read_log_mels(Path(source))
    else:
        raise SoundsceneError(
            "this model was trained on ready-made log-mels and does not know how they were made, "
            f"so it cannot take audio. Give it a .npy array of {front_end.bands} bands by frames"
        )
    if frames.shape[1] != front_end.bands:
        raise SoundsceneError(f"it has {frames.shape[1]} bands; the model takes {front_end.bands}")
    return Heard(
        iter([frames]), front_end.frame_rate, {n: iter([frames]) for n in model.front_ends}
    )


@contextlib.contextmanager
def hearing(
    source: Input, sr: float | None, model: Description, filterbanks: dict[str, np.ndarray]
) -> Iterator[Heard]:
    """Open ``source``. A refusal, also one while it is read, names the file."""
    source = source if isinstance(source, str | os.PathLike) else np.asarray(source)
    is_array = isinstance(source, np.ndarray)
    try:
        with contextlib.ExitStack() as stack:
            if model.ready_made:
                yield _ready_made(source, sr, model)
                return
            if isinstance(source, np.ndarray):
                if sr is None:
                    raise SoundsceneError("give its sample rate, as in predict(samples, sr=44100)")
                sound = reading.from_array(source, sr)
            elif Path(source).suffix.lower() == LOG_MELS:
                raise SoundsceneError("this model was trained on audio, and does not take log-mels")
            else:
                sound = stack.enter_context(reading.opened(Path(source)))
            raw, *copies = itertools.tee(reading.mono(sound), 1 + len(model.front_ends))
            streams = {
                name: frontend.log_mels(blocks, sound.rate, end.features, filterbanks[name])
                for (name, end), blocks in zip(model.front_ends.items(), copies, strict=True)
            }
            yield Heard(raw, sound.rate, streams)
    except SoundsceneError as error:
        raise SoundsceneError(f"{'the array' if is_array else source}: {error}") from None


def whole(heard: Heard) -> dict[str, np.ndarray]:
    """All the log-mels of each front end."""
    parts: dict[str, list[np.ndarray]] = {name: [] for name in heard.log_mels}
    for _, *blocks in itertools.zip_longest(heard.raw, *heard.log_mels.values()):
        for kept, block in zip(parts.values(), blocks, strict=True):
            if block is not None:
                kept.append(block)
    return {name: np.concatenate(blocks) for name, blocks in parts.items()}
