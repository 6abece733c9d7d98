"""The numbers that stand for classes and locations, in training, scoring and a saved model."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Numbering(NamedTuple):
    classes: list[str]  # in the order of a model's outputs
    labels: np.ndarray  # of each clip: an index into classes
    places: np.ndarray  # of each clip


def number(clips: pd.DataFrame) -> Numbering:
    labels, classes = pd.factorize(clips.label, sort=True)
    return Numbering(classes.tolist(), labels, pd.factorize(clips.location, sort=True)[0])
