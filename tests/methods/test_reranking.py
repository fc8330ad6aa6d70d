import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scribal.evaluation.metrics import average_precisions
from scribal.scoring.reranking import reranked


def scores_of(writers, noise, seed=0):
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(writers.max() + 1, 64))[writers] + noise * rng.normal(size=(len(writers), 64))
    return vectors @ vectors.T


def mean_precision(scores, writers):
    own = np.eye(len(writers), dtype=bool)
    relevant = (writers[:, None] == writers) & ~own
    queries = relevant.any(1)
    return average_precisions(np.where(own, -np.inf, scores)[queries], relevant[queries]).mean()


def test_it_helps_where_writers_have_one_a_few_or_many_documents():
    writers = np.repeat(np.arange(74), [1] * 40 + [3] * 30 + [20] * 4)
    scores = scores_of(writers, 1.2)
    assert mean_precision(reranked(scores), writers) > mean_precision(scores, writers) + 0.02


@given(st.integers(0, 99), st.floats(0.01, 100), st.floats(-9, 9))
def test_it_ignores_the_order_of_the_documents_and_the_scale_of_the_scores(seed, factor, offset):
    scores, order = scores_of(np.arange(12) // 3, 1, seed), np.random.default_rng(seed).permutation(12)
    expected = reranked(scores)[order][:, order]
    np.testing.assert_allclose(reranked(factor * scores[order][:, order] + offset), expected, atol=1e-3)


def test_copies_and_equal_scores_stay_finite():
    assert np.isfinite(reranked(np.ones((5, 5)))).all()
    copies = np.kron(np.eye(400), np.ones((2, 2)))
    result = reranked(copies)
    assert np.isfinite(result).all() and result[0, 1] > result[0, 2:].max()
