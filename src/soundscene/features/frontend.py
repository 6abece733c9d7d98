"""The one front end behind training and prediction."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from soundscene.audio import reading
from soundscene.errors import SoundsceneError
from soundscene.features.settings import Features


def taper(features: Features) -> np.ndarray:
    """The Hamming window, in the middle of an FFT's length."""
    window = np.hamming(features.window + (not features.symmetric))[: features.window]
    spare = features.fft - features.window
    return np.pad(window, (spare // 2, spare - spare // 2)).astype(np.float32)


def _padded(blocks: Iterable[np.ndarray], features: Features) -> Iterator[np.ndarray]:
    """The samples, repeated if they do not fill one frame, and reflected at both ends."""
    blocks, head = iter(blocks), np.zeros(0, np.float32)
    while len(head) < features.fft and (block := next(blocks, None)) is not None:
        head = np.concatenate([head, block])
    head = np.resize(head, max(len(head), features.fft))
    edge, tail = features.fft // 2 if features.centred else 0, head[:0]
    yield head[edge:0:-1]
    for block in itertools.chain([head], blocks):
        tail = np.concatenate([tail, block[-edge - 1 :]])[-edge - 1 :]
        yield block
    yield tail[-2::-1]


def log_mels(
    blocks: Iterable[np.ndarray], rate: int, features: Features, filterbank: np.ndarray
) -> Iterator[np.ndarray]:
    """Turn mono blocks into blocks of (frame, band). ``filterbank`` is (bin, band)."""
    window, waiting = taper(features), np.zeros(0, np.float32)
    for block in _padded(reading.resampled(blocks, rate, features.rate), features):
        waiting = np.concatenate([waiting, block])
        if len(waiting) < features.fft:
            continue
        frames = sliding_window_view(waiting, features.fft)[:: features.hop]
        spectrum = np.abs(scipy.fft.rfft(frames * window, overwrite_x=True))
        spectrum **= features.power
        yield np.log(spectrum @ filterbank + np.float32(features.floor))
        waiting = waiting[len(frames) * features.hop :]


def _slope(frames: np.ndarray, width: int) -> np.ndarray:
    ramp = np.arange(width, dtype=np.float32) - width // 2
    padded = np.pad(frames, [(width // 2, width // 2), (0, 0)], mode="edge")
    return sliding_window_view(padded, width, axis=0) @ (ramp / (ramp @ ramp))


def derive(frames: np.ndarray, features: Features, *, ready_made: bool) -> np.ndarray:
    """One clip's log-mels as the model reads them: unchanged, or as MFCCs."""
    if not (mfcc := features.mfcc):
        return frames
    if mfcc.last >= frames.shape[1]:
        raise SoundsceneError(f"its {frames.shape[1]} bands give no MFCC number {mfcc.last}")
    if mfcc.range_db and not ready_made:  # ready-made log-mels come in an unknown unit
        frames = np.maximum(frames, frames.max() - np.float32(mfcc.range_db * np.log(10) / 10))
    cepstrum = scipy.fft.dct(frames, norm="ortho")[:, mfcc.first : mfcc.last + 1]
    if not mfcc.delta_width:
        return np.ascontiguousarray(cepstrum)
    deltas = _slope(cepstrum, mfcc.delta_width)
    return np.concatenate([cepstrum, deltas, _slope(deltas, mfcc.delta_width)], axis=1)
