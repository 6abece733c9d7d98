"""Where a timeline puts the changes of scene, in real clips joined end to end.

python benchmarks/boundaries.py FOLDER     (after a run on FOLDER's folds, without final)
"""

import sys
from pathlib import Path

import numpy as np
from harness import row

import soundscene
from soundscene.common import spreadsheet

model, rng = soundscene.load("data/model"), np.random.default_rng(0)
# Only the first fold's model listens, and only to the clips that it has not trained on.
del model.description.ensemble[1:]
tested = spreadsheet.read(Path("data/predictions.csv")).query("phase == 'full'")
tested = tested[tested.fold == tested.fold.iloc[0]].drop_duplicates("file")
tested = tested.sample(frac=1, random_state=0)
tested = tested[tested.label != tested.label.shift()]  # so that every join is a change
front_end, *_ = model.front_ends.values()
if front_end.sample_rate:
    sys.exit("This joins log-mels, so it needs a model that was trained on them.")
clips = [np.load(Path(sys.argv[1], file)).T for file in tested.file]
clips = [clip[: int(len(clip) * rng.uniform(0.7, 1))] for clip in clips]  # off the grid of seconds
ends = np.cumsum([len(clip) for clip in clips]) / front_end.frame_rate

row(
    "Smooth", "Joins", "Changes found", "Median error, s", "Within 2 s, %", "Time labelled right, %"
)
for smooth in (0, 5, 10, 20):
    timeline = model.timeline(np.concatenate(clips).T, smooth=smooth, unknown=False)
    found = np.array([segment.end for segment in timeline])
    errors = np.abs(ends[:-1, None] - found[:-1]).min(axis=1)
    moments = np.arange(0, ends[-1] - 0.1, 0.1)
    said = np.array([segment.label for segment in timeline])[np.searchsorted(found, moments)]
    right = said == tested.label.to_numpy()[np.searchsorted(ends, moments)]
    row(
        smooth,
        len(errors),
        len(found) - 1,
        np.median(errors),
        100 * np.mean(errors <= 2),
        100 * right.mean(),
    )
