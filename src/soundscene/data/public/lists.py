"""The lists that come with public datasets."""

from pathlib import Path

import numpy as np
import pandas as pd

from soundscene.common.errors import SoundsceneError, listing


def read(path: Path) -> pd.DataFrame:
    """A tab-separated list without a header; columns are numbered."""
    return pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False)


def roles(names: pd.Series, train: pd.Series, test: pd.Series) -> np.ndarray:
    """``train``, ``test`` or nothing for each name. Official folds need not use every clip."""
    if unknown := sorted({*train, *test} - set(names)):
        raise SoundsceneError(f"A fold lists clips that the dataset lacks:{listing(unknown)}")
    return np.select([names.isin(test), names.isin(train)], ["test", "train"], "")


def partition(folds: pd.Series) -> dict[str, np.ndarray]:
    """Roles for numbered folds, each trained on all the others."""
    return {f"fold{k}": np.where(folds == k, "test", "train") for k in sorted(set(folds))}
