"""The table of clips that every dataset becomes.

Columns: ``file`` (relative to the dataset's folder), ``label``, ``location``, ``device`` and
``content`` (a digest of the file). Then one for each split that the dataset lays down, ``fold1``
and so on and ``final``, which holds ``train``, ``test`` or nothing.
"""

import functools
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from soundscene import environment
from soundscene.datasets import archives, dcase2013, demo, esc, folders, own, tau, tut
from soundscene.datasets.settings import Source
from soundscene.errors import SoundsceneError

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


def provide(source: Source, *, download: bool = True) -> Path:
    """The dataset's folder, generated or downloaded first if it is not there."""
    if source.folder is not None:
        return folders.resolve(source.folder)
    if source.synthesis is not None:
        return demo.provide(source.synthesis, environment.store() / "datasets")
    terms, name, _ = PUBLIC[source.name]
    return archives.provide(name, terms) if download else archives.home(name)


def list_clips(source: Source) -> pd.DataFrame:
    folder = provide(source)
    clips = PUBLIC[source.name][2](folder) if source.name in PUBLIC else own.read(folder)
    if "device" not in clips:
        clips["device"] = ""
    clips["content"] = folders.contents(folder, clips.file.tolist())
    if source.content and folders.fingerprint(folder) != source.content:
        raise SoundsceneError(f"{folder} changed after this run began. Run again.")
    first = ["file", "label", "location", "device", "content"]
    return clips[first + [name for name in clips if name.startswith(("fold", "final"))]]
