"""MFCCs, derived from another front end's log-mels."""

from types import ModuleType

import numpy as np
import scipy.fft

from soundscene.common.errors import SoundsceneError
from soundscene.frontends.base import Array, Derived, FrontEnd
from soundscene.frontends.features import Cepstrum


def _deltas(frames: Array, width: int, xp: ModuleType) -> Array:
    """The slope of a line through each ``width`` frames. The clip's edges are repeated."""
    times, last = xp.arange(frames.shape[0]), frames.shape[0] - 1
    lags = range(-(width // 2), width // 2 + 1)
    weighted = sum(lag * frames[xp.clip(times + lag, 0, last)] for lag in lags if lag)
    return weighted / sum(lag**2 for lag in lags)


class Mfccs(Derived):
    def __init__(self, source: FrontEnd, cepstrum: Cepstrum) -> None:
        super().__init__(source)
        self.cepstrum = cepstrum
        self.caveat = source.caveat and f"{source.caveat}, MFCCs derived from them"
        bands = source.settings.bands
        if cepstrum.last >= bands:
            raise SoundsceneError(f"{bands} bands give no MFCC number {cepstrum.last}.")
        cosines = scipy.fft.dct(np.eye(bands), norm="ortho")
        self._cosines = cosines[:, cepstrum.first : cepstrum.last + 1].astype(np.float32)

    def finish(self, log_mels: Array, xp: ModuleType = np) -> Array:
        range_db, width = self.cepstrum.range_db, self.cepstrum.delta_width
        if range_db and self.source.ten_decibels:
            lowest = log_mels.max() - range_db / 10 * self.source.ten_decibels
            log_mels = xp.maximum(log_mels, lowest)
        mfccs = log_mels @ xp.asarray(self._cosines)
        if not width:
            return mfccs
        deltas = _deltas(mfccs, width, xp)
        return xp.concatenate([mfccs, deltas, _deltas(deltas, width, xp)], axis=1)
