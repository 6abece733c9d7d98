"""Filling a bank with a dataset's features, extracting only the clips that the store lacks."""

import functools
import json
import threading
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from soundscene import checks, environment, files, fingerprints, progress, threads
from soundscene.datasets import catalog
from soundscene.datasets.settings import Source
from soundscene.errors import SoundsceneError
from soundscene.features import bank, clip
from soundscene.features.settings import Features


def fill_bank(
    source: Source, clips: pd.DataFrame, features: Features, frame_rate: float, out: Path
) -> pd.DataFrame:
    """Write the bank to ``out``, and return the survey of the clips."""
    recipe = [features.model_dump(), frame_rate, fingerprints.fingerprint(Path(clip.__file__))]
    shelf = environment.store() / "features" / files.digest(recipe)
    # The audio may have been deleted from the store since it was listed.
    folder, lock = functools.cache(lambda: catalog.provide(source)), threading.Lock()

    def obtain(row: tuple[str, str]) -> tuple[bytes, dict[str, Any], bool]:
        name, content = row
        kept = shelf / content[:2] / content  # the survey as a line of JSON, then the frames
        if kept.exists():
            line, _, frames = kept.read_bytes().partition(b"\n")
            if frames and len(frames) == (note := json.loads(line))["bytes"]:
                return frames, note, False
        with lock:
            path = folder() / name
        values, survey = clip.extract(path, features, frame_rate)
        if files.file_digest(path) != content:
            raise SoundsceneError("it changed after the dataset was listed")
        frames = values.tobytes()
        note = {"frames": len(values), "bytes": len(frames), "survey": survey.as_dict()}
        files.write_bytes(kept, json.dumps(note).encode() + b"\n" + frames)
        return frames, note, True

    out.mkdir(parents=True, exist_ok=True)
    surveys: list[dict[str, Any] | SoundsceneError] = []
    lengths, extracted = [], 0
    with (out / bank.FRAMES).open("wb") as file:
        rows = list(zip(clips.file, clips.content, strict=True))
        for result in threads.each(obtain, rows, "Features"):
            if isinstance(result, SoundsceneError):
                surveys.append(result)
                continue
            file.write(result[0])
            surveys.append(result[1]["survey"])
            lengths.append(result[1]["frames"])
            extracted += result[2]
    survey = checks.usable(clips, surveys)
    progress.say(f"Extracted {extracted} clips; {len(clips) - extracted} were in the store.")

    bands = int(survey.bands.iloc[0])
    about = {
        "features": features.model_dump(),
        "ready_made": bool(bands),
        "bands": bands or features.bands,
        "frame_rate": frame_rate if bands else features.frame_rate,
        "digest": files.digest([recipe, clips.content.tolist()]),
    }
    files.write_json(out / bank.ABOUT, about)
    np.save(out / bank.LENGTHS, np.array(lengths, np.int64))
    if not bands:
        np.save(out / bank.FILTERBANK, clip.filterbank(features))
    return survey
