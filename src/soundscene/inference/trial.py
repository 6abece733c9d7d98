"""Trying a saved model on labelled recordings, as they are and under stress."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from soundscene.audio import changes, ranges
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError, listing
from soundscene.data import checks, splits
from soundscene.evaluation import assessment
from soundscene.frontends.base import Recording, Signal
from soundscene.inference import inputs
from soundscene.inference.model import Model, side_by_side

UNCHANGED = "none"
_STRESSED_SECONDS = 300  # of each clip, which is held in memory


def _in_the_models_spelling(labels: pd.Series, classes: Sequence[str]) -> pd.Series:
    spellings = {name.casefold(): name for name in classes}
    return labels.map(lambda label: spellings.get(label.casefold(), label))


def _versions(
    model: Model, signal: Signal, survey: Survey, seed: int | None
) -> dict[str, inputs.Clip]:
    """A clip as it is and, if there is a ``seed`` for their chance, under each change."""
    kept, count = [], 0

    def keeping_the_start() -> Iterator[np.ndarray]:
        nonlocal count
        for block in signal.blocks:
            if seed is not None and count < _STRESSED_SECONDS * signal.rate:
                kept.append(block)
                count += len(block)
            yield block

    clip = inputs.opener(model.front_ends).part_of(signal, keeping_the_start())
    versions = {UNCHANGED: inputs.read(clip, None, model.front_ends, survey)}
    if seed is not None:
        samples, rng = np.concatenate(kept), np.random.default_rng(seed)
        for name, change in changes.CHANGES.items():
            versions[name] = inputs.read(
                *change(samples, round(signal.rate), rng), model.front_ends
            )
    return versions


def _answers(
    model: Model, folder: Path, clips: pd.DataFrame, stress: bool
) -> tuple[pd.DataFrame, list[Survey], list[str]]:
    """A row for each clip and change, a survey of each clip that was read, and what failed."""
    opener = inputs.opener(model.front_ends)

    def hear(seed: int, clip: Recording) -> tuple[list[dict[str, Any]], Survey]:
        with opener.opened(clip, None) as signal:
            versions = _versions(model, signal, survey := Survey(), seed if stress else None)
        rows = []
        for change, answer in zip(versions, model.classify([*versions.values()]), strict=True):
            forced = max(answer.probabilities, key=answer.probabilities.__getitem__)
            row = {"change": change, "answer": answer.label, "predicted": forced}
            rows.append(row | {"probability": answer.probabilities[forced]})
        return rows, survey

    def hear_file(group: ranges.Group) -> list[Any]:
        seeds = itertools.count(group.rows[0])
        path = folder / group.file
        return opener.each_range(lambda clip: hear(next(seeds), clip), path, group.ranges)

    rows, surveys, failures, names = [], [], [], checks.names(clips)
    by_file: Any = side_by_side(hear_file, ranges.by_file(clips.file))
    for number, outcome in enumerate(itertools.chain.from_iterable(by_file)):
        if isinstance(outcome, SoundsceneError):
            failures.append(f"{names[number]}: {outcome}")
        else:
            rows += [row | {"row": number} for row in outcome[0]]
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
    answers, surveys, failures = _answers(model, folder, clips, stress)

    clips = clips.loc[answers.index.unique(), ["file", "label", "location"]]
    has_locations = bool(clips.location.any())
    linked = splits.locations(clips.assign(sound=checks.tabulate(surveys).sound.to_numpy()))
    clips["location"] = (
        clips.location if has_locations else clips.file.map(ranges.recording)
    ).to_numpy()[linked]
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
