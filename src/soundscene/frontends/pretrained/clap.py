"""CLAP's embeddings of sound and of class names, derived from another front end's log-mels."""

import functools
import importlib.metadata
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from soundscene.audio import sound
from soundscene.common import environment, files, memo, threads
from soundscene.common.progress import say
from soundscene.frontends.base import Array, Derived, FrontEnd, Signal
from soundscene.frontends.features import Encoder
from soundscene.frontends.pretrained import weights

_WINDOW = 1000  # hops of the log-mels: 10 s
_NO_SOUND = -100.0  # dB
_PROMPT = "This is a sound of {}."
_TOWERS = Path(__file__).with_name("towers.py")
_opening = threading.Lock()


def _graph(encoder: Encoder, bands: int) -> Path:
    """The audio tower's ONNX file, which is made once and kept beside the hub's cache."""
    import huggingface_hub

    libraries = [importlib.metadata.version(name) for name in ("transformers", "onnxruntime")]
    key = files.digest([encoder.sha256, bands, files.file_digest(_TOWERS), libraries])
    path = huggingface_hub.cached_assets_path("soundscene") / f"{key}.onnx"
    if not path.exists():
        folder = weights.folder(encoder)
        say("Preparing the encoder, once.")
        from soundscene.frontends.pretrained import towers

        with files.replacing(path) as temporary:
            towers.export_audio_tower(folder, (_WINDOW + 1, bands), temporary)
    return path


@functools.lru_cache(maxsize=2)
def _session(encoder: Encoder, bands: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a window for each core is faster than all cores for each
    return onnxruntime.InferenceSession(_graph(encoder, bands), options, ["CPUExecutionProvider"])


def _filling_a_window(blocks: Iterator[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """Repeat a short recording as often as it fits, then pad it, as CLAP's training clips were.

    One sample decides whether it fits once more, so this cannot be left to the frames.
    """
    start = np.zeros(0, np.float32)
    while len(start) < size and (block := next(blocks, None)) is not None:
        start = np.concatenate([start, block])
    if 0 < len(start) < size:
        start = np.pad(np.tile(start, size // len(start)), (0, size % len(start)))
    yield start
    yield from blocks


def windows(decibels: np.ndarray) -> list[np.ndarray]:
    """A clip's (frame, band) log-mels as windows of 10 s, spread evenly over it.

    A timeline's stretch may be shorter than a window. Its frames are repeated, then padded.
    """
    hops = max(len(decibels) - 1, 1)
    if hops < _WINDOW:
        repeated = np.r_[np.tile(decibels[:hops], (_WINDOW // hops, 1)), decibels[-1:]]
        padding = ((0, _WINDOW + 1 - len(repeated)), (0, 0))
        return [np.pad(repeated, padding, constant_values=_NO_SOUND)]
    count = round(hops / _WINDOW)
    centres = (np.arange(count) + 0.5) * hops / count
    starts = (centres - _WINDOW / 2).clip(0, hops - _WINDOW).astype(int)
    return [decibels[start : start + _WINDOW + 1] for start in starts]


def _prompt(name: str) -> str:
    return _PROMPT.format(name.replace("_", " ").replace("/", " or "))


class Clap(Derived):
    """One frame for each 10 s: the 768 values before CLAP's projection, then the 512 after it."""

    pooling = _WINDOW

    def __init__(self, source: FrontEnd, encoder: Encoder) -> None:
        super().__init__(source)
        self.encoder = encoder

    def _audio_tower(self) -> Any:
        with _opening:
            return _session(self.encoder, self.settings.bands)

    def get_ready(self) -> None:
        weights.require_the_extra()
        if named := environment.weights():
            weights.refuse_others(self.encoder, named)
        self._audio_tower()

    def log_mels(self, signal: Signal) -> Iterator[np.ndarray]:
        rate = self.settings.features.sample_rate
        samples = sound.resampled(signal.blocks, signal.rate, rate)
        filled = _filling_a_window(samples, _WINDOW * self.settings.features.hop)
        return self.source.log_mels(Signal(rate, filled))

    def finish_each(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        tower, scale = self._audio_tower(), np.float32(10 / np.log(10))
        by_clip = [windows(scale * log_mels) for log_mels in clips]
        feeds = [{"decibels": window} for clip in by_clip for window in clip]
        with ThreadPoolExecutor(threads.cores()) as pool:
            frames = np.concatenate(list(pool.map(functools.partial(tower.run, None), feeds)))
        return np.split(frames, np.cumsum([len(clip) for clip in by_clip])[:-1])

    def finish(self, log_mels: Array, xp: ModuleType = np) -> Array:
        return self.finish_each([log_mels])[0]

    def name_vectors(self, names: Sequence[str]) -> np.ndarray:
        prompts = [_prompt(name) for name in names]

        def work_out() -> list[list[float]]:
            folder = weights.folder(self.encoder)
            from soundscene.frontends.pretrained import towers

            return towers.text_vectors(folder, prompts)

        question = [self.encoder.sha256, files.file_digest(_TOWERS), prompts]
        return np.array(memo.remembered(question, work_out), np.float32)
