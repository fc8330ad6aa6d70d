"""Embeddings of invented writers on the scale of real pages: a hand, plus noise that falls with the amount."""

from functools import cache

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.scoring.default_backends import ReferenceCosine
from scribal.scoring.reference_fitting import Samples, fit_reference

DIMENSIONS = 400
HAND, TEXT = 0.003, 0.12  # squared lengths; the text's is for one word
OTHER_SCRIPT = 0.1 * np.random.default_rng(99).normal(size=DIMENSIONS) / np.sqrt(DIMENSIONS)


def hands(writers, amount=150.0, seed=0, sitting=0, shift=0.0):
    """The same `seed` gives the same writers, and another `sitting` other texts."""
    writers = np.asarray(writers)
    amounts = np.broadcast_to(amount, writers.shape).astype(np.float32)
    own = np.random.default_rng(seed).normal(size=(writers.max() + 1, DIMENSIONS))[writers] * np.sqrt(HAND)
    texts = np.random.default_rng([seed, sitting, 1]).normal(size=own.shape) * np.sqrt(TEXT / amounts)[:, None]
    vectors = (own + texts) / np.sqrt(DIMENSIONS) + shift
    return Embeddings(vectors.astype(np.float32), np.full(len(writers), np.nan), TEXT / amounts, amounts)


@cache
def reference():
    writers = np.arange(480) // 4
    embeddings = hands(writers, np.tile([300, 100, 20, 3], 120), seed=7)
    samples = Samples(embeddings, writers, np.arange(480), np.zeros(480))
    styles = {"another script": hands(np.arange(30), seed=8, shift=OTHER_SCRIPT)}
    return fit_reference(samples, styles, "invented", np.zeros(1))


def backend():
    return ReferenceCosine(reference())
