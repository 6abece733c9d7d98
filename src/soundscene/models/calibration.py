"""Making probabilities mean what they say, by one factor on the log-probabilities."""

import numpy as np


def softmax(scores: np.ndarray) -> np.ndarray:
    exponentials = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return exponentials / exponentials.sum(axis=-1, keepdims=True)


def sharpness(scores: np.ndarray, labels: np.ndarray) -> float:
    """The factor on ``scores`` (clip, class) with the least log loss: an inverse temperature.

    The targets are softened by one clip's worth, after Platt, so that a few right answers do not
    lead to certainty.
    """
    from scipy.optimize import brentq

    doubt = 1 / (len(labels) + 2)
    target = (1 - doubt) * scores[np.arange(len(labels)), labels] + doubt * scores.mean(axis=1)

    def slope(logarithm: float) -> float:
        return float(np.mean((softmax(np.exp(logarithm) * scores) * scores).sum(axis=1) - target))

    low, high = np.log(1e-3), np.log(1e2)
    if slope(low) >= 0 or slope(high) <= 0:
        return float(np.exp(low if slope(low) >= 0 else high))
    return float(np.exp(brentq(slope, low, high, xtol=1e-6)))
