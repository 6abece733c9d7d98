"""The command, from a cold start, on generated 44.1 kHz sound.

python benchmarks/prediction.py MODEL     (a `modern` model, trained on audio)
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
from harness import row, timed

PLAIN_LOOP = """
import sys, pathlib, librosa, numpy, torch, soundscene
model = soundscene.load(sys.argv[1])
for path in sorted(pathlib.Path(sys.argv[2]).iterdir()):
    y, sr = librosa.load(path, sr=44100)
    mels = librosa.feature.melspectrogram(y=y, sr=sr, n_fft=1764, hop_length=882, n_mels=60,
                                          window="hamming", htk=True, norm=None)
    frames = torch.from_numpy(numpy.log(mels + 1e-10).T.copy())
    with torch.no_grad():
        print(path, sum(part(frames)[0] for part in model.classifiers.values()).argmax())
"""
model, rng = sys.argv[1], np.random.default_rng(0)
predict = [sys.executable, "-m", "soundscene", "predict", model]


def noise(seconds: int) -> np.ndarray:
    return rng.integers(-3000, 3000, (44100 * seconds, 2), np.int16)


with tempfile.TemporaryDirectory() as top:
    row("Work", "Seconds", "Peak MB", "")
    row("--help", *timed([*predict[:3], "--help"]), "")
    (clips := Path(top, "clips")).mkdir()
    for number in range(1000):
        soundfile.write(clips / f"{number}.wav", noise(10), 44100)
    row("one clip", *timed([*predict, clips / "0.wav"]), "")
    # Without this setting the loop is far slower, as numpy's threads and torch's fight.
    tuned = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    theirs = timed([sys.executable, "-c", PLAIN_LOOP, model, clips], env=tuned)
    ours = timed([*predict, clips])
    row("1,000 clips of 10 s, librosa and PyTorch loop", *theirs, "")
    row("1,000 clips of 10 s", *ours, f"{theirs[0] / ours[0]:.1f} times as fast")
    for minutes in (10, 60, 600):
        with soundfile.SoundFile(
            long := Path(top, "long.wav"), "w", 44100, 2, format="RF64"
        ) as file:
            minute = noise(60)
            for _ in range(minutes):
                file.write(minute)
        seconds, peak = timed([*predict, long, "--timeline"])
        row(
            f"timeline, {minutes} minutes",
            seconds,
            peak,
            f"{60 * minutes / seconds:.0f} times real time",
        )
