"""How much foreign sound, and how much of a new scene, is called unknown.

python benchmarks/unknown.py foreign MODEL ESC10     (speech needs the program espeak-ng)
python benchmarks/unknown.py new FOLDER              (with a manifest of four folds)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.signal
from harness import row
from sklearn.metrics import roc_auc_score

import soundscene
from soundscene.inference import inputs

RATE = 44100
SENTENCE = "Number {}. The quick brown fox jumps over the lazy dog, and then it rests for a while."


def foreign(folder: str, esc10: str) -> None:
    model, rng = soundscene.load(folder), np.random.default_rng(0)
    time = np.arange(5 * RATE) / RATE
    levels, pitches = 10 ** rng.uniform(-2.5, -0.3, 40), np.geomspace(60, 12000, 40)
    sounds: dict[str, list] = {"tones": [], "sweeps": [], "synthetic speech": []}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (level, pitch) in enumerate(zip(levels, pitches, strict=True)):
            sounds["tones"].append(level * np.sin(2 * np.pi * pitch * time))
            sounds["sweeps"].append(level * scipy.signal.chirp(time, pitch, 5, 8000, "logarithmic"))
            voice = ["-p", str(10 + 2 * number), "-s", str(120 + 2 * number)]
            path = f"{scratch}/{number}.wav"
            subprocess.run(["espeak-ng", *voice, "-w", path, SENTENCE.format(number)], check=True)
            sounds["synthetic speech"].append(path)
        clips = sorted(Path(esc10).glob("*/*.ogg"))
        events = [path for path in clips if path.parent.name not in ("rain", "sea_waves")]
        row("Sound", "Clips", "Unknown, %")
        for name, batch in (sounds | {"ESC-10's events": events}).items():
            labels = np.array([answer.label for answer in model.predict(batch, sr=RATE)])
            row(name, len(batch), 100 * np.mean(labels == "unknown"))


def new(folder: str) -> None:
    """Each fold leaves three other classes out of training. Only the texture half is needed."""
    clips = pd.read_csv(Path(folder, "manifest.csv"))
    clips["file"] = f"{folder}/" + clips.file
    classes = np.random.default_rng(0).permutation(sorted(set(clips.label)))
    row("Left out", "New scenes called unknown, %", "Known ones, %", "AUROC")
    for fold in (1, 2, 3, 4):
        left_out = classes[3 * fold - 3 : 3 * fold]
        is_new = clips.label.isin(left_out)
        train, test = clips[(clips.fold != fold) & ~is_new], clips[(clips.fold == fold) | is_new]
        classifier = soundscene.SceneClassifier("modern_texture")
        model = classifier.fit(train.file, train.label, groups=train.location).model_
        heard = [inputs.read(file, None, model.front_ends) for file in test.file]
        _, scores = model.judge(heard)
        truth = is_new[test.index].to_numpy()
        shares = (100 * np.mean(scores[side] > 0.5) for side in (truth, ~truth))
        row(", ".join(left_out), *shares, roc_auc_score(truth, scores))


{"foreign": foreign, "new": new}[sys.argv[1]](*sys.argv[2:])
