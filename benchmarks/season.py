"""A season of recordings through `predict --timeline --out`, against another release's timelines.

python benchmarks/season.py FOLDER MODEL OTHER_COMMAND OTHER_MODEL

The recordings are FOLDER's clips, joined in a random order, as 16-bit mono WAV at 48 kHz.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from harness import row, timed

from soundscene.data import folders

RATE = 48000
folder, model, other_command, other_model = sys.argv[1:]
names = np.random.default_rng(0).permutation(folders.scan(Path(folder)).recordings)
hour, length = [], 0
for name in np.resize(names, 10_000):
    samples, rate = soundfile.read(Path(folder, name), dtype="float32", always_2d=True)
    hour.append(soxr.resample(samples.mean(axis=1), rate, RATE))
    if (length := length + len(hour[-1])) >= 3600 * RATE:
        break
minutes = np.concatenate(hour)[: 3600 * RATE].reshape(60, -1)

row("Files", "Theirs, s", "Peak MB", "Ours, s", "Peak MB", "Ratio", "Ours again, s")
for count, distinct in ((2000, minutes), (24, minutes.reshape(1, -1))):
    with tempfile.TemporaryDirectory() as scratch:
        (season := Path(scratch, "season")).mkdir()
        for number in range(count):
            if number < len(distinct):
                soundfile.write(season / f"{number}.wav", distinct[number], RATE)
            else:  # links spare the disk, and are decoded like any other file
                os.link(season / f"{number % len(distinct)}.wav", season / f"{number}.wav")
        theirs = timed(
            [other_command, "predict", other_model, season, "--timeline", "--format=csv"]
        )
        command = ["soundscene", "predict", model, season, "--timeline", "--out", f"{scratch}/out"]
        ours = timed([sys.executable, "-m", *command])
        again, _ = timed([sys.executable, "-m", *command])
        row(f"{count} of {distinct.shape[1] // RATE} s", *theirs, *ours, theirs[0] / ours[0], again)
