"""The table of clips that every dataset becomes.

Columns: ``file`` (relative to the dataset's folder), ``label``, ``location`` and ``device``, the
last two empty where they are not known. Then one for each split that the dataset lays down,
``fold1`` and so on and ``final``, which holds ``train``, ``test`` or nothing. If some clips
are ranges of recordings, named as audio/ranges.py says, ``origin`` tells where each was marked.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from soundscene.data import own
from soundscene.data.public import dcase2013, esc, tau, tut

#: For each public dataset: its terms, its name in archives.csv, and its reader.
PUBLIC: dict[str, tuple[str, str, Callable[[Path], pd.DataFrame]]] = {
    "tut2016": (tut.TERMS, "tut2016", functools.partial(tut.read, year=2016)),
    "tut2017": (tut.TERMS, "tut2017", functools.partial(tut.read, year=2017)),
    "dcase2013": (dcase2013.TERMS, "dcase2013", dcase2013.read),
    "tau2019": (tau.TERMS, "tau2019", tau.read),
    "tau2020": (tau.TERMS, "tau2020", tau.read),
    "tau2022": (tau.TERMS, "tau2022", tau.read),
    "esc10": (esc.TERMS, "esc50", functools.partial(esc.read, ten=True)),
    "esc50": (esc.TERMS, "esc50", functools.partial(esc.read, ten=False)),
}


def read(dataset: str, folder: Path) -> pd.DataFrame:
    """The clips of the dataset that lies in ``folder``."""
    clips = PUBLIC[dataset][2](folder) if dataset in PUBLIC else own.read(folder)
    if "device" not in clips:
        clips["device"] = ""
    roles = [name for name in clips if name.startswith(("fold", "final", "origin"))]
    return clips[["file", "label", "location", "device", *roles]]
