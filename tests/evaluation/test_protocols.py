import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score

from scribal.corpora.manifest import Manifest, Sample
from scribal.encoding.embeddings import Embeddings
from scribal.encoding.pooling import Covariance, Histogram, matrix_root
from scribal.evaluation.folds import cross_validated
from scribal.evaluation.intervals import mean_interval, paired_test
from scribal.evaluation.items import Described, Item
from scribal.evaluation.protocol import protocol_of
from scribal.evaluation.retrieval import ranking
from scribal.methods.hinge import Hinge
from scribal.scoring.backends import ChiSquare
from scribal.scoring.reranking import reranked


def described(writers, documents=None, vectors=None):
    documents = range(len(writers)) if documents is None else documents
    items = [
        Item(str(n), (Sample(str(n), str(w), f"d{d}"),))
        for n, (w, d) in enumerate(zip(writers, documents, strict=True))
    ]
    ones = np.ones(len(items))
    return Described(items, Embeddings(ones[:, None] if vectors is None else vectors, ones, ones, ones))


@given(st.integers(0, 999))
def test_retrieval_agrees_with_sorting_each_query_by_hand(seed):
    rng = np.random.default_rng(seed)
    documents = np.arange(24) // 2
    writers = rng.integers(4, size=12)[documents]
    scores, pile = rng.normal(size=(24, 24)), described(writers, documents)
    found = ranking(scores, pile, pile)
    for query in range(24):
        others = np.flatnonzero(documents != documents[query])
        right = writers[others] == writers[query]
        assert found.hits[query].tolist() == right[np.argsort(-scores[query, others])][:10].tolist()
        if right.any():
            assert found.precisions[query] == pytest.approx(average_precision_score(right, scores[query, others]))


def test_hard_needs_all_and_soft_needs_one_and_ties_gain_nothing():
    writers = np.arange(9) // 3
    pile = described(writers)
    scores = (writers[:, None] == writers).astype(float)
    scores[0, 1] = -1
    metrics = ranking(scores, pile, pile).metrics()
    assert (metrics["top1"], metrics["soft5"], metrics["hard2"]) == (1, 1, pytest.approx(8 / 9))
    assert "hard3" not in metrics  # nobody has three other documents
    assert ranking(np.zeros((9, 9)), pile, pile).metrics()["top1"] == 0


def test_reranking_joins_a_writers_documents_through_their_neighbours():
    rng, writers = np.random.default_rng(0), np.arange(200) // 4
    vectors = rng.normal(size=(50, 64))[writers] + 1.4 * rng.normal(size=(200, 64))
    scores, pile = vectors @ vectors.T, described(writers)
    assert ranking(reranked(scores), pile, pile).metrics()["map"] > ranking(scores, pile, pile).metrics()["map"]


@pytest.mark.parametrize(
    ("rows", "protocol"),
    [
        ("a:train a:test b:test", "identification"),
        ("a:train b:test b:test c:test", "retrieval"),
        ("b:test b:test c:test", "retrieval"),
        ("a:train b:test c:test", None),
        ("a:train b:enroll b:test", "identification"),
    ],
)
def test_the_splits_choose_the_protocol(rows, protocol):
    cells = [row.split(":") for row in rows.split()]
    samples = [Sample(str(n), writer, split=split) for n, (writer, split) in enumerate(cells)]
    assert protocol_of(Manifest(None, samples), "test") == protocol


def test_every_document_is_questioned_in_exactly_one_fold():
    writers = np.arange(12) // 3
    vectors = np.eye(4)[writers]
    vectors[0] = vectors[3]  # the first is in the second writer's hand
    metrics = cross_validated(Hinge(), described(writers, vectors=vectors + 1e-3 * np.eye(4)[writers]), folds=3)
    assert metrics["top1"] == pytest.approx(11 / 12)


def test_ten_of_ten_is_not_certainty():
    assert mean_interval(np.ones(10, bool), np.arange(10)) == pytest.approx((0.6915, 1), abs=1e-4)


def test_the_paired_test_counts_writers_and_not_items():
    _, _, many_writers = paired_test(np.ones(12), np.arange(12))
    _, _, two_writers = paired_test(np.ones(12), np.arange(12) % 2)
    assert many_writers < 0.002 and two_writers == pytest.approx(0.5, abs=0.03)
    assert paired_test(np.zeros(5), np.arange(5)) == (0, 0, 1)


@given(st.integers(0, 999), st.integers(0, 40))
def test_statistics_add_up_and_match_their_definitions(seed, cut):
    rng = np.random.default_rng(seed)
    values, cells = rng.normal(3, size=(40, 5)), rng.integers(6, size=40)
    for pooling, features, expected in (
        (Covariance(), values, matrix_root(np.cov(values.T))),
        (Histogram(6), cells, [np.mean(cells == cell) for cell in range(6)]),
    ):
        summed = pooling.statistics(features[:cut]) + pooling.statistics(features[cut:])
        np.testing.assert_allclose(pooling.vector(summed), expected, atol=1e-6)


def test_chi_square_matches_its_formula():
    histograms = np.array([[0.5, 0.5, 0, 0], [0.2, 0.3, 0.5, 0]])
    first, second = histograms[:, :3]
    embeddings = described([0, 1], vectors=histograms).embeddings
    score = 1 - (np.square(first - second) / (first + second)).sum() / 2
    np.testing.assert_allclose(ChiSquare().pair_scores(embeddings, embeddings), [[1, score], [score, 1]], atol=1e-6)
