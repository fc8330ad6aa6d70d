"""The mixture systems, against slow versions written from their formulas."""

from itertools import pairwise, product

import numpy as np
import pytest
from baselines import corpus_of, fitted, ink_of, measured
from samples import line
from scipy.stats import norm

from scribal.encoding.ivectors import TotalVariability
from scribal.encoding.markov import HiddenMarkov
from scribal.encoding.mixture import VARIANCE_FLOOR, Mixture
from scribal.errors import ScribalError
from scribal.methods.mixtures.ivector import discriminants
from scribal.methods.registry import entry_for


def log_joint(mixture, points):
    """(points, components)."""
    return np.log(mixture.weights) + norm.logpdf(points[:, None], mixture.means, np.sqrt(mixture.variances)).sum(2)


def posteriors(mixture, points):
    joint = np.exp(log_joint(mixture, points))
    return joint / joint.sum(1, keepdims=True)


def adapted(mixture, points, relevance):
    """Reynolds's equations for the means and variances, with a Dirichlet prior on the weights."""
    shares = posteriors(mixture, points)
    counts = shares.sum(0)[:, None] + 1e-30
    trust = counts / (counts + relevance)
    means = trust * (shares.T @ points / counts) + (1 - trust) * mixture.means
    seen_squares = shares.T @ points**2 / counts + VARIANCE_FLOOR
    squares = trust * seen_squares + (1 - trust) * (mixture.variances + mixture.means**2)
    prior = relevance * len(counts)
    return Mixture((counts[:, 0] + prior * mixture.weights) / (len(points) + prior), means, squares - means**2)


def mean_log_ratio(mixture, known, query, relevance):
    gains = log_joint(adapted(mixture, known, relevance), query) - log_joint(mixture, query)
    return (posteriors(mixture, query) * gains).sum(1).mean()


def score_of(method, known, query):
    backend = method.backend().fit(method.describe([[ink] for ink in known]), ["one"] * len(known))
    return backend.scores(method.describe([[query]])).item()


@pytest.mark.parametrize(("name", "features"), [("gmm", 5), ("gmm_ubm", 26), ("gmm_strokes", 13)])
def test_a_score_is_the_likelihood_ratio_under_the_adapted_mixture(name, features):
    method, known, query = fitted(name, components=4), [line(0, 0), line(0, 1)], line(0, 2)
    points = np.concatenate([measured(method, ink) for ink in known])
    assert points.shape[1] == features
    expected = mean_log_ratio(method.mixture, points, measured(method, query), method.relevance)
    assert score_of(method, known, query) == pytest.approx(expected, abs=1e-3)


def test_the_combined_score_weighs_movement_and_image():
    method = fitted("gmm_combined", components=4, image_weight=0.25)
    known, query = measured(method, line(1, 0)), measured(method, line(1, 2))
    movement = mean_log_ratio(method.background.first, known[:, :26], query[:, :26], method.relevance)
    image = mean_log_ratio(method.background.second, known[:, 26:], query[:, 26:], method.relevance)
    assert score_of(method, [line(1, 0)], line(1, 2)) == pytest.approx(0.75 * movement + 0.25 * image, abs=1e-3)


def test_the_hmm_counts_every_path_by_its_probability():
    rng = np.random.default_rng(0)
    transitions = np.array([[0.8, 0.2], [0.4, 0.6]], np.float32)
    arrays = np.array([0.3, 0.7, 0.5, 0.5]), rng.normal(size=(4, 2)), rng.uniform(0.5, 2, (4, 2))
    model = HiddenMarkov(transitions, Mixture(*(array.astype(np.float32) for array in arrays)))
    points = rng.normal(size=(5, 2)).astype(np.float32)
    densities = np.exp(log_joint(model.emissions, points))
    crossed, used, total = np.zeros((2, 2)), np.zeros(4), 0
    for path in product(range(4), repeat=5):  # of components, two to a state
        moves = [(first // 2, second // 2) for first, second in pairwise(path)]
        chance = np.prod(densities[range(5), path]) * np.prod([transitions[move] for move in moves])
        total += chance
        np.add.at(crossed, tuple(np.transpose(moves)), chance)
        np.add.at(used, list(path), chance)
    statistics = model.statistics(model.aligned(points))
    assert statistics[:4] == pytest.approx(crossed.ravel() / total, abs=1e-4)
    assert statistics[4::5] == pytest.approx(used / total, abs=1e-4)
    writer = model.adapted(statistics, relevance=1e-6)
    assert writer.transitions == pytest.approx(crossed / crossed.sum(1, keepdims=True), abs=1e-4)
    assert writer.emissions.weights[:2] == pytest.approx(used[:2] / used[:2].sum(), abs=1e-4)


def test_gmm_svm_pools_the_residuals_of_each_component():
    method = fitted("gmm_svm", components=4)
    points, mixture, expected = measured(method, line(2, 2)), method.mixture, []
    for shares, mean, variance in zip(posteriors(mixture, points).T, mixture.means, mixture.variances, strict=True):
        residual = shares @ ((points - mean) / np.sqrt(variance)) / (shares.sum() + method.relevance)
        expected.append(np.sqrt(shares.mean()) * np.append(1, residual))
    vectors = method.embed([[line(2, 2)]])
    assert points.shape[1] == 7 and vectors[0] == pytest.approx(np.ravel(expected), abs=1e-4)
    occupancies = posteriors(mixture, points).mean(0) / mixture.weights
    assert method.occupancy_weights(vectors)[0, ::8] == pytest.approx(np.sqrt(occupancies), abs=1e-3)


def test_an_ivector_is_the_posterior_mean_and_em_raises_the_likelihood():
    rng = np.random.default_rng(0)
    counts, residuals = rng.uniform(1, 9, (20, 3, 1)), 4 * rng.normal(size=(20, 3, 2))

    def plain(model):
        loadings, vectors, likelihood = model.loadings.reshape(6, 2), [], 0
        for count, residual in zip(counts, residuals.reshape(20, 6), strict=True):
            precision = np.eye(2) + loadings.T @ np.diag(count.repeat(2)) @ loadings
            vectors.append(np.linalg.inv(precision) @ loadings.T @ residual)
            likelihood += vectors[-1] @ loadings.T @ residual - np.log(np.linalg.det(precision))
        return np.array(vectors), likelihood

    models = [TotalVariability.fitted_on(counts, residuals, rank=2, passes=passes) for passes in range(3)]
    assert models[2].vectors(counts, residuals) == pytest.approx(plain(models[2])[0], abs=1e-4)
    assert plain(models[0])[1] < plain(models[1])[1] < plain(models[2])[1]


def test_the_first_discriminant_ignores_what_varies_within_a_writer():
    writers = np.repeat([0, 1], 50)
    vectors = np.random.default_rng(0).normal(size=(100, 2)) * [5, 0.1] + writers[:, None]
    first = discriminants(vectors, writers)[:, 0]
    assert abs(first[1]) > 5 * abs(first[0])


def test_too_little_training_ink_is_refused():
    with pytest.raises(ScribalError, match="too little writing"):
        entry_for("gmm").load()().fit(corpus_of({(0, 0): ink_of([[0, 0], [1, 1]])}))
