"""From scores to answers: who is named, how strong a ratio is, and when there is no verdict."""

import math
from dataclasses import dataclass
from typing import Final, Literal, Self

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.scoring.backends import Backend
from scribal.scoring.calibration import Calibration
from scribal.scoring.default_backends import WRITERS_TO_TAKE_OVER, ReferenceCosine, SittingCosine, gaps
from scribal.scoring.ratios import DECISIVE, known_amounts
from scribal.scoring.reference import FAMILIAR, UNFAMILIAR, Reference
from scribal.scoring.thresholds import Threshold, check_rate, threshold_for
from scribal.scoring.trials import NewBackend, remoteness, spans

Decision = Literal["named", "unknown", "inconclusive", "no_handwriting"]

LEAST_TO_RULE_OUT = 12.0  # short words, under a line: with less, a known writer misses the threshold too often
_LEAST_FOR_GAP = 36.0  # two lines
_LEAST_STYLE_SHARE = 0.25  # of a gallery, for it to speak for that style of writing
_PAIRS_TO_TAKE_OVER = 20  # by one writer

_UNLIKE_GALLERY = "The writing is unlike the gallery's, so its writers cannot show what a score means here."
_TOO_LITTLE = "There is too little writing to tell. Give a few lines."
_ENROLL_ALIKE = "Enroll other people's writing of the same kind."


@dataclass(frozen=True)
class Naming:
    decision: Decision
    threshold: Threshold | None
    log10_ratio: float | None  # for the best writer against anyone else
    population: Literal["reference", "gallery"] | None  # that the ratio is calibrated on
    reason: str


@dataclass(frozen=True)
class Weighing:
    """Each array is (first, second)."""

    scores: np.ndarray  # NaN where there is nothing to fit the back end on
    log10_ratios: np.ndarray  # NaN where there is no ratio
    by_gallery: np.ndarray  # True where the score and the ratio are the gallery's, not the reference population's


@dataclass(frozen=True)
class Population:
    """A gallery, as far as verdicts need it."""

    backend: Backend  # fitted without the documents that are to be judged
    calibration: Calibration
    writers: int

    @classmethod
    def of(cls, new_backend: NewBackend, known: Embeddings, writers: np.ndarray, sheets: np.ndarray) -> Self:
        """As `enroll` would make it, for documents that fit in memory."""
        backend = new_backend().fit(known, writers)
        return cls(backend, Calibration.measure(new_backend, known, writers, sheets), len(backend.writers))


