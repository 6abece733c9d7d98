"""What is wrong with a dataset, or might be, found before any training."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from soundscene.errors import SoundsceneError, listing


def damage(clips: pd.DataFrame, surveys: Sequence[dict[str, Any] | SoundsceneError]) -> list[str]:
    pairs = zip(clips.file, surveys, strict=True)
    return [f"{name}: {cause}" for name, cause in pairs if isinstance(cause, SoundsceneError)]


def usable(
    clips: pd.DataFrame, surveys: Sequence[dict[str, Any] | SoundsceneError]
) -> pd.DataFrame:
    """The surveys as a table, if every clip was read and all are of one kind."""
    if damaged := damage(clips, surveys):
        raise SoundsceneError(
            f"{len(damaged)} damaged file(s). Mend or remove them:{listing(damaged, most=None)}"
        )
    survey = pd.DataFrame(surveys)
    usual = survey.bands.mode().iloc[0]
    if (odd := (survey.bands != usual).to_numpy()).any():

        def kind(bands: int) -> str:
            return f"log-mels of {bands} bands" if bands else "audio"

        lines = map("{}: {}".format, clips.file[odd], map(kind, survey.bands[odd]))
        raise SoundsceneError(
            f"Most clips are {kind(usual)}, and all must be. These are not:{listing(lines)}"
        )
    return survey


def _sizes(clips: pd.DataFrame) -> str:
    """Clips, hours and locations per class."""
    table = clips.groupby("label").agg(
        clips=("file", "size"), hours=("seconds", "sum"), locations=("location", "nunique")
    )
    table["hours"] /= 3600
    return table.reset_index().to_string(index=False, float_format="{:.3f}".format)


def _cautions(clips: pd.DataFrame) -> list[str]:
    """Oddities that do not stop training."""
    found = []
    for fault in ("silent", "clipped"):
        if len(names := clips.file[clips[fault]]):
            found.append(f"{len(names)} {fault} file(s):{listing(names, 10)}")
    copies = clips[clips.sound.duplicated(keep=False)].groupby("sound", sort=False).file.agg(list)
    if len(copies):
        lines = (" = ".join(names[:5]) for names in copies)
        found.append(f"{len(copies)} group(s) of duplicates, kept together:{listing(lines, 10)}")
    rates = pd.crosstab(clips.label, clips.rate, normalize="index")
    if (rates.max() - rates.min()).max() > 0.5:
        lines = (f"{label}: mostly {rate} Hz" for label, rate in rates.idxmax(axis=1).items())
        found.append(
            "The sample rate follows the class, so a model can tell classes by their recorder. "
            f"Convert all files to the lowest rate:{listing(lines)}"
        )
    return found


def describe(clips: pd.DataFrame) -> str:
    """The size of each class, then any oddities. ``clips`` includes the survey's columns."""
    return "\n".join([_sizes(clips), *(f"warning: {caution}" for caution in _cautions(clips))])
