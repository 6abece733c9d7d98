"""`soundscene predict pretrained` against transformers' pipeline, each from a cold start.

python benchmarks/pretrained.py FOLDER     (class folders of clips of up to 10 s, such as ESC-10)
"""

import sys
import tempfile
from pathlib import Path

import librosa
import numpy as np
import soundfile
from harness import PARAMS, row, timed

from soundscene.data import folders
from soundscene.frontends.pretrained import weights

FOLDER = Path(sys.argv[1])
PATHS = [FOLDER / name for name in folders.scan(FOLDER).recordings]
LABELS = sorted({path.parent.name.replace("_", " ") for path in PATHS})
ENCODER = PARAMS.features["clap"].encoder


def theirs(out: str) -> None:
    """It also keeps the float32 embeddings that it makes on the way."""
    import transformers

    pipeline = transformers.pipeline(
        "zero-shot-audio-classification", ENCODER.name, revision=ENCODER.revision
    )
    vectors = []

    def as_not_long(module: object, arguments: tuple, named: dict) -> None:
        named["is_longer"][:] = False  # its feature extractor marks a lone clip as long

    pipeline.model.audio_model.register_forward_pre_hook(as_not_long, with_kwargs=True)
    pipeline.model.register_forward_hook(lambda _, __, found: vectors.append(found.audio_embeds[0]))
    for path in PATHS:
        pipeline(librosa.load(path, sr=48000)[0], candidate_labels=LABELS)
    np.save(out, np.array(vectors))


def main() -> None:
    import soundscene

    weights.folder(ENCODER)
    ours = soundscene.pretrained(LABELS).embed(PATHS)  # which also does what is done only once
    predict = [sys.executable, "-m", "soundscene", "predict", "pretrained"]
    labels = ["--labels", ",".join(LABELS)]
    row("Work", "Seconds", "Peak MB", "")
    with tempfile.TemporaryDirectory() as scratch:
        seconds, peak = timed([sys.executable, __file__, FOLDER, f"{scratch}/theirs.npy"])
        row(f"transformers, {len(PATHS)} files", seconds, peak, "")
        our_seconds, peak = timed([*predict, FOLDER, *labels])
        row("ours", our_seconds, peak, f"{seconds / our_seconds:.1f} times")
        cosines = (ours * np.load(f"{scratch}/theirs.npy")).sum(1)
        print(f"Cosines: least {cosines.min():.4f}, mean {cosines.mean():.4f}")
        row("one file", *timed([*predict, PATHS[0], *labels]), "")

        sound = np.concatenate([librosa.load(path, sr=44100)[0] for path in PATHS])
        for minutes in (5, 30):
            long = f"{scratch}/long.wav"
            soundfile.write(long, np.resize(sound, minutes * 60 * 44100), 44100)
            seconds, peak = timed([*predict, long, "--timeline", *labels])
            row(
                f"timeline of {minutes} minutes",
                seconds,
                peak,
                f"{minutes * 60 / seconds:.0f} times real time",
            )


if sys.argv[2:]:
    theirs(sys.argv[2])
else:
    main()