class Judge:
    """Answers for one method, from a gallery, the method's reference population, or both."""

    def __init__(self, new_backend: NewBackend, method_name: str, gallery: Population | None = None) -> None:
        self.unfitted, self.method_name, self.gallery = new_backend(), method_name, gallery
        self.reference: Reference | None = None
        if isinstance(self.unfitted, ReferenceCosine):
            self.reference = self.unfitted.reference

    def check_rate(self, rate: float) -> None:
        assert self.gallery, "only a gallery has writers to name"
        check_rate(self.gallery.calibration, rate, self.gallery.writers, self.reference)

    def name(self, query: Embeddings, documents: Embeddings, score: float, rate: float) -> Naming:
        """For one query, whose best writer has these documents and this score."""
        assert self.gallery, "only a gallery has writers to name"
        best = pooled(documents)
        is_familiar, is_like_gallery = self._is_familiar(query)[0], self._is_like_gallery(query)[0]
        reference = self.reference if is_familiar else None
        threshold = threshold_for(self.gallery.calibration, rate, self.gallery.writers, self.method_name, reference)
        weighing = self.weigh(query, best)
        ratio = float(weighing.log10_ratios[0, 0])

        def naming(decision: Decision, reason: str = "") -> Naming:
            if math.isnan(ratio):
                return Naming(decision, threshold, None, None, reason.strip())
            population: Final = "gallery" if weighing.by_gallery[0, 0] else "reference"
            return Naming(decision, threshold, ratio, population, reason.strip())

        if not (is_familiar or is_like_gallery):
            return naming("inconclusive", f"{self._objection(query)} {_UNLIKE_GALLERY}")
        if threshold is None and self._is_within_one_hand(query, documents):
            return naming(
                "named", "No threshold suits it, but it is as near to this writer as two texts by one hand are."
            )
        if threshold is None:
            lack = "The gallery has too few writers and sheets to show how high a stranger would score."
            return naming("inconclusive", f"{self._objection(query)} {lack} {_ENROLL_ALIKE}")
        is_little = _least_amount(query, best) < LEAST_TO_RULE_OUT
        if score > threshold.score:
            # An outsider resembles any other outsider more than the gallery's threshold allows for.
            if not (is_like_gallery or self._by_reference(query, best)[1][0, 0] > DECISIVE):
                return naming("inconclusive", _UNLIKE_GALLERY)
            # The reference's strangers wrote pages, and strangers who write the same few words are more alike.
            if threshold.basis == "reference" and is_little and not ratio >= DECISIVE:
                return naming("inconclusive", _TOO_LITTLE)
            return naming("named")
        if is_little:
            return naming("inconclusive", _TOO_LITTLE)
        if score > threshold.stranger_score:
            doubt = "The gallery has too few writers who are new to the model to tell this score from a stranger's."
            return naming("inconclusive", f"{doubt} {_ENROLL_ALIKE}")
        if ratio >= DECISIVE + math.log10(self.gallery.writers):
            return naming("inconclusive", "The closest writer is too like it to be ruled out, yet below the threshold.")
        return naming("unknown")

    def weigh(self, first: Embeddings, second: Embeddings) -> Weighing:
        """A gallery speaks where the reference does not suit, and also where it has enough writers to take over."""
        scores, ratios = self._by_reference(first, second)
        if self.gallery is None:
            return Weighing(scores, ratios, np.zeros(scores.shape, bool))
        own_scores, own_ratios = self._by_gallery(self.gallery, first, second)
        calibration = self.gallery.calibration
        takes_over = calibration.writers >= WRITERS_TO_TAKE_OVER and calibration.pair_counts[0] >= _PAIRS_TO_TAKE_OVER
        by_gallery = np.isnan(ratios) | (takes_over & ~np.isnan(own_ratios))
        return Weighing(np.where(by_gallery, own_scores, scores), np.where(by_gallery, own_ratios, ratios), by_gallery)

    def why_weak(self, first: Embeddings, second: Embeddings) -> str:
        """For one pair, whose ratio is short of a verdict."""
        if _least_amount(first, second) < LEAST_TO_RULE_OUT:
            return _TOO_LITTLE
        return "One writer and two both give such scores. More writing, from other days, may settle it."

    def why_no_ratio(self, first: Embeddings, second: Embeddings) -> str:
        """For one pair."""
        if self.gallery is None:
            lack = "A ratio for it needs a gallery of six or more writers of the same kind, with two sheets each."
        elif self.gallery.calibration.curve is None:
            lack = self.gallery.calibration.shortfall()
        elif self._is_like_gallery(first)[0] and self._is_like_gallery(second)[0]:
            lack = (
                "The two score as alike, yet lie further apart than the gallery's writers do from themselves. They may "
                f"only share a script, device or source that the gallery lacks. {_ENROLL_ALIKE}"
            )
        else:
            lack = f"{_UNLIKE_GALLERY} {_ENROLL_ALIKE}"
        if self.reference is None and self.gallery is None:
            return f"There is no reference population for {self.method_name}. {lack}"
        return f"{self._objection(first) or self._objection(second)} {lack}".lstrip()

    def _by_reference(self, first: Embeddings, second: Embeddings) -> tuple[np.ndarray, np.ndarray]:
        nothing = np.full((len(first), len(second)), np.nan)
        scores = self.unfitted.pair_scores(first, second) if isinstance(self.unfitted, SittingCosine) else nothing
        if self.reference is None:
            return scores, nothing
        ratios = self.reference.curve.log10_ratios(scores, first.amounts, second.amounts)
        return scores, np.where(np.outer(self._is_familiar(first), self._is_familiar(second)), ratios, np.nan)

    def _by_gallery(self, gallery: Population, first: Embeddings, second: Embeddings) -> tuple[np.ndarray, np.ndarray]:
        scores, calibration = gallery.backend.pair_scores(first, second), gallery.calibration
        if calibration.curve is None:
            return scores, np.full(scores.shape, np.nan)
        ratios = calibration.curve.log10_ratios(scores, first.amounts, second.amounts)
        is_like_gallery = np.outer(self._is_like_gallery(first), self._is_like_gallery(second))
        only_share_a_source = (ratios >= DECISIVE) & (spans(gallery.backend, first, second) > calibration.widest_span)
        return scores, np.where(is_like_gallery & ~only_share_a_source, ratios, np.nan)

    def _is_within_one_hand(self, query: Embeddings, documents: Embeddings) -> bool:
        """By distance alone, in which a script that the two share cancels. A short text hides any gap."""
        if self.reference is None:
            return False
        has_enough = np.minimum(query.amounts, documents.amounts) >= _LEAST_FOR_GAP
        return bool((has_enough & (gaps(self.unfitted, query, documents)[0] < 1)).any())

    def _is_familiar(self, documents: Embeddings) -> np.ndarray:
        if self.reference is None:
            return np.zeros(len(documents), bool)
        return self.reference.styles_of(documents) == FAMILIAR

    def _is_like_gallery(self, documents: Embeddings) -> np.ndarray:
        assert self.gallery
        calibration = self.gallery.calibration
        is_near = remoteness(self.gallery.backend, documents) <= calibration.most_remote
        if self.reference is None:
            return is_near
        shares = dict(zip(self.reference.all_styles, calibration.style_shares, strict=True))
        styles = self.reference.styles_of(documents)
        has_company = np.array([shares[style] >= _LEAST_STYLE_SHARE for style in styles])
        # A hand that is merely unusual has no style that others could share, so its distance alone decides.
        return is_near & (has_company | (styles == UNFAMILIAR))

    def _objection(self, document: Embeddings) -> str:
        """Why the reference population cannot speak for it, if there is one and it cannot."""
        style = self.reference.styles_of(document)[0] if self.reference else FAMILIAR
        if style == FAMILIAR:
            return ""
        likeness = "" if style == UNFAMILIAR else f": it looks more like {style}"
        return f"The writing is unlike the reference population's modern hands in Latin script{likeness}."


def pooled(documents: Embeddings) -> Embeddings:
    """One row that stands for all of a writer's documents, as if they were one long one."""
    amounts = known_amounts(documents.amounts)
    shares = (amounts / amounts.sum()).astype(np.float32)
    return Embeddings(
        vectors=(shares @ documents.vectors)[None],
        sizes=np.exp(shares @ np.log(documents.sizes))[None],
        noises=(shares**2 @ documents.noises)[None],
        amounts=amounts.sum(keepdims=True),
    )


def _least_amount(first: Embeddings, second: Embeddings) -> float:
    return float(min(known_amounts(first.amounts)[0], known_amounts(second.amounts)[0]))


def verification_decision(log10_ratio: float) -> str:
    if abs(log10_ratio) < DECISIVE:
        return "inconclusive"
    return "same" if log10_ratio > 0 else "different"
