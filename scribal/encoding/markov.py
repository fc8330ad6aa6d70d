"""An ergodic hidden Markov model with a Gaussian mixture in each state, as a `Background`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba import njit

from scribal.encoding.mixture import Mixture, moments

_EM_STEPS = 4
_TRAINING_RELEVANCE = 0.1  # just enough to keep a component or a transition that no point uses


@dataclass(frozen=True)
class HiddenMarkov:
    transitions: np.ndarray  # (states, states); each row sums to one
    emissions: Mixture  # the states' components in turn; each state's weights sum to one

    @classmethod
    def fitted_on(cls, sequences: Sequence[np.ndarray], start: Mixture, states: int) -> Self:
        """By Baum and Welch's method. The states start with alike components of one mixture."""
        states = min(states, len(start.weights))
        centred = start.means - start.means.mean(0)
        along_main_axis = centred @ np.linalg.svd(centred, full_matrices=False)[2][0]
        order = along_main_axis.argsort()[: len(centred) // states * states]
        emissions = Mixture(_by_state(start.weights[order], states), start.means[order], start.variances[order])
        model = cls(np.full((states, states), 1 / states, np.float32), emissions)
        for _ in range(_EM_STEPS):
            statistics = np.sum([model.statistics(model.aligned(points)) for points in sequences], axis=0)
            model = model.adapted(statistics, _TRAINING_RELEVANCE)
        return model

    def aligned(self, points: np.ndarray) -> np.ndarray:
        """For one sequence: the posteriors of the transitions into each point, then as `Mixture.aligned`."""
        states, point_moments = len(self.transitions), moments(points)
        densities = self.emissions.relative_densities(point_moments).reshape(states, -1, len(points))
        by_state = densities.sum(1)
        occupied, crossed = _forward_backward(by_state.T.copy(), self.transitions.reshape(states, states))
        densities *= (occupied.T / by_state).astype(np.float32)[:, None]
        return np.hstack([crossed.reshape(len(points), -1), densities.reshape(-1, len(points)).T, point_moments])

    def statistics(self, aligned: np.ndarray) -> np.ndarray:
        crossed, emitted = np.split(aligned, [self.transitions.size], axis=1)
        return np.concatenate([crossed.sum(0), self.emissions.statistics(emitted)])

    def adapted(self, statistics: np.ndarray, relevance: float) -> Self:
        states = len(self.transitions)
        crossed, emitted = np.split(statistics, [states * states], axis=-1)
        counts = crossed.reshape(*crossed.shape[:-1], states, states) + relevance * states * self.transitions
        emissions = self.emissions.adapted(emitted, relevance)
        emissions = replace(emissions, weights=_by_state(emissions.weights, states))
        return type(self)(counts / counts.sum(-1, keepdims=True), emissions)

    def log_ratios(self, statistics: np.ndarray, relevance: float) -> np.ndarray:
        adapted = self.adapted(statistics, relevance)
        ratios = (
            np.log(adapted.transitions / self.transitions),
            adapted.emissions.coefficients - self.emissions.coefficients,
        )
        return np.hstack([own.reshape(len(statistics), -1) for own in ratios])


def _by_state(weights: np.ndarray, states: int) -> np.ndarray:
    table = weights.reshape(*weights.shape[:-1], states, -1)
    return (table / table.sum(-1, keepdims=True)).reshape(weights.shape)


@njit(nogil=True)
def _forward_backward(densities: np.ndarray, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors of the states (points, states) and of the transitions (points, from, to). Any state may start."""
    points, states = densities.shape
    predicted, posteriors = np.zeros((points + 1, states)), np.zeros((points, states))
    for point in range(points):
        total = 0.0
        for state in range(states):
            posteriors[point, state] = densities[point, state] * (predicted[point, state] if point else 1.0)
            total += posteriors[point, state]
        for state in range(states):
            posteriors[point, state] /= total
            for following in range(states):
                predicted[point + 1, following] += posteriors[point, state] * transitions[state, following]

    crossed = np.zeros((points, states, states), np.float32)
    for point in range(points - 1, 0, -1):
        for state in range(states):
            total = 0.0
            for following in range(states):
                share = posteriors[point - 1, state] * transitions[state, following] / predicted[point, following]
                crossed[point, state, following] = share * posteriors[point, following]
                total += share * posteriors[point, following]
            posteriors[point - 1, state] = total
    return posteriors, crossed
