"""Feature extraction against a librosa loop, on 200 generated 30 s, 24-bit stereo WAV files."""

import os
import tempfile
import time
from pathlib import Path

import librosa
import numpy as np
import soundfile
from harness import PARAMS, row

from soundscene.data.sources import Source
from soundscene.pipeline import stored_datasets, stored_features


def with_librosa(path: Path) -> np.ndarray:
    samples, rate = librosa.load(path, sr=None)
    options = {"n_fft": 1764, "hop_length": 882, "window": "hamming", "n_mels": 60}
    return np.log(librosa.feature.melspectrogram(y=samples, sr=rate, **options) + 1e-10)


with tempfile.TemporaryDirectory() as top:
    os.environ["SOUNDSCENE_STORE"] = f"{top}/store"
    paths = [Path(top, "own", str(number % 2), f"{number}.wav") for number in range(200)]
    noise = np.random.default_rng(0).normal(0, 0.1, (1_323_001 + len(paths), 2))
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, np.roll(noise, number, axis=0), 44100, "PCM_24")
    with_librosa(paths[0])  # its imports and compilation are not timed

    began = time.perf_counter()
    for path in paths:
        with_librosa(path)
    theirs = time.perf_counter() - began

    # Ours also hashes, checks and sketches each file, and writes its features twice.
    began, folder = time.perf_counter(), Path(top, "own")
    clips = stored_datasets.list_clips(Source(name="own"), str(folder))
    features = {"valenti": PARAMS.features["valenti"]}
    stored_features.extract(clips, folder, features, 50, Path(top, "banks"), is_public=False)
    ours = time.perf_counter() - began

row("Work", "librosa, ms a file", "Ours", "Ratio")
row("features", 1000 * theirs / len(paths), 1000 * ours / len(paths), theirs / ours)
