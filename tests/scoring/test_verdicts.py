import numpy as np
import pytest
from invented_hands import OTHER_SCRIPT, backend, hands
from sklearn.metrics import adjusted_rand_score

from scribal.evaluation.casework import decisions_of, pair_ratios
from scribal.scoring.backends import AdjustedCosine
from scribal.scoring.clustering import cluster_hands
from scribal.scoring.default_backends import SittingCosine
from scribal.scoring.ratios import cllr
from scribal.scoring.verdicts import Judge, Population


def judge_with(count, each=1, shift=0.0, new_backend=backend):
    writers = np.arange(count * each) // each
    population = Population.of(new_backend, hands(writers, shift=shift), writers, np.arange(len(writers)))
    return Judge(new_backend, "any", population)


def test_with_no_gallery_pages_get_right_ratios_and_words_weak_ones():
    judge, writers = Judge(backend, "any"), np.arange(60) // 2
    assert cllr(*pair_ratios(judge, hands(writers), writers)) < 0.1
    words = np.concatenate(pair_ratios(judge, hands(writers, amount=2), writers, hands(writers, sitting=1)))
    assert np.abs(words).max() < 0.5


def test_another_script_gets_no_ratio_until_a_gallery_speaks_for_it():
    writers = np.arange(20) // 2
    documents = hands(writers, seed=3, shift=OTHER_SCRIPT)
    for judge in (Judge(backend, "any"), judge_with(12, each=2)):
        assert np.isnan(judge.weigh(documents, documents).log10_ratios).all()
        assert "another script" in judge.why_no_ratio(documents[:1], documents[1:2])
    genuine, impostor = pair_ratios(judge_with(24, each=2, shift=OTHER_SCRIPT), documents, writers)
    assert cllr(genuine, impostor) < 0.3


def test_a_borrowed_gallery_does_not_call_outsiders_the_same():
    outsiders = hands(np.arange(20), seed=3, shift=OTHER_SCRIPT)
    _, impostor = pair_ratios(judge_with(24, each=2, new_backend=SittingCosine), outsiders, np.arange(20))
    assert not (impostor >= 1).any()


@pytest.mark.parametrize("count", [1, 3, 30, 100])
def test_known_writers_are_named_and_strangers_are_not(count):
    judge = judge_with(count)
    assert decisions_of(judge, hands(np.arange(count), sitting=1)) == [("named", writer) for writer in range(count)]
    decisions = [decision for decision, _ in decisions_of(judge, hands(np.arange(100), seed=1))]
    assert decisions.count("named") <= 7 and decisions.count("unknown") >= 90


def test_a_word_rules_nobody_out():
    decisions = decisions_of(judge_with(3), hands(np.arange(30), amount=2, sitting=1))
    assert {decision for decision, _ in decisions} == {"inconclusive"}


@pytest.mark.parametrize("new_backend", [backend, AdjustedCosine])
@pytest.mark.parametrize("sizes", [[1], [9], [1, 1], [3, 3], [9, 1, 2], [1] * 24, [2] * 30])
def test_piles_of_any_make_up_are_sorted(sizes, new_backend):
    writers = np.repeat(np.arange(len(sizes)), sizes)
    clusters = cluster_hands(new_backend, hands(writers))
    assert adjusted_rand_score(writers, clusters.labels) == 1 and clusters.confidences.min() > 0.5


def test_a_pile_in_another_script_is_sorted_by_itself():
    writers = np.arange(24) // 2
    assert adjusted_rand_score(writers, cluster_hands(backend, hands(writers, shift=OTHER_SCRIPT)).labels) == 1


@pytest.mark.parametrize("count", [1, 2, 7, 12])
def test_a_given_number_of_hands_is_obeyed(count):
    assert len(set(cluster_hands(backend, hands(np.arange(12) // 3), count).labels)) == count
