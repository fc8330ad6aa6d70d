"""Fits a `Reference` on described writing."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from scribal.encoding.embeddings import Embeddings
from scribal.encoding.vectors import unit
from scribal.encoding.whitening import Whitener
from scribal.scoring.default_backends import ReferenceCosine
from scribal.scoring.ratios import HALF_RELIABLE, Pairs, RatioCurve, evenly_spread, reliabilities
from scribal.scoring.reference import Reference

RANK = 64  # directions that are whitened; twice as many gain nothing
# Strangers who share a scanner, a form or a text score up to this much higher than the open sets' do. Chosen on
# ICDAR 2013's experimental set and IAM's validation writers.
SHARED_SOURCE = 0.2
_FOLDS = 4
_PAIRS_KEPT = 20_000
_PAGE_RELIABILITY = 0.7  # of a pair of paragraphs


@dataclass(frozen=True)
class Samples:
    """Whole pages, excerpts and rescans. Each array has a value for each row of the embeddings."""

    embeddings: Embeddings
    writers: np.ndarray
    sheets: np.ndarray
    collections: np.ndarray  # strangers are paired within a collection, where they are most alike

    def __getitem__(self, rows: np.ndarray) -> Samples:
        return Samples(self.embeddings[rows], self.writers[rows], self.sheets[rows], self.collections[rows])


def fit_reference(samples: Samples, styles: Mapping[str, Embeddings], sources: str, probe: np.ndarray) -> Reference:
    """`styles` are examples of writing that the samples cannot speak for, such as other scripts."""
    nothing = Pairs.joined([])
    reference = Reference(
        whitener=_whitener_of(samples.embeddings),
        styles=np.empty(0),
        style_names=list(styles),
        spread=[],
        curve=RatioCurve(0, 0, 0, 0, 0),
        genuine=nothing,
        impostor=nothing,
        stranger_scores=np.empty(0),
        writers=len(set(samples.writers)),
        sources=sources,
        probe=probe,
    )
    directions = [unit(reference.whitened(own.vectors).mean(0)) for own in styles.values()]
    reference = replace(reference, styles=np.stack(directions))
    genuine, impostor, lengths = _held_out_trials(reference, samples)
    shift = SHARED_SOURCE * evenly_spread(len(impostor)) * impostor.reliabilities
    from_one_source = Pairs(impostor.scores + shift, impostor.reliabilities)
    pages = from_one_source[from_one_source.reliabilities > _PAGE_RELIABILITY]
    return replace(
        reference,
        spread=_usual_spread(lengths, samples.embeddings.amounts),
        curve=RatioCurve.fitted(genuine, from_one_source, 0.0, _sheet_pair_counts(samples)),
        genuine=genuine.thinned(_PAIRS_KEPT),
        impostor=impostor.thinned(_PAIRS_KEPT),
        stranger_scores=pages.thinned(_PAIRS_KEPT).scores,
    )


def _whitener_of(embeddings: Embeddings) -> Whitener:
    """Brings the strongest directions down to the variance of the next. Short samples weigh less."""
    weights = embeddings.amounts / (embeddings.amounts + HALF_RELIABLE)
    weights = (weights / weights.sum()).astype(np.float32)
    mean = weights @ embeddings.vectors
    deviations = (embeddings.vectors - mean) * np.sqrt(weights)[:, None]
    variances, axes = np.linalg.eigh(deviations @ deviations.T)
    rank = min(RANK, len(embeddings) // 4)
    kept, next_variance = slice(-1, -rank - 1, -1), variances[-rank - 1]
    directions = deviations.T @ (axes[:, kept] / np.sqrt(variances[kept]))
    return Whitener(mean, directions, 1 - np.sqrt(next_variance / variances[kept]))


def _held_out_trials(reference: Reference, samples: Samples) -> tuple[Pairs, Pairs, np.ndarray]:
    """Pairs by one writer and by two, and each sample's squared length, under a whitening that did not see them."""
    folds = np.unique(samples.writers, return_inverse=True)[1] % _FOLDS
    genuine, impostor, lengths = [], [], np.empty(len(folds))
    for fold in range(_FOLDS):
        own = samples[folds == fold]
        backend = ReferenceCosine(replace(reference, whitener=_whitener_of(samples.embeddings[folds != fold])))
        lengths[folds == fold] = np.square(backend.normalised(own.embeddings)).sum(1)
        amounts = own.embeddings.amounts
        pairs = Pairs(backend.pair_scores(own.embeddings, own.embeddings), reliabilities(amounts, amounts))
        one_writer, one_sheet, one_collection = (
            labels[:, None] == labels for labels in (own.writers, own.sheets, own.collections)
        )
        genuine.append(pairs[np.triu(one_writer & ~one_sheet)])
        impostor.append(pairs[np.triu(one_collection & ~one_writer)])
    return Pairs.joined(genuine), Pairs.joined(impostor), lengths


def _usual_spread(lengths: np.ndarray, amounts: np.ndarray) -> list[float]:
    """The hand's and the text's parts of the squared lengths, by least relative error."""
    parts = np.column_stack([np.ones(len(amounts)), 1 / amounts])
    return np.linalg.lstsq(parts / lengths[:, None], np.ones(len(lengths)))[0].tolist()


def _sheet_pair_counts(samples: Samples) -> tuple[int, int]:
    """Excerpts of the same two sheets are no new evidence."""
    writers = samples.writers[np.unique(samples.sheets, return_index=True)[1]]
    sheets_each = np.unique(writers, return_counts=True)[1]
    genuine = int((sheets_each * (sheets_each - 1)).sum()) // 2
    return genuine, (len(writers) * (len(writers) - 1) // 2 - genuine) // _FOLDS
