"""Trying a saved model on labelled recordings, as they are and under stress."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import changes
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError, listing
from soundscene.data import checks, splits
from soundscene.evaluation import assessment
from soundscene.inference import inputs
from soundscene.inference.model import Model, side_by_side

UNCHANGED = "none"
_STRESSED_SECONDS = 300  # of each clip, which is held in memory


def _in_the_models_spelling(labels: pd.Series, classes: Sequence[str]) -> pd.Series:
    spellings = {name.casefold(): name for name in classes}
    return labels.map(lambda label: spellings.get(label.casefold(), label))


def _versions(model: Model, path: Path, number: int) -> dict[str, inputs.Clip]:
    """A clip under each change. Its row ``number`` seeds the chance in them."""
    blocks, count = [], 0
    with inputs.streaming(path, None, model.front_ends) as streams:
        rate = round(streams.signal.rate)
        for block in streams.signal.blocks:
            blocks.append(block)
            count += len(block)
            if count >= _STRESSED_SECONDS * rate:
                break
    samples, rng, versions = np.concatenate(blocks), np.random.default_rng(number), {}
    for name, change in changes.CHANGES.items():
        versions[name] = inputs.read(*change(samples, rate, rng), model.front_ends)
    return versions


def _answers(
    model: Model, paths: Sequence[Path], stress: bool
) -> tuple[pd.DataFrame, list[Survey], list[str]]:
    """A row for each clip and change, a survey of each clip that was read, and what failed."""

    def hear(number: int) -> tuple[list[dict[str, Any]], Survey]:
        survey = Survey()
        clips = {UNCHANGED: inputs.read(paths[number], None, model.front_ends, survey)}
        if stress:
            clips |= _versions(model, paths[number], number)
        rows = []
        for change, answer in zip(clips, model.classify([*clips.values()]), strict=True):
            forced = max(answer.probabilities, key=answer.probabilities.__getitem__)
            row = {"row": number, "change": change, "answer": answer.label, "predicted": forced}
            rows.append(row | {"probability": answer.probabilities[forced]})
        return rows, survey

    rows, surveys, failures = [], [], []
    for outcome in side_by_side(hear, range(len(paths))):
        if isinstance(outcome, SoundsceneError):
            failures.append(str(outcome))
        else:
            rows += outcome[0]
            surveys.append(outcome[1])
    if not rows:
        raise SoundsceneError(f"No clip could be used:{listing(failures)}")
    return pd.DataFrame(rows).set_index("row"), surveys, failures


def evaluate(model: Model, folder: Path, clips: pd.DataFrame, *, stress: bool) -> dict[str, Any]:
    """The figures of a model on a folder's table of clips."""
    if stress and not all(front_end.sample_rate for front_end in model.front_ends.values()):
        raise SoundsceneError("--stress changes audio, and this model takes ready-made log-mels.")
    clips = clips.assign(label=_in_the_models_spelling(clips.label, model.labels))
    if not clips.label.isin(model.labels).any():
        raise SoundsceneError(
            f"None of the classes in {folder} is one of the model's:{listing(model.labels)}"
        )
    answers, surveys, failures = _answers(model, [folder / name for name in clips.file], stress)

    clips = clips.loc[answers.index.unique(), ["file", "label", "location"]]
    has_locations = bool(clips.location.any())
    linked = splits.locations(clips.assign(sound=checks.tabulate(surveys).sound.to_numpy()))
    clips["location"] = (clips.location if has_locations else clips.file).to_numpy()[linked]
    table = answers.join(clips).reset_index(drop=True)
    known = table[table.label.isin(model.labels)]
    if known.empty:
        raise SoundsceneError(f"No clip of the model's classes could be used:{listing(failures)}")

    unchanged = table[table.change == UNCHANGED]
    summary = assessment.summarize(unchanged, model.labels, by_location=has_locations)
    if stress:
        by_change = known.groupby("change", sort=False)
        summary["stress"] = [
            {"change": name, **assessment.figures(rows)} for name, rows in by_change
        ]
    if not has_locations:
        summary["locations"] = "not known, so the interval is too narrow if clips share places"
    return summary | {"unusable": failures}
