"""TUT Acoustic Scenes 2016 and 2017 (Mesaros, Heittola and Virtanen, Tampere University).

The folds are the official lists, as they are: in 2017 one recording is tested twice and one never.
The 2017 development set is the 2016 audio, evaluation set included, cut into thirds.
"""

import posixpath
from pathlib import Path

import pandas as pd

from soundscene.common.errors import SoundsceneError, listing
from soundscene.data.public import lists

TERMS = "TUT end-user agreement: non-commercial research only, cite the authors, do not pass on"
DEVELOPMENT_CLIPS, EVALUATION_CLIPS = 1170, 390  # in 2016


def _recording(names: pd.Series) -> pd.Series:
    """``audio/a001_0_30.wav`` is part of recording ``a001``, which stands for its location."""
    return names.str.replace(r"^audio/|_.*$", "", regex=True)


def _clips(top: Path, listed: pd.DataFrame, origins: pd.Series) -> pd.DataFrame:
    files = f"{top.name}/" + listed[0]
    return pd.DataFrame({"file": files, "label": listed[1], "location": _recording(origins)})


def _evaluation(top: Path) -> pd.DataFrame:
    """Evaluation clips have anonymous names. A third column, or map.txt, gives their origin."""
    paths = [path for name in ("evaluate.txt", "meta.txt") for path in sorted(top.rglob(name))]
    labelled = [listed for listed in map(lists.read, paths) if listed.shape[1] > 1]
    for listed in labelled:
        if listed.shape[1] > 2:
            return _clips(top, listed, listed[2])
    maps = sorted(top.rglob("map.txt"))
    if not labelled or not maps:
        raise SoundsceneError(f"{top} has neither meta.txt, nor evaluate.txt with map.txt.")
    listed = labelled[0]
    names = lists.read(maps[0]).map(posixpath.basename)  # the original, then the anonymous one
    origins = listed[0].map(posixpath.basename).map(dict(zip(names[1], names[0], strict=True)))
    if origins.isna().any():
        raise SoundsceneError(f"{maps[0]} lacks these clips:{listing(listed[0][origins.isna()])}")
    return _clips(top, listed, origins)


def read(folder: Path, year: int) -> pd.DataFrame:
    top = folder / f"TUT-acoustic-scenes-{year}-development"
    meta = lists.read(top / "meta.txt")
    development = _clips(top, meta, origins=meta[0])
    for fold in (1, 2, 3, 4):
        train = lists.read(top / f"evaluation_setup/fold{fold}_train.txt")
        test = lists.read(top / f"evaluation_setup/fold{fold}_evaluate.txt")
        development[f"fold{fold}"] = lists.roles(meta[0], train[0], test[0])
    evaluation = _evaluation(folder / f"TUT-acoustic-scenes-{year}-evaluation")
    parts = [development.assign(final="train"), evaluation.assign(final="test")]
    return pd.concat(parts, ignore_index=True).fillna("")
