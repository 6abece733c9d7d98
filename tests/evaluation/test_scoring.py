import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.utils.class_weight import compute_sample_weight

from soundscene import SoundsceneError
from soundscene.evaluation import metrics, uncertainty
from soundscene.evaluation.comparison import verdict
from soundscene.models import calibration


def table(labels, chances, **columns):
    chances = pd.DataFrame(chances).add_prefix("p_")
    rows = {"label": map(str, labels), "predicted": map(str, chances.to_numpy().argmax(1))}
    rows = pd.DataFrame({name: list(values) for name, values in rows.items()})
    rows = rows.assign(
        file=rows.index, content=rows.index.astype(str), location=rows.index, fold="1", seed=0
    )
    return rows.assign(**columns).join(chances)


def answered(right, clips_a_location=1):
    """Two classes, which alternate by location."""
    location = np.arange(len(right)) // clips_a_location
    labels = location % 2
    return table(labels, np.eye(2)[np.where(right, labels, 1 - labels)], location=location)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.integers(0, 1000), st.integers(1, 60))
def test_scores_agree_with_scikit_learn(seed, count):
    rng = np.random.default_rng(seed)
    chances, labels = rng.dirichlet([1, 1, 1], count), rng.choice(3, count, p=[0.7, 0.2, 0.1])
    rows = table(
        labels, chances, fold=rng.integers(3, size=count), seed=rng.integers(2, size=count)
    )

    def nested(score):
        by_seed = [[score(f) for _, f in s.groupby("fold")] for _, s in rows.groupby("seed")]
        return np.mean([np.mean(folds) for folds in by_seed])

    def loss(fold):
        weights = compute_sample_weight("balanced", fold.label)
        return log_loss(
            fold.label, metrics.probabilities(fold), sample_weight=weights, labels=list("012")
        )

    accuracy = nested(lambda fold: balanced_accuracy_score(fold.label, fold.predicted))
    assert metrics.accuracy(rows) == pytest.approx(100 * accuracy)
    assert metrics.log_loss(rows) == pytest.approx(nested(loss))


def test_known_answers():
    perfect = answered([True] * 4)
    assert (
        metrics.accuracy(perfect),
        metrics.log_loss(perfect),
        metrics.calibration_error(perfect),
    ) == (100, 0, 0)
    overconfident = table([0, 1], [[0.9, 0.1]] * 2)
    assert metrics.calibration_error(overconfident) == pytest.approx(40)
    with pytest.raises(ValueError, match="no predictions"):
        metrics.accuracy(perfect[:0])


def test_calibration_finds_the_true_temperature():
    rng = np.random.default_rng(0)
    scores = rng.normal(0, 2, (5000, 4))
    labels = (scores + rng.gumbel(size=scores.shape)).argmax(1)
    assert calibration.fit_temperature(5 * scores, labels) == pytest.approx(5, rel=0.05)


def test_a_few_right_answers_do_not_make_certainty():
    scores = np.eye(2)[[0, 1, 0, 1]]
    temperature = calibration.fit_temperature(scores, scores.argmax(1))
    assert calibration.probabilities(scores, temperature).max() < 0.95


def test_interval_is_wilsons_for_independent_clips():
    expected = scipy.stats.binomtest(320, 400).proportion_ci(method="wilson")
    assert uncertainty.interval(answered(np.arange(400) % 10 > 1)) == pytest.approx(
        100 * np.array(expected), abs=0.05
    )


@pytest.mark.parametrize("locations", [[30, 4, 2], [2] * 8, [10] * 4])
def test_interval_covers_the_truth_when_clips_of_a_location_agree(locations):
    rng, covered = np.random.default_rng(0), []
    labels = np.repeat(range(len(locations)), locations)
    for _ in range(150):
        accuracies = rng.beta(6, 2, len(locations))
        predicted = np.where(rng.random(len(labels)) < accuracies[labels], labels, -1)
        rows = pd.DataFrame({"label": labels, "predicted": predicted}).reset_index(names="location")
        low, high = uncertainty.interval(pd.concat([rows] * 3).assign(fold="1", seed=0))
        covered.append(low <= 100 * accuracies.mean() <= high)
    assert 0.91 <= np.mean(covered) < 0.995


def test_a_class_of_two_clips_leaves_a_perfect_score_in_doubt():
    labels = np.repeat([0, 1, 2], [30, 4, 2])
    assert uncertainty.interval(table(labels, np.eye(3)[labels])) == pytest.approx((75, 100), abs=1)


def test_a_perfect_score_on_few_locations_is_not_certain():
    low, high = uncertainty.interval(answered([True] * 60, 10))
    assert 55 < low < 80
    assert high == pytest.approx(100)


def test_the_same_gain_is_real_over_many_locations_and_noise_over_few():
    before, after = np.arange(400) >= 40, np.ones(400, bool)
    many = verdict(answered(before), answered(after), ("a", "b"))
    few = verdict(answered(before, 20), answered(after, 20), ("a", "b"))
    assert "Difference +10.0" in many[2]
    assert "Difference +10.0" in few[2]
    assert (many[3], few[3]) == ("  b is better.", "  They are within noise.")


def test_compare_names_the_class_that_differs():
    lines = verdict(answered(np.arange(100) % 2 == 0), answered([True] * 100), ("a", "b"))
    assert [line.split()[:3] for line in lines[4:]] == [
        ["1", "+100.0", "differs"],
        ["0", "+0.0", "noise"],
    ]


def test_compare_refuses_different_clips():
    rows = answered([True] * 10)
    for other in (rows[5:], rows.assign(content="edited")):
        with pytest.raises(SoundsceneError, match="different clips"):
            verdict(rows, other, ("a", "b"))


def test_compare_scores_both_runs_by_the_corrected_labels():
    before = answered([True] * 20).assign(fold=list("12") * 10)
    before.loc[0, "label"] = "1"
    after = answered([True] * 20).assign(fold=list("1122") * 5, file=np.arange(20)[::-1])[:-1]
    assert verdict(before, after, ("a", "b"))[:4] == [
        "  Only the 19 clips that both tested are compared.",
        "  1 label(s) differ; those of b are used for both.",
        "  a: 100.0",
        "  b: 100.0",
    ]


def test_holm():
    assert uncertainty.holm({"a": 0.04, "b": 0.01, "c": 0.03}) == pytest.approx(
        {"a": 0.06, "b": 0.03, "c": 0.06}
    )
