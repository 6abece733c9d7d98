"""A dataset's features, extracting only the clips that the store lacks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import safetensors.numpy

from soundscene.audio import ranges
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
    key = files.digest(
        [front_end.settings.model_dump(), keys.of_features(front_end.settings.features)]
    )
    shelf = environment.store() / "features" / key
    contents, extracted = clips.content.tolist(), []

    def kept(row: int) -> Path:
        return shelf / contents[row][:2] / contents[row]

    def obtain(group: ranges.Group) -> list[extraction.Extracted]:
        found: dict[int, Any] = {row: _read(kept(row)) for row in group.rows}
        missing = {
            row: r for row, r in zip(group.rows, group.ranges, strict=True) if not found[row]
        }
        path, (listed_digest, _) = folder / group.file, ranges.parse(contents[group.rows[0]])
        if missing:
            results = front_end.each_range(front_end.extract, path, list(missing.values()))
            found |= zip(missing, results, strict=True)
        fresh = [row for row in missing if not isinstance(found[row], SoundsceneError)]
        if fresh and files.file_digest(path) != listed_digest:
            return [SoundsceneError("it changed after the dataset was listed")] * len(found)
        for row in fresh:
            _write(kept(row), *found[row])
        extracted.extend(fresh)
        return list(found.values())

    filled = extraction.fill_bank(front_end, clips, obtain, out)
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
    paths = [f"{folder}/{group.file}" for group in ranges.by_file(clips.file)]
    front_ends, banks = {}, {}
    for name, block in features.items():
        front_ends[name] = choosing.choose(block, paths, frame_rate)
        banks[name], surveys = _fill_bank(front_ends[name], clips, folder, out / name)
    # The official folds of a public dataset are kept as they are, so that results compare.
    return Extracted(front_ends, banks, checks.tabulate(surveys, find_overlaps=not is_public))
