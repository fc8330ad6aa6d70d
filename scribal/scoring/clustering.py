"""Sorts documents into hands without being told how many there are."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from scribal.encoding.embeddings import Embeddings
from scribal.scoring.backends import Backend, separation

MOST_DOCUMENTS = 10_000
_ONLY_NOISE = 1.6  # the separation below which two documents differ by little more than their texts


def cluster_hands(hands: Embeddings, backend: Backend) -> np.ndarray:
    """A number for each document, counting from 0 in order of first appearance."""
    # Scores are relative to the pile's mean, so they cannot see a hand that makes up most of the pile.
    close = separation(hands, hands) < _ONLY_NOISE
    labels, rest = np.zeros(len(hands), int), np.flatnonzero(close.mean(1) <= 0.5)
    if len(rest) > 1:
        scores = backend.learn(hands, np.arange(len(hands))).pair_scores(hands[rest], hands[rest])
        tree = linkage(squareform((1 - scores).clip(0), checks=False), "average")
        # Two groups are joined above this mean score. A larger pile has more chance likenesses.
        least = np.clip(0.04 * np.log(len(hands)), 0.05, 0.25)
        labels[rest] = fcluster(tree, 1 - least, "distance")
    else:
        labels[rest] = 1
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return np.array([numbers[label] for label in labels])
