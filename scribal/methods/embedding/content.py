"""Finds, with no label but the writer, the two kinds that writers' own documents fall into: two scripts, say."""

from collections.abc import Sequence

import numpy as np

from scribal.encoding.vectors import group_means

_RIDGE = 1.0  # beside a document's mean squared length of 1


def content_directions(streams: Sequence[np.ndarray], writers: np.ndarray) -> list[np.ndarray]:
    """For each stream's vectors (documents, dimensions), a direction along which the kinds lie on either side of 0.

    It is Fisher's discriminant reversed: documents must differ along it within writers, and not between them.
    """
    centred = [own - own.mean(0) for own in streams]
    scaled = [own / max(np.linalg.norm(own) / len(own) ** 0.5, 1e-12) for own in centred]
    kernels = [(own @ own.T).astype(np.float64) for own in scaled]
    identity, kernel = np.eye(len(writers)), np.mean(kernels, 0)
    within_writers = identity - group_means(identity, writers)[np.unique(writers, return_inverse=True)[1]]
    ridge_fit = np.linalg.solve(kernel + _RIDGE * identity, kernel)
    kinds = np.sign(np.linalg.eigh(within_writers @ ridge_fit @ within_writers)[1][:, -1])
    weights = [np.linalg.solve(own + _RIDGE * identity, kinds).astype(np.float32) for own in kernels]
    return [own @ vectors for own, vectors in zip(weights, scaled, strict=True)]
