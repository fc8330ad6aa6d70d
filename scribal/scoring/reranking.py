"""Re-ranking by mutual neighbours. It reads a whole collection at once, so it is never used for ratios."""

import numpy as np

# Chosen on ICDAR 2013's experimental set.
_NEIGHBOUR_SHARPNESS = 6.0  # so only a document's surest neighbours speak for it
_ROUNDS = 10  # of Sinkhorn's scaling


def reranked(scores: np.ndarray) -> np.ndarray:
    """(n, n) scores within a collection -> the same shape, by query expansion on a balanced graph of neighbours.

    Each document's scores are averaged with those of its mutual nearest neighbours. A document that is near to many
    then gives way to one that has no better match. The result is a logarithm, and only its order means anything.
    """
    if len(scores) < 3:
        return scores
    standard = _standardised(scores)
    by_chance = np.sqrt(2 * np.log(len(scores))) - 1  # a little under the best score of a document that has no partner
    np.fill_diagonal(standard, by_chance)
    expansion = np.exp(_balanced(_NEIGHBOUR_SHARPNESS * standard)) + np.eye(len(scores), dtype=np.float32)

    np.fill_diagonal(standard, standard.max(1))
    expanded = _standardised(expansion @ standard @ expansion.T)
    np.fill_diagonal(expanded, by_chance)
    result = _balanced(expanded)
    np.fill_diagonal(result, 0)  # the highest there is
    return result


def _standardised(scores: np.ndarray) -> np.ndarray:
    """Symmetric, in deviations from each document's mean score against the others (S-norm)."""
    is_other = ~np.eye(len(scores), dtype=bool)
    centred = (scores - scores.mean(1, keepdims=True, where=is_other)).astype(np.float32)
    standard = centred / centred.std(1, keepdims=True, where=is_other).clip(1e-9)
    return (standard + standard.T) / 2


def _balanced(logits: np.ndarray) -> np.ndarray:
    """Symmetric logits, shifted so that the exponentials of each row and each column add up to about 1."""
    for _ in range(_ROUNDS):
        highest = logits.max(1)
        totals = highest + np.log(np.exp(logits - highest[:, None]).sum(1))
        logits = logits - (totals[:, None] + totals) / 2
    return logits
