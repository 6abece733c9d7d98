"""A block of ``features`` in params.yaml."""

import math
from typing import Literal, Self

import pydantic

from soundscene.common.schema import Count, Positive, Settings, Whole


class Cepstrum(Settings):
    """MFCCs ``first`` to ``last``, both included."""

    first: Whole
    last: Whole
    delta_width: Whole = 0  # frames; if not 0, deltas and accelerations are appended
    range_db: Positive | None = None  # quieter mels are raised to this far under the clip's peak

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if self.first > self.last:
            raise ValueError("first must not be greater than last.")
        if self.delta_width and (self.delta_width < 3 or self.delta_width % 2 == 0):
            raise ValueError("delta_width must be 0, or an odd number from 3.")
        return self


class Features(Settings):
    """Log-mels of the mean of the channels, through a Hamming window. Sizes are in samples."""

    sample_rate: Count = pydantic.Field(alias="rate")
    window: Count
    hop: Count
    fft: Count
    bands: Count
    power: Literal[1, 2] = 2
    centred: bool = True  # frames are centred on multiples of the hop, with reflected edges
    symmetric: bool = False  # the window; otherwise periodic
    htk: bool = False  # the mel scale; otherwise Slaney's
    unit_area: bool = True  # of each filter; otherwise unit peak
    floor: Positive = 1e-10  # added before the natural logarithm
    mfcc: Cepstrum | None = None

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not self.hop <= self.window <= self.fft:
            raise ValueError("hop <= window <= fft must hold.")
        if self.bands > self.fft // 2:
            raise ValueError("there must be fewer bands than half the fft.")
        if self.mfcc and self.mfcc.last >= self.bands:
            raise ValueError(f"{self.bands} bands give no MFCC number {self.mfcc.last}.")
        return self

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop

    @property
    def narrowest_filter(self) -> float:
        """The width in hertz of the lowest mel filter. One narrower than an FFT bin is empty."""
        top, share = self.sample_rate / 2, 2 / (self.bands + 1)  # a filter spans two mel steps
        if self.htk:
            return 700 * ((1 + top / 700) ** share - 1)
        # Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
        top_mel = 15 + 27 * math.log(top / 1000) / math.log(6.4) if top > 1000 else top * 0.015
        mel = share * top_mel
        return mel / 0.015 if mel < 15 else 1000 * 6.4 ** ((mel - 15) / 27)
