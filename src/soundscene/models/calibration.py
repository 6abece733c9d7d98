"""Making probabilities mean what they say, by weighing log-probabilities."""

import numpy as np
from scipy.special import logsumexp, softmax

#: The score of a class that a model had no clip of.
NEVER = -1e9
_COLDEST, _HOTTEST = 1e-2, 1e3
_PRIOR_SPREAD = 1.5  # of the logarithm of a learned weight


def probabilities(scores: np.ndarray, temperature: float = 1.0) -> np.ndarray:
    return softmax(scores / temperature, axis=-1)


def _target_scores(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The score of each clip's true class.

    The targets are softened by one clip's worth, after Platt, so that a few right answers do not
    lead to certainty.
    """
    doubt = 1 / (len(labels) + 2)
    true_scores = scores[np.arange(len(labels)), labels]
    return (1 - doubt) * true_scores + doubt * scores.mean(axis=1, where=scores > NEVER / 1000)


def fit_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The temperature that gives ``scores`` (clip, class) the least log loss."""
    from scipy.optimize import brentq

    targets = _target_scores(scores, labels)

    def overconfidence(log_temperature: float) -> float:
        """It falls as the temperature rises, and is zero where the loss is least."""
        expected = (probabilities(scores, np.exp(log_temperature)) * scores).sum(axis=1)
        return float(np.mean(expected - targets))

    low, high = np.log(_COLDEST), np.log(_HOTTEST)
    if overconfidence(high) >= 0:
        return _HOTTEST
    if overconfidence(low) <= 0:
        return _COLDEST
    return float(np.exp(brentq(overconfidence, low, high, xtol=1e-6)))


def fit_weights(scores: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """What each model's ``scores`` (model, clip, class) are multiplied by for the least log loss.

    Each clip counts for its share in ``counts``. With few, the weights stay near to 1.
    """
    from scipy.optimize import minimize

    targets = np.stack([_target_scores(one, labels) for one in scores])

    def loss(log_weights: np.ndarray) -> float:
        weights = np.exp(log_weights)
        each = logsumexp(np.tensordot(weights, scores, 1), axis=1) - weights @ targets
        return counts @ each + np.sum(log_weights**2) / (2 * _PRIOR_SPREAD**2)

    return np.exp(minimize(loss, np.zeros(len(scores)), bounds=[(-8, 4)] * len(scores)).x)
