"""What one clip is like, noted while it is read for training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import xxhash

from soundscene.audio import sketch
from soundscene.audio.sound import Sound, is_silent, mono
from soundscene.common.errors import SoundsceneError

MOST_HOURS = 6


def _refuse_overlong(seconds: float) -> None:
    if seconds > MOST_HOURS * 3600:
        raise SoundsceneError(f"it is longer than {MOST_HOURS} hours, the limit for training")


@dataclass
class Survey:
    seconds: float = 0
    rate: int = 0  # 0 for ready-made log-mels
    silent: bool = True
    clipped: bool = False
    doubt: str = ""  # a sign that the file may be cut off
    digest: str = ""  # of the samples, so the same in any lossless container
    sketch: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32), compare=False)

    def of_sound(self, sound: Sound) -> Iterator[np.ndarray]:
        """Pass on the sound's mono blocks. The survey is complete when they are used up."""
        _refuse_overlong(sound.seconds or 0)
        samples = at_full_scale = 0

        def counting_peaks(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            nonlocal at_full_scale
            for block in blocks:
                if max(block.max(), -block.min()) > 0.99:
                    at_full_scale += int((np.abs(block) > 0.99).any(axis=1).sum())
                yield block

        hasher, sketcher = xxhash.xxh3_128(), None
        for block in mono(sound._replace(blocks=counting_peaks(sound.blocks))):
            sketcher = sketcher or sketch.Sketcher(sound.rate)  # the rate is known to be good now
            sketcher.feed(block)
            hasher.update(block.data)
            samples += len(block)
            _refuse_overlong(samples / sound.rate)
            self.silent = self.silent and is_silent(block)
            yield block
        assert sketcher is not None
        self.seconds = samples / sound.rate
        self.rate = sound.rate
        self.clipped = at_full_scale > samples / 1000
        self.doubt = "; ".join(sound.doubts)
        self.digest = hasher.hexdigest()
        self.sketch = sketcher.finish()

    def of_log_mels(self, frames: np.ndarray, frame_rate: float) -> None:
        self.seconds = len(frames) / frame_rate
        _refuse_overlong(self.seconds)
        self.silent = bool(np.ptp(frames) == 0)
        self.digest = xxhash.xxh3_128_hexdigest(frames.data)
        self.sketch = sketch.of_log_mels(frames)
