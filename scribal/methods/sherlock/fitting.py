"""Everything in fine-tuning that comes before the first optimiser step. It reads training pages only."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.corpora.corpus import Corpus, derived_arrays
from scribal.corpora.document import Document, as_page
from scribal.corpora.manifest import Sample, evenly
from scribal.encoding.vectors import blocks
from scribal.methods.sharing import shared_map
from scribal.methods.sherlock.classifier import LinearHead, PageClassifier
from scribal.pages.damage import damage

Documents = Sequence[Sequence[Sample]]
Frames = Callable[[Sample], np.ndarray]

PARTS = 4  # bands of each document, as extra examples
_CODEBOOK_FILES, _CODEBOOK_PATCHES = 200, 50_000
_DAMAGED_DOCUMENTS, _DAMAGED_SHARE = 200, 0.5
_DAMAGE_WEIGHT = 3.0  # beside the parts' own variation; chosen on IAM's validation pages
_WHITENING_DOCUMENTS = 500
_PLAIN_FLOOR = 0.1  # of the mean variance, added to each direction's; chosen on IAM's validation pages
_LOGIT_SCALE = 30.0  # turns cosines into logits


@torch.no_grad()
def fit_heads(model: PageClassifier, corpus: Corpus, documents: Documents, labels: Tensor) -> Tensor:
    """Fit the pooling and whitening, and start each linear layer at its writers' means.

    Gives what the linear layers read, (documents, 1 + PARTS, both heads' dimensions): each document, then its parts.
    Under DDP all ranks call it, and share the describing.
    """
    frames = derived_arrays(corpus, corpus.split("train"), model.encoder.frame, model.encoder.frame_variant)
    if model.settings["pooling"] == "vlad":
        _fit_codebook(model, documents, frames)
    table = torch.empty(len(documents), 1 + PARTS, model.dimensions, device=model.device)
    for row, part_sums in enumerate(shared_map(partial(_part_sums, model, frames), documents, "Describing")):
        table[row, 1:] = part_sums
        table[row, 0] = table[row, 1:].sum(0)

    main_sums, plain_sums = model.split_heads(table)
    for head, sums in ((model.main, main_sums), (model.plain, plain_sums)):
        head.whitening.mean.copy_(head.pooling(sums[:, 0]).mean(0))
    if model.main.whitening.rank:
        _fit_main_whitening(model, corpus, documents, main_sums)
    if model.plain.whitening.rank:
        _fit_plain_whitening(model.plain, plain_sums)
    for head, sums in ((model.main, main_sums), (model.plain, plain_sums)):
        for rows in blocks(len(table)):  # in place: the table is the largest thing in memory
            sums[rows] = head.vectors(sums[rows])
        _start_at_means(head, sums[:, 0], labels.to(model.device))
    return table


@torch.no_grad()
def head_vectors(model: PageClassifier, document: Document) -> Tensor:
    """(1, both heads' dimensions): what the fitted linear layers read of a whole document."""
    main_sums, plain_sums = model.split_heads(_document_sums(model, document)[None])
    return torch.cat([model.main.vectors(main_sums), model.plain.vectors(plain_sums)], 1)


def _part_sums(model: PageClassifier, frames: Frames, files: Sequence[Sample]) -> Tensor:
    local = torch.cat([model.encoder.frame_features(frames(file), model.patches) for file in files])
    return torch.stack([model.sums(part) for part in local.tensor_split(PARTS)]).cpu()


def _document_sums(model: PageClassifier, document: Document) -> Tensor:
    return model.sums(model.tensor(model.encoder.patch_features(document, model.patches).values))


def _fit_codebook(model: PageClassifier, documents: Documents, frames: Frames) -> None:
    files = evenly([file for files in documents for file in files], _CODEBOOK_FILES)
    each = _CODEBOOK_PATCHES // len(files)
    sampled = shared_map(lambda file: model.encoder.frame_features(frames(file), each).cpu(), files, "Codebook")
    model.main.pooling.fit(torch.cat(list(sampled)).to(model.device))


def _fit_main_whitening(model: PageClassifier, corpus: Corpus, documents: Documents, sums: Tensor) -> None:
    """It shrinks the directions in which parts of pages vary most, and those in which damage moves a page."""

    def damaged_sums(row: int) -> Tensor:
        rng = np.random.default_rng(row)
        pages = [damage(as_page(corpus.read(file)), _DAMAGED_SHARE, rng) for file in documents[row]]
        return model.split_heads(_document_sums(model, Document(pages)))[0].cpu()

    pooling, chosen = model.main.pooling, evenly(range(len(documents)), _DAMAGED_DOCUMENTS)
    damaged = torch.stack(list(shared_map(damaged_sums, chosen, "Damaging"))).to(model.device)
    nuisance = _DAMAGE_WEIGHT * (pooling(damaged) - pooling(sums[chosen, 0]))
    parts = pooling(sums[evenly(range(len(sums)), _WHITENING_DOCUMENTS), 1:]).flatten(0, 1)
    model.main.whitening.fit(parts.mean(0), torch.cat([parts - parts.mean(0), nuisance]))


def _fit_plain_whitening(head: LinearHead, sums: Tensor) -> None:
    """Within-class covariance normalisation (WCCN), with each document as a class: its parts differ in their words.

    It stands for the paper's coefficient matrix, and leaves the head's choice a linear function of the mean features.
    """
    parts = head.pooling(sums[:, 1:])
    deviations = (parts - parts.mean(1, keepdim=True)).flatten(0, 1)
    head.whitening.fit(head.whitening.mean, deviations, _PLAIN_FLOOR)


def _start_at_means(head: LinearHead, vectors: Tensor, labels: Tensor) -> None:
    means = torch.zeros_like(head.linear.weight).index_add_(0, labels, vectors)
    head.linear.weight.copy_(_LOGIT_SCALE / head.gain * F.normalize(means))
    head.linear.bias.zero_()
