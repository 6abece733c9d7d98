"""Synthetic scenes, for trying the pipeline without a download.

A scene is a background and a habit of certain events. Each location has its own colour, loudness,
pitch and habits, and also hears events of other scenes, so new locations are hard to place.
"""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from soundscene.common import files, progress
from soundscene.data.sources import Synthesis

RATE = 22050
Event = Callable[[np.random.Generator, float], np.ndarray]  # from chance and a pitch factor


def _time(seconds: float) -> np.ndarray:
    return np.arange(int(seconds * RATE)) / RATE


def _noise(rng: np.random.Generator, length: int, centre: float, octaves: float) -> np.ndarray:
    """Noise of unit power, falling away on both sides of ``centre`` hertz."""
    size = 1 << length.bit_length()
    distance = np.log2((np.fft.rfftfreq(size, 1 / RATE) + 20) / centre) / octaves
    sound = np.fft.irfft(np.fft.rfft(rng.standard_normal(size)) / (1 + distance**4))[:length]
    return sound / sound.std()


def _tone(hertz: np.ndarray, harmonics: int) -> np.ndarray:
    phase = 2 * np.pi * np.cumsum(hertz) / RATE
    return np.sum([np.sin(k * phase) / k for k in range(1, harmonics + 1)], axis=0)


def _swell(sound: np.ndarray) -> np.ndarray:
    return sound * np.hanning(len(sound))


def birdsong(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t = _time(rng.uniform(0.06, 0.14))
    note = _swell(_tone(pitch * rng.uniform(2500, 4000) + rng.uniform(-9000, 9000) * t, 1))
    return np.tile(np.pad(note, (0, len(note) // 2)), rng.integers(2, 6))


def voice(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t = _time(rng.uniform(0.4, 1.0))
    hertz = pitch * rng.uniform(110, 220) * (1 + 0.12 * np.sin(rng.uniform(4, 12) * t))
    return _swell(_tone(hertz, 12) * np.sin(rng.uniform(10, 16) * t) ** 2) * 2


def clink(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t, hertz = _time(0.3), pitch * rng.uniform(1800, 3000)
    return (np.sin(2 * np.pi * hertz * t) + np.sin(2 * np.pi * 2.3 * hertz * t)) * np.exp(-20 * t)


def typing(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t = _time(rng.uniform(0.5, 1.2))
    return _noise(rng, len(t), 2500 * pitch, 1.5) * np.exp(-120 * (t % rng.uniform(0.1, 0.18))) * 2


def wave(rng: np.random.Generator, pitch: float) -> np.ndarray:
    return _swell(_noise(rng, len(_time(rng.uniform(2, 3.5))), 1100 * pitch, 2))


def car(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t = _time(rng.uniform(1.5, 3))
    engine = _tone(pitch * rng.uniform(70, 110) * (1 - 0.08 * np.tanh(3 * (t - t.mean()))), 6)
    return _swell(_noise(rng, len(t), 700 * pitch, 1.5) + engine)


def rattle(rng: np.random.Generator, pitch: float) -> np.ndarray:
    t = _time(rng.uniform(0.3, 0.8))
    return _swell(_noise(rng, len(t), 500 * pitch, 1) * np.sin(rng.uniform(25, 45) * t) ** 8) * 3


#: The centre of each scene's background in hertz, and its events per second.
SCENES: dict[str, tuple[float, dict[Event, float]]] = {
    "beach": (600, {wave: 0.5, birdsong: 0.1}),
    "bus": (150, {rattle: 0.6, voice: 0.2, car: 0.1}),
    "cafe": (450, {voice: 1.0, clink: 0.6}),
    "office": (250, {typing: 0.5, voice: 0.2}),
    "park": (400, {birdsong: 0.7, voice: 0.1}),
    "street": (250, {car: 0.5, voice: 0.1}),
}
_STRAYS = (birdsong, voice, clink, typing, wave, car, rattle)


def record(scene: str, rng: np.random.Generator, seconds: float) -> np.ndarray:
    """A recording of ``scene`` at a new location."""
    centre, events = SCENES[scene]
    length, pitch = int(seconds * RATE), 2 ** rng.normal(0, 0.2)
    sound = _noise(rng, length, centre * 2 ** rng.normal(0, 0.6), rng.uniform(1.2, 2.2))
    stray = _STRAYS[rng.integers(len(_STRAYS))]
    for event, per_second in [*events.items(), (stray, 0.2)]:
        nearness = rng.lognormal(0, 0.4)
        for _ in range(rng.poisson(per_second * rng.lognormal(0, 0.3) * seconds)):
            heard = event(rng, pitch) * nearness * rng.lognormal(0, 0.4)
            sound[(rng.integers(length) + np.arange(len(heard))) % length] += heard
    return np.clip(sound * 0.01 * rng.lognormal(0, 0.5), -1, 1)


def write(size: Synthesis, folder: Path) -> None:
    """Lay the demo out like a user's own folder. The manifest is written last."""
    import soundfile

    progress.say("Generating the demo: synthetic scenes, not real recordings.")
    rows = ["file,label,location,fold"]
    for number, scene in enumerate(SCENES):
        for location in range(size.locations + size.evaluation_locations):
            rng = np.random.default_rng([size.seed, number, location])
            sound = record(scene, rng, size.clips * size.seconds)
            fold = location % 4 + 1 if location < size.locations else "evaluation"
            for take, clip in enumerate(np.array_split(sound, size.clips)):
                name, encoded = f"{scene}/{location}-{take}.wav", io.BytesIO()
                soundfile.write(encoded, clip, RATE, format="WAV")
                files.write_bytes(folder / name, encoded.getvalue())
                rows.append(f"{name},{scene},{scene}-{location},{fold}")
    files.write_text(folder / "manifest.csv", "\n".join(rows) + "\n")
