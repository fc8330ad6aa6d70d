import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from scribal.evaluation.metrics import equal_error_rate, top_k, trait_metrics
from scribal.reports.tsne import project

seeds = st.integers(0, 999)


@given(seeds, st.integers(1, 8))
def test_top_k_counts_better_candidates(seed, k):
    rng = np.random.default_rng(seed)
    scores, truth = rng.normal(size=(20, 6)), rng.integers(6, size=20)
    assert top_k(scores, truth, k) == np.mean([(row > row[t]).sum() < k for row, t in zip(scores, truth, strict=True)])


@given(seeds, st.floats(0, 4))
def test_eer_matches_the_roc_curve(seed, gap):
    rng = np.random.default_rng(seed)
    truth = rng.integers(5, size=200)
    same = truth[:, None] == np.arange(5)
    scores = rng.normal(size=same.shape) + gap * same
    false, true, _ = metrics.roc_curve(same.ravel(), scores.ravel(), drop_intermediate=False)
    assert equal_error_rate(scores, truth) == pytest.approx(false[abs(false + true - 1).argmin()], abs=0.006)


def test_a_model_that_says_nothing_is_at_chance():
    assert equal_error_rate(np.zeros((4, 4)), np.arange(4)) == 0.5
    assert top_k(np.zeros((4, 4)), np.arange(4), 1) == 0.25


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
