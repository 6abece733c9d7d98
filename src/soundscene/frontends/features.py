"""A block of ``features`` in params.yaml."""

import math
from typing import Annotated, Literal, Self

import pydantic

from soundscene.common.schema import Amount, Count, Positive, Settings, Whole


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


class Encoder(Settings):
    """The weights of a pretrained CLAP network."""

    name: str | None = None  # on the Hugging Face hub; weights from a folder have none
    revision: str | None = None
    sha256: Annotated[str, pydantic.Field(pattern="^[0-9a-f]{64}$")]  # of model.safetensors
    terms: str = "see its page for the size and the licence"  # shown before a download


class Features(Settings):
    """Log-mels of the mean of the channels. Sizes are in samples."""

    sample_rate: Count = pydantic.Field(alias="rate")
    window: Count
    hop: Count
    fft: Count
    bands: Count
    power: Literal[1, 2] = 2
    centred: bool = True  # frames are centred on multiples of the hop, with reflected edges
    taper: Literal["hamming", "hann"] = "hamming"  # the window's shape
    symmetric: bool = False  # the window; otherwise periodic
    lowest: Amount = 0.0  # hertz, where the mel filters start
    highest: Positive | None = None  # and end; otherwise at half the rate
    htk: bool = False  # the mel scale; otherwise Slaney's
    unit_area: bool = True  # of each filter; otherwise unit peak
    floor: Positive = 1e-10  # added before the natural logarithm
    mfcc: Cepstrum | None = None
    encoder: Encoder | None = None  # the log-mels pass through it

    @pydantic.model_validator(mode="after")
    def _check(self) -> Self:
        if not self.hop <= self.window <= self.fft:
            raise ValueError("hop <= window <= fft must hold.")
        if self.bands > self.fft // 2:
            raise ValueError("there must be fewer bands than half the fft.")
        if not self.lowest < self.top <= self.sample_rate / 2:
            raise ValueError("lowest < highest <= rate / 2 must hold.")
        if self.mfcc and self.encoder:
            raise ValueError("give mfcc or encoder, not both.")
        if self.mfcc and self.mfcc.last >= self.bands:
            raise ValueError(f"{self.bands} bands give no MFCC number {self.mfcc.last}.")
        return self

    @property
    def frame_rate(self) -> float:
        return self.sample_rate / self.hop

    @property
    def top(self) -> float:
        return self.highest or self.sample_rate / 2

    def _mel(self, hertz: float) -> float:
        if self.htk:
            return math.log1p(hertz / 700)
        # Slaney's scale is linear up to 1 kHz, which is 15 mels, and logarithmic above.
        return hertz * 0.015 if hertz < 1000 else 15 + 27 * math.log(hertz / 1000, 6.4)

    def hertz(self, band: float) -> float:
        """The centre of a mel filter. They are numbered from 0."""
        low, high = self._mel(self.lowest), self._mel(self.top)
        mel = low + (high - low) * (band + 1) / (self.bands + 1)
        if self.htk:
            return 700 * math.expm1(mel)
        return mel / 0.015 if mel < 15 else 1000 * 6.4 ** ((mel - 15) / 27)

    @property
    def narrowest_filter(self) -> float:
        """The width in hertz of the lowest mel filter. One narrower than an FFT bin is empty."""
        return self.hertz(1) - self.lowest
