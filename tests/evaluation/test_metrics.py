import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from scribal.evaluation.intervals import equal_error_interval, mean_interval
from scribal.evaluation.metrics import average_precisions, equal_error_rate, error_rates, ranks, trait_metrics
from scribal.reports.tsne import project

seeds = st.integers(0, 999)


def eer(scores, truth):
    return equal_error_rate(error_rates(scores, truth))


@given(seeds)
def test_ranks_are_places_in_a_stable_sort(seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.normal(size=(20, 6)).round(), rng.integers(6, size=20)
    naive = [1 + sorted(range(6), key=lambda c: -row[c]).index(t) for row, t in zip(scores, truth, strict=True)]
    assert ranks(scores, truth).tolist() == naive


@given(seeds, st.sampled_from([0, 1, 9]))
def test_average_precision_matches_scikit_learn_with_negative_scores_and_ties(seed, digits):
    rng = np.random.default_rng(seed)
    similarity, relevant = rng.normal(size=(8, 30)).round(digits) - 2, rng.random((8, 30)) < 0.2
    relevant[:, 0] = True
    expected = [metrics.average_precision_score(*pair) for pair in zip(relevant, similarity, strict=True)]
    assert average_precisions(similarity, relevant) == pytest.approx(expected)


@given(seeds)
def test_intervals_match_a_naive_bootstrap_over_writers(seed):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(12), rng.integers(3, 12, size=12))
    scores = rng.normal(size=(len(truth), 12)) + (truth[:, None] == np.arange(12)) * rng.uniform(0, 3, 12)
    right = scores.argmax(1) == truth
    resamples = [np.concatenate([np.flatnonzero(truth == w) for w in rng.integers(12, size=12)]) for _ in range(400)]
    for interval, measure in (
        (mean_interval(right, truth), lambda rows: right[rows].mean()),
        (equal_error_interval(scores, truth), lambda rows: eer(scores[rows], truth[rows])),
    ):
        assert interval == pytest.approx(np.quantile([measure(rows) for rows in resamples], [0.025, 0.975]), abs=0.06)


def test_more_items_from_the_same_writers_do_not_narrow_the_interval():
    right, writers = np.arange(10) < 7, np.arange(10)
    assert mean_interval(right.repeat(50), writers.repeat(50)) == pytest.approx(mean_interval(right, writers))


@given(seeds, st.floats(0, 4))
def test_eer_matches_the_roc_curve(seed, gap):
    rng = np.random.default_rng(seed)
    truth = rng.integers(5, size=200)
    same = truth[:, None] == np.arange(5)
    scores = rng.normal(size=same.shape) + gap * same
    false, true, _ = metrics.roc_curve(same.ravel(), scores.ravel(), drop_intermediate=False)
    assert eer(scores, truth) == pytest.approx(false[abs(false + true - 1).argmin()], abs=0.006)


def test_a_model_that_says_nothing_is_at_chance():
    assert eer(np.zeros((4, 4)), np.arange(4)) == 0.5
    assert ranks(np.zeros((4, 4)), np.arange(4)).tolist() == [1, 2, 3, 4]
    assert ranks(np.full((1, 4), np.nan), np.zeros(1, int)) > 1


@given(seeds)
def test_trait_metrics_match_scikit_learn(seed):
    predicted, truth = (np.random.default_rng(seed).random((2, 60)) < 0.7).astype(int)
    assert trait_metrics(predicted, truth, majority=1) == pytest.approx(
        {
            "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "f1": metrics.f1_score(truth, predicted, average="macro"),
            "f1_majority_class": metrics.f1_score(truth, predicted),
            "majority_baseline": truth.mean(),
        }
    )


def test_tsne_survives_a_collapsed_encoder():
    assert (
        project(np.ones((30, 8))) is None and project(np.full((30, 8), np.nan)) is None and project(np.eye(2)) is None
    )
    assert project(np.eye(5)).shape == (5, 2)
