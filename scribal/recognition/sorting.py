"""What `cluster` computes."""

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.methods.base import Method
from scribal.scoring.clustering import MOST_DOCUMENTS, cluster_hands

__all__ = ["MOST_DOCUMENTS", "sort_into_hands"]


def sort_into_hands(method: Method, embeddings: Embeddings, hands: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each document's hand, numbered from 0 in order of first appearance, and the confidence in it from 0 to 1."""
    numbers = cluster_hands(embeddings, method.backend())
    return numbers, np.ones(len(numbers))
