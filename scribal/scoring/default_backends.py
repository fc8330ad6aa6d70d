"""The back ends of `default_page` and `default_pen`, whose scores mean something with few known writers or none."""

from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, unit
from scribal.encoding.whitening import Whitener, shrunk
from scribal.scoring.backends import SIZE_BONUS, Backend, WhitenedCosine, Writers, separation, size_likeness
from scribal.scoring.reference import Reference, shipped_reference

WRITERS_TO_TAKE_OVER = 20  # with this many, a gallery's own mean and whitening count in full
_TWO_HANDS = 2.0  # as `SittingCosine.two_hands`, for the plain `separation`
_NO_WHITENING = Whitener(np.zeros(1, np.float32), np.zeros((1, 1), np.float32), np.zeros(1, np.float32))


class SittingCosine(WhitenedCosine):
    """The whitened cosine, discounted where two documents lie further apart than one writer's sittings do.

    `AdjustedCosine` allows only for the noise of the text, so it marks a writer down for writing a lot on another day.
    With no other hand to centre on, the cosine is near 1 and the discount alone decides.
    """

    # One writer's squared distance is about this share of the two noises, plus this. Chosen on IAM-OnDB's training
    # forms, CASIA and VNOnDB.
    noise_share, sitting_variance = 0.25, 0.004
    separation_power = 0.5
    two_hands = 2.0  # the separation beyond which two documents are more likely in two hands than in one

    whitener = _NO_WHITENING  # until it learns

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        weight = self.gallery_weight(_count_hands(writers))
        if weight:
            own = Whitener.fitted_on(self.normalised(known))
            self.whitener = Whitener(weight * own.mean, own.directions, weight * own.shrinkage)
        else:
            self.whitener = _NO_WHITENING
        return self

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        return super().enroll(known, writers) if len(known) else self

    def gallery_weight(self, hands: int) -> float:
        """How far the known documents' mean and whitening count."""
        return float(hands > 1)

    def normalised(self, embeddings: Embeddings) -> np.ndarray:
        """The vectors as they are before anything is learnt from the known ones."""
        return embeddings.vectors.astype(np.float32, copy=False)

    def deviations(self, embeddings: Embeddings) -> np.ndarray:
        """`project`, before it is given unit length."""
        return self._whitened(self.normalised(embeddings))

    def project(self, embeddings: Embeddings) -> np.ndarray:
        return unit(self.deviations(embeddings))

    def separations(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        """(first, second): squared distance over that of one writer's sittings. It needs no other hands."""
        usual = self.noise_share * (first.noises[:, None] + second.noises) + self.sitting_variance
        return squared_distances(self.normalised(first), self.normalised(second)) / usual

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        cosines = super().pair_scores(first, second)
        return self._adjusted(cosines, size_likeness(first, second), self.separations(first, second))

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        likeness = self._by_writer(np.maximum, size_likeness(queries, self.known))
        least_separation = self._by_writer(np.minimum, self.separations(queries, self.known))
        return self._adjusted(super()._writer_scores(queries), likeness, least_separation)

    def _adjusted(self, cosines: np.ndarray, likeness: np.ndarray, separations: np.ndarray) -> np.ndarray:
        # Sizes in pixels can be compared only within a collection, so they count only once there is a gallery.
        bonus = SIZE_BONUS * likeness if self.whitener.shrinkage.any() else 0
        return (cosines + bonus * (1 - cosines)) / separations.clip(1) ** self.separation_power

    def _whitened(self, vectors: np.ndarray) -> np.ndarray:
        if not self.whitener.shrinkage.any():
            return vectors
        mean, directions, shrinkage = self.whitener.mean, self.whitener.directions, self.whitener.shrinkage
        whitened = np.empty(vectors.shape, np.float32)
        for rows in blocks(len(vectors)):
            whitened[rows] = shrunk(vectors[rows] - mean, directions, shrinkage)
        return whitened


class ReferenceCosine(SittingCosine):
    """`SittingCosine` within the reference population. A gallery's own writers take over as it grows."""

    noise_share, sitting_variance = 0.5, 0.001  # chosen on the open sets and ICDAR 2013's experimental set
    separation_power = 0.75
    two_hands = 1.45

    def __init__(self, reference: Reference | None = None) -> None:
        self.reference = reference or shipped_reference()

    def gallery_weight(self, hands: int) -> float:
        return float(np.clip((hands - 1) / (WRITERS_TO_TAKE_OVER - 1), 0, 1))

    def normalised(self, embeddings: Embeddings) -> np.ndarray:
        return self.reference.neutral(embeddings.vectors)


def gaps(backend: Backend, first: Embeddings, second: Embeddings) -> np.ndarray:
    """(first, second), for any back end, fitted or not: how far apart. Below 1 suggests one hand, and above it two."""
    if isinstance(backend, SittingCosine):
        return backend.separations(first, second) / backend.two_hands
    return separation(first, second) / _TWO_HANDS


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T).clip(0)


def _count_hands(writers: Writers) -> int:
    """A document with no name may be in a hand of its own."""
    names = np.asarray(writers).tolist()
    return len(set(names) - {""}) + names.count("")
