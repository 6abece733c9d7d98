"""Log-mels of audio."""

import contextlib
import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from soundscene.audio import formats, sound
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError
from soundscene.frontends.base import Array, FrontEnd, FrontEndSettings, Recording, Signal
from soundscene.frontends.features import Features

_GROUPS = 4  # of mel filters


@functools.cache
def _mel_filters(features: Features) -> np.ndarray:
    import librosa.filters

    return librosa.filters.mel(
        sr=features.sample_rate,
        n_fft=features.fft,
        n_mels=features.bands,
        fmin=features.lowest,
        fmax=features.top,
        htk=features.htk,
        norm="slaney" if features.unit_area else None,
    ).T.copy()


class LogMels(FrontEnd):
    ten_decibels = float(np.log(10))

    def __init__(self, settings: FrontEndSettings, filterbank: np.ndarray | None = None) -> None:
        super().__init__(settings)
        self.features = features = settings.features
        self.sample_rate = features.sample_rate
        self._filterbank = filterbank
        self._edge = features.fft // 2 if features.centred else 0  # samples that are reflected
        # The window stands in the middle of an FFT's length.
        taper = np.hamming if features.taper == "hamming" else np.hanning
        window = taper(features.window + (not features.symmetric))[: features.window]
        spare = features.fft - features.window
        self._window = np.pad(window, (spare // 2, spare - spare // 2)).astype(np.float32)

    @property
    def filterbank(self) -> np.ndarray:
        """The mel filters, (bin, band). A saved model carries them, as librosa is slow to load."""
        return _mel_filters(self.features) if self._filterbank is None else self._filterbank

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {"filterbank": self.filterbank}

    @contextlib.contextmanager
    def opened(
        self, recording: Recording, sr: float | None, survey: Survey | None = None
    ) -> Iterator[Signal]:
        from soundscene.audio import decoding  # a host that only trains has no audio library

        with contextlib.ExitStack() as stack:
            if isinstance(recording, sound.Sound):
                opened = recording
            elif isinstance(recording, np.ndarray):
                if sr is None:
                    raise SoundsceneError("give its sample rate, as in sr=44100")
                opened = sound.from_array(recording, sr)
            elif formats.holds_log_mels(recording):
                raise SoundsceneError("it holds log-mels, and this model takes audio")
            else:
                opened = stack.enter_context(decoding.opened(Path(recording)))
            blocks = survey.of_sound(opened) if survey else sound.mono(opened)
            yield Signal(opened.rate, blocks, opened.seconds)

    def is_silent(self, block: np.ndarray) -> bool:
        return sound.is_silent(block)

    @functools.cached_property
    def _filter_groups(self) -> list[tuple[slice, np.ndarray]]:
        """Neighbouring filters, with only the bins that they cover. Most of the bank is zeros."""
        groups = []
        for filters in np.array_split(self.filterbank, min(_GROUPS, self.features.bands), axis=1):
            if self.features.power == 2:  # a row each for a bin's real and imaginary part
                filters = filters.repeat(2, axis=0)
            covered = np.flatnonzero(filters.any(axis=1))
            bins = slice(covered.min(initial=len(filters)), covered.max(initial=-1) + 1)
            groups.append((bins, filters[bins].copy()))
        return groups

    def _mels(self, spectrum: np.ndarray) -> np.ndarray:
        """From complex (frame, bin), which is overwritten, to (frame, band)."""
        parts = spectrum.view(np.float32)
        values = np.square(parts, out=parts) if self.features.power == 2 else np.abs(spectrum)
        return np.hstack([values[:, bins] @ filters for bins, filters in self._filter_groups])

    def _log(self, mels: Array, xp: ModuleType = np) -> Array:
        # This is log(mels + floor). ONNX optimizers would drop the addition of so small a number.
        return xp.log(mels / self.features.floor + 1) + float(np.log(self.features.floor))

    def _padded(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The samples, repeated if they do not fill one frame, and reflected at both ends."""
        blocks, size, edge = iter(blocks), self.features.fft, self._edge
        head = np.zeros(0, np.float32)
        while len(head) < size and (block := next(blocks, None)) is not None:
            head = np.concatenate([head, block])
        head = np.resize(head, max(len(head), size))
        yield head[edge:0:-1]
        tail = head[:0]
        for block in itertools.chain([head], blocks):
            tail = np.concatenate([tail, block[-edge - 1 :]])[-edge - 1 :]
            yield block
        yield tail[-2::-1]

    def log_mels(self, signal: Signal) -> Iterator[np.ndarray]:
        size, hop = self.features.fft, self.features.hop
        samples = sound.resampled(signal.blocks, signal.rate, self.features.sample_rate)
        waiting = np.zeros(0, np.float32)
        for block in self._padded(samples):
            waiting = np.concatenate([waiting, block])
            if len(waiting) >= size:
                frames = sliding_window_view(waiting, size)[::hop]
                spectrum = scipy.fft.rfft(frames * self._window, overwrite_x=True)
                yield self._log(self._mels(spectrum))
                waiting = waiting[len(frames) * hop :]

    def log_mels_of_tensor(self, waveform: Array) -> Array:
        import torch

        size, hop, edge = self.features.fft, self.features.hop, self._edge
        length = torch.sym_max(waveform.shape[0], size)
        last = length - 1
        reflected = last - (last - torch.arange(-edge, length + edge).abs()).abs()
        samples = waveform[reflected % torch.full((), waveform.shape[0], dtype=reflected.dtype)]
        starts = torch.arange((length + 2 * edge - size) // hop + 1) * hop
        frames = samples[starts[:, None] + torch.arange(size)]
        # The FFT is written as a product with the windowed cosines and sines.
        waves = scipy.fft.rfft(np.diag(self._window).astype(float))
        basis = torch.asarray(np.c_[waves.real, waves.imag].astype(np.float32))
        real, imaginary = (frames @ basis).chunk(2, 1)
        magnitudes = (real.square() + imaginary.square()).sqrt()
        return self._log(magnitudes**self.features.power @ torch.asarray(self.filterbank), torch)
