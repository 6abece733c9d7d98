"""A dataset's features, extracting only the clips that the store lacks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy

from soundscene.audio.survey import Survey
from soundscene.common import environment, files, progress
from soundscene.common.errors import SoundsceneError
from soundscene.data import checks
from soundscene.frontends import choosing, extraction
from soundscene.frontends.bank import Bank
from soundscene.frontends.base import FrontEnd
from soundscene.frontends.features import Features
from soundscene.pipeline import keys


class Extracted(NamedTuple):
    front_ends: dict[str, FrontEnd]
    banks: dict[str, Bank]
    survey: pd.DataFrame


def _write(path: Path, frames: np.ndarray, survey: Survey) -> None:
    facts = {key: value for key, value in vars(survey).items() if key != "sketch"}
    as_array = np.frombuffer(json.dumps(facts).encode(), np.uint8)
    arrays = {"frames": frames, "sketch": survey.sketch, "survey": as_array}
    files.write_bytes(path, safetensors.numpy.save(arrays))


def _read(path: Path) -> tuple[np.ndarray, Survey] | None:
    try:
        arrays = safetensors.numpy.load(path.read_bytes())
    except (FileNotFoundError, safetensors.SafetensorError):  # a power cut can leave part of one
        return None
    facts = json.loads(arrays["survey"].tobytes())
    return arrays["frames"], Survey(**facts, sketch=arrays["sketch"])


def _fill_bank(
    front_end: FrontEnd, clips: pd.DataFrame, folder: Path, out: Path
) -> tuple[Bank, list[Survey]]:
    key = files.digest([front_end.settings.model_dump(), keys.of_features()])
    shelf = environment.store() / "features" / key
    names, contents, extracted = clips.file.tolist(), clips.content.tolist(), []

    def obtain(number: int) -> tuple[np.ndarray, Survey]:
        path, content = folder / names[number], contents[number]
        kept = shelf / content[:2] / content
        if found := _read(kept):
            return found
        frames, survey = front_end.extract(path)
        if files.file_digest(path) != content:
            raise SoundsceneError("it changed after the dataset was listed")
        _write(kept, frames, survey)
        extracted.append(number)
        return frames, survey

    filled = extraction.fill_bank(obtain, names, front_end.frame_rate, out)
    stored = len(clips) - len(extracted)
    progress.say(f"Extracted {len(extracted)} clips; {stored} were in the store.")
    return filled


def extract(
    clips: pd.DataFrame,
    folder: Path,
    features: Mapping[str, Features],
    frame_rate: float,
    out: Path,
    *,
    is_public: bool,
) -> Extracted:
    """A bank for each block of features, in a subfolder of ``out``."""
    paths = [f"{folder}/{name}" for name in clips.file]
    front_ends, banks = {}, {}
    for name, block in features.items():
        front_ends[name] = choosing.choose(block, paths, frame_rate)
        banks[name], surveys = _fill_bank(front_ends[name], clips, folder, out / name)
    # The official folds of a public dataset are kept as they are, so that results compare.
    return Extracted(front_ends, banks, checks.tabulate(surveys, find_overlaps=not is_public))
