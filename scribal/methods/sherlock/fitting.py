"""Everything in fine-tuning that comes before the first optimiser step. It reads training pages only."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from scribal.corpora.document import Document, Part, as_page
from scribal.corpora.manifest import Sample, evenly
from scribal.encoding.vectors import blocks
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.pages.damage import damage
from scribal.progress import progress

PARTS = 4  # bands of each document, as extra examples
_CODEBOOK_FILES, _CODEBOOK_PATCHES = 200, 50_000
_DAMAGED_DOCUMENTS, _DAMAGE_WEIGHT = 200, 3.0
_WHITENING_DOCUMENTS = 500
_LOGIT_SCALE = 30.0  # turns cosines into logits


@torch.no_grad()
def fit_heads(
    model: PageClassifier, documents: Sequence[Sequence[Sample]], labels: Tensor, read: Callable[[Sample], Part]
) -> Tensor:
    """Fit the pooling and whitening, and start each linear layer at its writers' means.

    Gives (documents, 1 + PARTS, both heads' dimensions): each whole document, then its parts.
    """
    encoder = model.encoder
    files = evenly([file for files in documents for file in files], _CODEBOOK_FILES)
    each = _CODEBOOK_PATCHES // len(files)
    sampled = [encoder.patch_features(Document([read(file)]), each).values for file in progress(files, "Codebook")]
    model.main.pooling.fit(model.tensor(np.concatenate(sampled)))

    def part_sums(pages: Sequence[Part]) -> Tensor:
        local = model.tensor(encoder.patch_features(Document(pages), model.patches).values)
        parts = torch.stack([model.sums(part) for part in local.tensor_split(PARTS)])
        return torch.cat([parts.sum(0, keepdim=True), parts])

    table = model.main.whitening.mean.new_empty(len(documents), 1 + PARTS, model.dimensions)
    for row, document in enumerate(progress(documents, "Describing")):
        table[row] = part_sums([read(file) for file in document])
    main, plain = model.split_heads(table)
    if len(model.main.whitening.shrinkage):
        # Whitening learns what damage does to a vector, and shrinks those directions too.
        rng, chosen = np.random.default_rng(0), evenly(range(len(documents)), _DAMAGED_DOCUMENTS)
        spoilt = []
        for row in progress(chosen, "Damaging"):
            spoilt.append(part_sums([damage(as_page(read(file)), 0.5, rng) for file in documents[row]])[0])
        pool = model.main.pooling
        nuisance = _DAMAGE_WEIGHT * (pool(model.split_heads(torch.stack(spoilt))[0]) - pool(main[chosen, 0]))
        parts = pool(main[evenly(range(len(main)), _WHITENING_DOCUMENTS), 1:]).flatten(0, 1)
        model.main.whitening.fit(parts.mean(0), torch.cat([parts - parts.mean(0), nuisance]))
    else:
        model.main.whitening.mean.copy_(model.main.pooling(main[:, 0]).mean(0))
    model.plain.whitening.mean.copy_(model.plain.pooling(plain[:, 0]).mean(0))
    for head, own in ((model.main, main), (model.plain, plain)):
        for rows in blocks(len(table)):  # in place: the table is the largest thing in memory
            own[rows] = head.vectors(own[rows])
        means = torch.zeros_like(head.linear.weight).index_add_(0, labels.to(own.device), own[:, 0])
        head.linear.weight.copy_(_LOGIT_SCALE / head.gain * F.normalize(means))
        head.linear.bias.zero_()
    return table
