"""Score fusion: the streams' weights and the back end's discounts, chosen on documents that training did not see."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.optimize import minimize
from torch import nn

from scribal.encoding.layers import fitted
from scribal.methods.embedding.backend import discounted

_SHARPNESS = 3.0  # a wrong candidate counts e to this power times more for each standard deviation that it gains
_PULL = 0.05  # towards the given weights and no discounts, which a few documents should not overrule
_MOST_CHANGE = 3.0  # of a weight's logarithm


class Tuning(nn.Module):
    """What `tuned` has chosen. Until then it changes nothing."""

    def __init__(self, streams: int, dimensions: int) -> None:
        super().__init__()
        self.log_factors = fitted(streams)  # of the streams' weights
        self.content_axis = fitted(dimensions)
        self.discounts = fitted(2)  # for like content and for hubness

    def reset(self) -> None:
        for values in self.parameters():
            values.zero_()

    def set(self, name: str, values: np.ndarray) -> None:
        self.get_parameter(name).copy_(torch.from_numpy(values))


@dataclass(frozen=True)
class Trials:
    """Held-out queries against candidates. Each array ends in (queries, candidates), or broadcasts to that."""

    products: np.ndarray  # (streams, ...): each stream's part of the cosine
    likeness: np.ndarray  # of content
    hubness: np.ndarray
    genuine: np.ndarray  # whether the two are by one writer
    impostor: np.ndarray  # a pair from one document is neither


def tuned(trials: Trials, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `log_factors` and `discounts` that make the fewest errors. The streams' weights had these `shares`."""
    streams = len(shares)
    impostor_products = trials.products[:, trials.impostor]
    covariance = np.atleast_2d(np.cov(impostor_products))
    spread = np.sqrt(covariance.sum())
    if not spread > 0:
        return np.zeros(streams), np.zeros(2)
    discount_units = np.array([spread, 0.25])  # each discount's usual size

    def cost(parameters: np.ndarray) -> float:
        factors = np.exp(parameters[:streams])
        factors /= factors @ shares
        content, hub = parameters[streams:] * discount_units
        scores = discounted(np.tensordot(factors, trials.products, 1), content * trials.likeness) - hub * trials.hubness
        errors = soft_errors(scores / np.sqrt(factors @ covariance @ factors), trials.genuine, trials.impostor)
        return np.log1p(errors) + _PULL * parameters @ parameters

    bounds = [(-_MOST_CHANGE, _MOST_CHANGE)] * streams + [(0, None)] * 2
    best = minimize(cost, np.zeros(streams + 2), bounds=bounds, options={"maxiter": 20, "ftol": 1e-4}).x
    return best[:streams], best[streams:] * discount_units


def soft_errors(scores: np.ndarray, genuine: np.ndarray, impostor: np.ndarray) -> float:
    """A smooth count of the genuine pairs that an impostor outscores. `scores` are in impostors' deviations."""
    odds = np.exp(_SHARPNESS * (scores - scores.max(1, keepdims=True))) + 1e-300
    rivals = (odds * impostor).sum(1)[np.nonzero(genuine)[0]]
    return float((rivals / (rivals + odds[genuine])).sum())
