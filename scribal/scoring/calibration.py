"""What a gallery's own writers show about its scores, measured on writers whom the back end was not fitted on."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.scoring.default_backends import ReferenceCosine
from scribal.scoring.label_noise import hand_labels, repeated_documents, twin_writers
from scribal.scoring.ratios import Pairs, RatioCurve, evenly_spread
from scribal.scoring.trials import FEWEST_WRITERS, NewBackend, Trials

FEWEST_PAIRS, WRITERS_FOR_RATIO = 10, 6

# A gallery's sheets are often from one sitting. On another day a writer scores down to this share of their lead over
# chance, judged by VNOnDB's later sittings and by rescans of the open sets.
_LATER_SITTING = 0.7
_SPAN_MARGIN, _REMOTENESS_MARGIN = 1.1, 1.6  # beyond what 95% of the gallery's own writing stays within
_PAIRS_KEPT = 4000


@dataclass(frozen=True)
class Calibration:
    writers: int  # the hands that were tried, less any that the model was trained on
    impostor_maxima: np.ndarray  # sorted: each held-out document's best score among the other writers
    rivals: int  # how many writers that was
    on_trained_writers: bool  # the maxima are of writers whom the model knows, for want of others: they flatter it
    own_score: float  # the median for two sheets by one writer; NaN if there are none
    genuine: Pairs  # of held-out sheets by one writer
    impostor: Pairs  # and by two
    pair_counts: tuple[int, int]  # of each, before they were thinned
    curve: RatioCurve | None  # None if the pairs are too few
    widest_span: float  # see `trials.spans`
    most_remote: float  # see `trials.remoteness`; infinite if the writers are too few to tell
    style_shares: np.ndarray  # of the documents, by `Reference.all_styles`; empty for a method with no reference

    @classmethod
    def measure(
        cls,
        new_backend: NewBackend,
        known: Embeddings,
        writers: np.ndarray,
        sheets: np.ndarray,
        trained_on: np.ndarray | None = None,
    ) -> Self:
        """`trained_on` marks the documents whose writers the model has seen. A few hundred documents are enough."""
        labels = hand_labels(writers, twin_writers(new_backend, known, writers))
        is_original = ~repeated_documents(known, labels)
        is_unseen = is_original & ~np.isin(labels, [] if trained_on is None else labels[trained_on])
        trials = for_threshold = Trials.run(new_backend, known, labels, sheets, is_unseen)
        hands = len(set(labels[is_unseen]))
        on_trained_writers = hands < min(FEWEST_WRITERS, len(set(labels)))
        if on_trained_writers:
            for_threshold = Trials.run(new_backend, known, labels, sheets, is_original)
        counts = len(trials.genuine), len(trials.impostor)
        has_enough = hands >= WRITERS_FOR_RATIO
        return cls(
            writers=hands,
            impostor_maxima=for_threshold.impostor_maxima,
            rivals=for_threshold.rivals,
            on_trained_writers=on_trained_writers,
            own_score=float(np.median(for_threshold.genuine.scores)) if len(for_threshold.genuine) else np.nan,
            genuine=trials.genuine.thinned(_PAIRS_KEPT),
            impostor=trials.impostor.thinned(_PAIRS_KEPT),
            pair_counts=counts,
            curve=_curve_of(trials) if has_enough and min(counts) >= FEWEST_PAIRS else None,
            widest_span=_SPAN_MARGIN * _upper_end(trials.genuine_spans),
            most_remote=_REMOTENESS_MARGIN * _upper_end(trials.remoteness) if has_enough else np.inf,
            style_shares=_style_shares(new_backend, known),
        )

    def shortfall(self) -> str:
        """Why there is no curve."""
        unseen = " that the model was not trained on" if self.on_trained_writers else ""
        return (
            f"A ratio from a gallery needs at least {WRITERS_FOR_RATIO} writers{unseen}, {FEWEST_PAIRS} pairs of "
            f"sheets by one writer and {FEWEST_PAIRS} by two. This one has {self.writers} such writers and gives "
            f"{self.pair_counts[0]} and {self.pair_counts[1]} pairs. Enroll more writers with two or more sheets each."
        )

    def arrays(self) -> dict[str, np.ndarray]:
        """For storing. They hold no name or vector."""
        return {
            "counts": np.array([self.writers, self.rivals, self.on_trained_writers, *self.pair_counts]),
            "levels": np.array([self.own_score, self.widest_span, self.most_remote]),
            "impostor_maxima": self.impostor_maxima,
            "genuine": np.stack(astuple(self.genuine)),
            "impostor": np.stack(astuple(self.impostor)),
            "curve": np.array(astuple(self.curve) if self.curve else (), float),
            "style_shares": self.style_shares,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        writers, rivals, on_trained_writers, genuine_count, impostor_count = arrays["counts"].tolist()
        own_score, widest_span, most_remote = arrays["levels"].tolist()
        return cls(
            writers=writers,
            impostor_maxima=arrays["impostor_maxima"],
            rivals=rivals,
            on_trained_writers=bool(on_trained_writers),
            own_score=own_score,
            genuine=Pairs(*arrays["genuine"]),
            impostor=Pairs(*arrays["impostor"]),
            pair_counts=(genuine_count, impostor_count),
            curve=RatioCurve(*arrays["curve"].tolist()) if len(arrays["curve"]) else None,
            widest_span=widest_span,
            most_remote=most_remote,
            style_shares=arrays["style_shares"],
        )


def _curve_of(trials: Trials) -> RatioCurve:
    chance = float(np.median(trials.impostor.scores))
    genuine = Pairs.joined([trials.genuine] * 4)  # each is seen at several distances in time
    kept = _LATER_SITTING + (1 - _LATER_SITTING) * evenly_spread(len(genuine))
    over_sittings = Pairs(chance + kept * (genuine.scores - chance), genuine.reliabilities)
    return RatioCurve.fitted(over_sittings, trials.impostor, chance, (len(trials.genuine), len(trials.impostor)))


def _upper_end(values: np.ndarray) -> float:
    top = float(np.quantile(values, 0.95)) if len(values) else 0.0
    return top if top > 0 else np.inf


def _style_shares(new_backend: NewBackend, known: Embeddings) -> np.ndarray:
    backend = new_backend()
    if not isinstance(backend, ReferenceCosine):
        return np.empty(0)
    styles = backend.reference.styles_of(known)
    return np.array([np.sum(styles == style) / max(len(known), 1) for style in backend.reference.all_styles])
