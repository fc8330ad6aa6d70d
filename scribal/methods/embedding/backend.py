"""How a fusion's vectors are compared: by their cosine, less two things that raise it whoever wrote."""

from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import blocks, group_means, unit
from scribal.encoding.whitening import Whitener
from scribal.scoring.backends import WhitenedCosine, Writers

_NEIGHBOURS = 10  # writers that tell how crowded a hand's surroundings are
_FEWEST_IN_COHORT, _MOST_IN_COHORT = 5 * _NEIGHBOURS, 2000
_OFF_CENTRE = 0.05, 0.15  # the median cosine of two known documents, where whitening begins and where it is whole
_MOST_COMPARED = 200  # documents


class FusionCosine(WhitenedCosine):
    """The cosine, centred and whitened on the known documents as far as they are unlike the training corpus.

    The model has whitened that corpus already, so its strangers' cosines are about 0, and a second whitening costs
    accuracy on single words. Another corpus's documents all lie to one side, which raises their cosines.
    """

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        sample = known.vectors[:: len(known) // _MOST_COMPARED + 1]
        cosines = (sample @ sample.T)[np.triu_indices(len(sample), 1)]
        weight = np.float32(np.interp(np.median(cosines), _OFF_CENTRE, [0, 1]) if len(cosines) else 0)
        if weight:
            own = Whitener.fitted_on(known.vectors)
            self.whitener = Whitener(weight * own.mean, own.directions, weight * own.shrinkage)
        else:
            nothing = np.zeros(known.vectors.shape[1], np.float32)
            self.whitener = Whitener(nothing, nothing[:, None], nothing[:1])
        return self


class DiscountedCosine(FusionCosine):
    """That cosine, discounted for like content and, when naming a writer, for a common hand.

    Two documents in one script are more alike than two in different scripts, so the same cosine says less for them.
    A vector's product with `content_axis` tells its script, or whatever else most sets one writer's documents apart.
    A writer among many like hands attracts wrong answers: this is the hubness that CSLS (Conneau et al., 2018) treats.
    """

    def __init__(self, content_axis: np.ndarray, content_discount: float, hub_discount: float) -> None:
        self.content_axis, self.content_discount, self.hub_discount = content_axis, content_discount, hub_discount

    def learn(self, known: Embeddings, writers: Writers) -> Self:
        super().learn(known, writers)
        means = unit(group_means(self.project(known), writers))
        self.cohort = cohort_of(means if self.hub_discount else means[:0])
        return self

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"cohort": self.cohort}

    def restored(self, state: dict[str, np.ndarray]) -> Self:
        self.cohort = state["cohort"]
        return super().restored(state)

    def enroll(self, known: Embeddings, writers: Writers) -> Self:
        super().enroll(known, writers)
        self.hubness = hubness(self.means, self.cohort)
        self.unwhitened_means = unit(group_means(known.vectors, self.labels))
        return self

    def pair_scores(self, first: Embeddings, second: Embeddings) -> np.ndarray:
        likeness = content_likeness(first.vectors, second.vectors, self.content_axis)
        return discounted(super().pair_scores(first, second), self.content_discount * likeness)

    def _writer_scores(self, queries: Embeddings) -> np.ndarray:
        likeness = content_likeness(queries.vectors, self.unwhitened_means, self.content_axis)
        scores = discounted(super()._writer_scores(queries), self.content_discount * likeness)
        return scores - self.hub_discount * self.hubness


def discounted(cosines: np.ndarray, discounts: np.ndarray) -> np.ndarray:
    """The nearer to 1 a cosine is, the less it is changed."""
    return cosines - discounts * (1 - cosines)


def content_likeness(first: np.ndarray, second: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """(first, second): 1 at the same end of the axis, -1 at opposite ends, and 0 if either is in its middle."""
    return np.outer((first @ axis).clip(-1, 1), (second @ axis).clip(-1, 1))


def cohort_of(means: np.ndarray) -> np.ndarray:
    """The writers' mean vectors that `hubness` is judged by; none if they are too few to tell."""
    return means[:: len(means) // _MOST_IN_COHORT + 1] if len(means) >= _FEWEST_IN_COHORT else means[:0]


def hubness(means: np.ndarray, cohort: np.ndarray) -> np.ndarray:
    """Each writer's mean cosine to their nearest in the cohort. The very nearest, usually their own, is left out."""
    if not len(cohort):
        return np.zeros(len(means), np.float32)
    nearest = [np.sort(means[rows] @ cohort.T)[:, -_NEIGHBOURS - 1 : -1] for rows in blocks(len(means))]
    return np.concatenate(nearest).mean(1)
