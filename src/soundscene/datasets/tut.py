"""TUT Acoustic Scenes 2016 and 2017 (Mesaros, Heittola and Virtanen, Tampere University).

The folds are the official lists, as they are: in 2017 one recording is tested twice and one never.
The 2017 development set is the 2016 audio, evaluation set included, cut into thirds.
"""

from pathlib import Path

import pandas as pd

from soundscene.datasets import lists

TERMS = "TUT end-user agreement: non-commercial research only, cite the authors, do not pass on"


def _recording(names: pd.Series) -> pd.Series:
    """``audio/a001_0_30.wav`` is part of recording ``a001``, which stands for its location."""
    return names.str.replace(r"^audio/|_.*$", "", regex=True)


def read(folder: Path, year: int) -> pd.DataFrame:
    def clips(part: str, listed: pd.DataFrame, origin: int) -> pd.DataFrame:
        file = f"TUT-acoustic-scenes-{year}-{part}/" + listed[0]
        location = _recording(listed[origin])
        return pd.DataFrame({"file": file, "label": listed[1], "location": location})

    top = folder / f"TUT-acoustic-scenes-{year}-development"
    meta = lists.read(top / "meta.txt")
    development = clips("development", meta, origin=0)
    for fold in (1, 2, 3, 4):
        train = lists.read(top / f"evaluation_setup/fold{fold}_train.txt")
        test = lists.read(top / f"evaluation_setup/fold{fold}_evaluate.txt")
        development[f"fold{fold}"] = lists.roles(meta[0], train[0], test[0])
    # Evaluation clips have anonymous names. A third column says where each one came from.
    listing = "evaluation_setup/evaluate.txt" if year == 2016 else "meta.txt"
    listed = lists.read(folder / f"TUT-acoustic-scenes-{year}-evaluation" / listing)
    parts = [development.assign(final="train"), clips("evaluation", listed, 2).assign(final="test")]
    return pd.concat(parts, ignore_index=True).fillna("")
