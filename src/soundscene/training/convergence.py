"""Reading the converged epoch from a non-full training's curves."""

from collections.abc import Mapping, Sequence

import numpy as np

from soundscene.training.jobs import Result

WINDOW = 5  # checks
TOLERANCE = 1.0  # points of accuracy
#: A curve that was cut short needs this many checks, or a pause in its rise looks like its end.
FEWEST_CHECKS = 4 * WINDOW


def _settled(accuracies: np.ndarray) -> int:
    """The first check at which the mean of the last few is as good as it ever gets.

    "As good" allows for the noise of such a mean, which is judged from the curve's later half.
    """
    window = min(WINDOW, len(accuracies))
    means = np.convolve(accuracies, np.ones(window) / window, "valid")
    steps = np.diff(accuracies[len(accuracies) // 2 :])
    noise = steps.std() / np.sqrt(2 * window) if len(steps) > 1 else 0
    return int(np.argmax(means >= means.max() - max(TOLERANCE, 3 * noise))) + window - 1


def converged_epoch(curve: Sequence[Mapping[str, float]]) -> int:
    """The epoch by which both validation and training accuracy have levelled off.

    One lucky check moves it little. Nor does a small validation set that is perfect from the
    start make it early: a whole window must pass, and the training clips must be learned too.
    """
    checks = [point for point in curve if "validation" in point]
    curves = (np.array([point[name] for point in checks]) for name in ("validation", "training"))
    return int(checks[max(map(_settled, curves))]["epoch"])


def is_too_short(nonfull: Result) -> bool:
    """Whether ``max_epochs`` left too little of the curve to read."""
    checks = sum("validation" in point for point in nonfull.record["curve"])
    return nonfull.record["cut_short"] and checks < FEWEST_CHECKS


def converged_epochs(nonfull: Sequence[Result]) -> dict[str, dict[str, int]]:
    """By model and split, each from its own non-full training, or else its last epoch."""
    epochs: dict[str, dict[str, int]] = {}
    for result in nonfull:
        model, split, _ = result.name
        curve = result.record["curve"]
        found = len(curve) if is_too_short(result) else converged_epoch(curve)
        epochs.setdefault(model, {})[split] = found
    return epochs
