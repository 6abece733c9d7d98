"""Marks: labelled ranges of recordings, from a manifest or from a label file.

A table of marks has the columns ``file``, ``label``, ``start``, ``end`` and ``origin``, which says
where a user wrote the mark. A mark of a whole file runs from 0 to infinity.
"""

import re

import pandas as pd

from soundscene.audio import ranges
from soundscene.common.errors import SoundsceneError, listing

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d*[.,]?\d+(?:[eE][+-]?\d\d?)?)\.?(?: ?s)?")
#: Edges that were dragged together by hand may overlap by this many seconds.
_SLIP = 0.05


def is_time(text: str) -> bool:
    return bool(_TIME.fullmatch(text.strip()))


def seconds(text: str) -> float:
    """From seconds, m:ss or h:mm:ss, with a decimal point or comma."""
    if not (found := _TIME.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is no time. Give seconds, or h:mm:ss.")
    hours, minutes, rest = (float((part or "0").replace(",", ".")) for part in found.groups())
    return round(3600 * hours + 60 * minutes + rest, 3)


def as_clips(marks: pd.DataFrame) -> pd.DataFrame:
    """The marks in order, with each range in its clip's ``file``.

    Marks with one label that overlap are joined, such as Raven's row for each view.
    """
    kept: list[dict] = []
    clashes = []
    for mark in marks.sort_values(["file", "start", "end"]).to_dict("records"):
        last = kept[-1] if kept and kept[-1]["file"] == mark["file"] else None
        if last is None or mark["start"] >= last["end"]:
            kept.append(mark)
        elif last["end"] - mark["start"] <= _SLIP and mark["end"] > last["end"]:
            kept.append(mark | {"start": last["end"]})
        elif all(mark[column] == last[column] for column in ("label", "fold")):
            last["end"] = max(last["end"], mark["end"])
        else:
            clashes.append(
                f"{mark['origin']} ({mark['label']}) overlaps {last['origin']} ({last['label']}) "
                f"from {mark['start']:g} s of {mark['file']}."
            )
    if clashes:
        raise SoundsceneError(
            f"A stretch of sound can have only one label and one fold:{listing(clashes)}"
        )
    clips = pd.DataFrame(kept, columns=marks.columns)
    stretches = map(ranges.Range, clips.pop("start"), clips.pop("end"))
    return clips.assign(file=list(map(ranges.name, clips.file, stretches)))
