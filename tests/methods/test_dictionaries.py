"""The dictionary systems and their SVMs, against scikit-learn and loops written from their descriptions."""

import numpy as np
import pytest
from baselines import embeddings_of, fitted, measured
from samples import line
from scipy.stats import entropy
from sklearn.decomposition import sparse_encode
from sklearn.svm import SVC

from scribal.encoding.sparse import learnt_atoms, sparse_codes
from scribal.encoding.vectors import unit
from scribal.scoring.svm import WriterSVMs

INK = line(0, 2)


def closeness(pairs, prototypes):
    """From each residual and its prototype."""
    totals = np.zeros((prototypes, 2, len(pairs[0][1])))
    for prototype, residual in pairs:
        for feature, value in enumerate(residual):
            totals[prototype, int(value < 0), feature] += 1 / (1 + abs(value))
    return (totals / totals.sum(0).clip(1e-12)).ravel()


def uses(method):
    """Each use of an atom in `INK`: the atom, its code, and the error that it leaves alone."""
    signals, atoms = measured(method, INK).astype(np.float32), method.fitted["atoms"]
    codes = sparse_codes(signals, atoms, method.penalty)
    pairs = np.argwhere(codes)
    return [(atom, codes[row, atom], signals[row] - codes[row, atom] * atoms[atom]) for row, atom in pairs]


def test_codebook_scores_each_feature_by_its_closeness_to_the_centre():
    method = fitted("codebook", centres=5)
    centres = method.fitted["centres"]
    nearest = [(np.linalg.norm(point - centres, axis=1).argmin(), point) for point in measured(method, INK)]
    expected = closeness([(centre, point - centres[centre]) for centre, point in nearest], 5)
    assert method.embed([[INK]])[0] == pytest.approx(expected, abs=1e-5)


def test_the_codes_are_the_lassos_and_learning_lowers_its_cost():
    signals = np.random.default_rng(0).normal(size=(60, 8)).astype(np.float32)

    def cost(atoms):
        codes = sparse_codes(signals, atoms, 0.2)
        return np.square(signals - codes @ atoms).sum() / 2 + 0.2 * np.abs(codes).sum()

    atoms = learnt_atoms(signals, 6, 0.2)
    expected = sparse_encode(signals.astype(float), atoms.astype(float), algorithm="lasso_cd", alpha=0.2)
    assert sparse_codes(signals, atoms, 0.2) == pytest.approx(expected, abs=0.01)
    assert cost(atoms) < 0.9 * cost(unit(signals[:6]))


def test_sparse_descriptors_pool_the_error_of_each_atom_alone():
    method = fitted("sparse_descriptors", atoms=6)
    expected = closeness([(atom, error) for atom, _, error in uses(method)], 6)
    assert method.embed([[INK]])[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["sparse_pooling", "sparse_adaptive"])
def test_pooled_codes_are_weighted_by_saliency_and_by_the_writers_errors(name):
    method = fitted(name, atoms=6)
    by_atom = [[use for use in uses(method) if use[0] == atom] for atom in range(6)]
    mean_codes = [sum(abs(code) for _, code, _ in own) / len(measured(method, INK)) for own in by_atom]
    mean_errors = np.array([np.mean([np.linalg.norm(error) for *_, error in own] or [0]) for own in by_atom])
    known = method.describe([[INK], [line(1)], [line(2)]])
    assert known.vectors[0, :6] ** 2 == pytest.approx(mean_codes, abs=1e-5)

    expected = (1 - entropy(known.vectors[:, :6] ** 2, base=3)) ** 0.25
    if name == "sparse_adaptive":
        expected /= 1 + mean_errors
    assert method.backend().fit(known, ["a", "b", "c"]).weights[0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("rows", [1, 3])
def test_each_writer_has_an_rbf_svm_under_their_own_weights(rows):
    rng = np.random.default_rng(0)
    known, queries, weights = rng.normal(size=(9, 5)), rng.normal(size=(4, 5)), rng.uniform(0.2, 2, (rows, 5))
    writers = np.tile(["c", "a", "b"], 3)
    scores = WriterSVMs(0.5, lambda _: weights).fit(embeddings_of(known), writers).scores(embeddings_of(queries))
    for column, writer in enumerate("abc"):
        seen, asked = (unit((own - known.mean(0)) * weights[column % rows]) for own in (known, queries))
        expected = SVC(C=100, gamma=0.5).fit(seen, writers == writer).decision_function(asked)
        assert scores[:, column] == pytest.approx(expected, abs=0.01)


def test_a_single_writer_needs_no_rival():
    known = embeddings_of([[1, 0]])
    own, other = WriterSVMs(1).fit(known, ["a"]).scores(embeddings_of([[1, 0], [0, 1]]))[:, 0]
    assert own == pytest.approx(1) and other < 0
