"""What is wrong with a dataset, or might be, found before any training."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from soundscene.audio import ranges
from soundscene.audio.sound import SHORTEST, loses_an_octave
from soundscene.audio.survey import Survey
from soundscene.common.errors import SoundsceneError, listing, printable
from soundscene.data import overlaps, splits


def names(clips: pd.DataFrame) -> list[str]:
    """How a message names each clip. A range comes with the row that marks it."""
    origins = clips.get("origin", [""] * len(clips))
    pairs = zip(clips.file, origins, strict=True)
    return [f"{file} ({origin})" if ranges.is_a_range(file) else file for file, origin in pairs]


def refuse_damaged(clips: pd.DataFrame, surveys: Sequence[Survey | SoundsceneError]) -> None:
    pairs = zip(names(clips), surveys, strict=True)
    damaged = [f"{name}: {cause}" for name, cause in pairs if isinstance(cause, SoundsceneError)]
    if damaged:
        what = "file(s) or wrong range(s)" if "origin" in clips else "file(s)"
        raise SoundsceneError(
            f"{len(damaged)} damaged {what}. Mend or remove them:{listing(damaged, most=None)}"
        )


def tabulate(surveys: Sequence[Survey], *, find_overlaps: bool = True) -> pd.DataFrame:
    """The surveys as a table. Its ``copy`` is equal for duplicates, and ``sound`` for all clips
    that share sound. Silence is no sound to share.
    """
    table = pd.DataFrame([vars(survey) for survey in surveys])
    rows = np.arange(len(table))
    first_copies = pd.Series(rows).groupby(table.digest).transform("min")
    table["copy"] = table["sound"] = np.where(table.silent, rows, first_copies)
    originals = rows[(table["copy"] == rows) & ~table.silent]
    if find_overlaps and len(originals):
        first, second = originals[overlaps.pairs(table.sketch[originals].tolist())].T
        table["sound"] = overlaps.connected(len(table), first, second)[table["copy"]]
    return table.drop(columns=["digest", "sketch"])


def sizes(clips: pd.DataFrame) -> pd.DataFrame:
    """The clips, hours and locations of each class. ``clips`` includes the survey's columns."""
    by_class = clips.assign(location=splits.locations(clips)).groupby("label")
    table = by_class.agg(
        clips=("file", "size"), hours=("seconds", "sum"), locations=("location", "nunique")
    )
    return table.assign(hours=table.hours / 3600)


def cautions(clips: pd.DataFrame, model_rates: Iterable[int]) -> list[str]:
    """Oddities that do not stop training. ``clips`` includes the survey's columns."""
    found = []

    def note(what: str, lines: Sequence[str], most: int | None = 10) -> None:
        if len(lines):
            found.append(f"{len(lines)} {what}:{listing(lines, most)}")

    doubted = clips[clips.doubt != ""]
    note("file(s) may be cut off", (doubted.file + ": " + doubted.doubt).tolist(), most=100)
    note("silent file(s)", clips.file[clips.silent].tolist())
    note("clipped file(s)", clips.file[clips.clipped].tolist())
    note(f"file(s) under {SHORTEST} s long", clips.file[clips.seconds < SHORTEST].tolist())

    # Sound that is shared within one known location is no surprise.
    location = clips.location.where(clips.location != "", clips.file.map(ranges.recording))
    apart = location.groupby(clips.sound).transform("nunique") > 1
    groups = clips[apart].groupby("sound").file.agg(list)
    lines = [" = ".join(names[:5]) + " = ..." * (len(names) > 5) for names in groups]
    note("group(s) of duplicate or overlapping clips, each kept together as one location", lines)

    model_rate = max(model_rates)
    ultrasonic = clips[loses_an_octave(clips.rate, model_rate)]
    note(
        f"file(s) hold sound far above {model_rate / 2000:g} kHz, where the model hears nothing. "
        "If that sound matters, raise rate in the model's block of features",
        [f"{row.file}: recorded at {row.rate / 1000:g} kHz" for row in ultrasonic.itertuples()],
    )

    rates = pd.crosstab(clips.label, clips.rate, normalize="index")
    if (rates.max() - rates.min()).max() > 0.5:
        usual = [f"{label}: mostly {rate} Hz" for label, rate in rates.idxmax(axis=1).items()]
        found.append(
            "The sample rate follows the class, so a model can tell classes by their recorder. "
            f"Convert all files to the lowest rate:{listing(usual)}"
        )
    return found


def describe(clips: pd.DataFrame, model_rates: Iterable[int]) -> str:
    """The clips, hours and locations of each class, then any `cautions`."""
    warnings = [f"warning: {caution}" for caution in cautions(clips, model_rates)]
    table = sizes(clips).rename(index=printable).reset_index()
    return "\n".join([table.to_string(index=False, float_format="{:.3f}".format), *warnings])
