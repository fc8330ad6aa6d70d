"""`default_page`: what the `scribal` command uses for pages without `--model`.

It finds the handwriting, and pools whitened RootSIFT on the outline of the main hand by its covariance.
"""

from dataclasses import replace

import numpy as np

from scribal.corpora.document import Document
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Covariance, Pooling
from scribal.methods.base import FINDER
from scribal.methods.handwriting import chosen_hand
from scribal.methods.local import LocalMethod
from scribal.pages.segmentation.shapes import DIMENSIONS, outline_shapes, shipped_whitening
from scribal.scoring.backends import Backend
from scribal.scoring.default_backends import ReferenceCosine


class DefaultPage(LocalMethod):
    name = "default_page"
    kind = "page"
    finder = FINDER
    finds_handwriting = True

    def local_features(self, document: Document) -> LocalFeatures:
        hand = chosen_hand(document)
        if hand is None or np.isnan(hand.size):
            return LocalFeatures.on_page(np.empty((0, DIMENSIONS), np.float32), np.empty((0, 2)), amount=0)
        pieces = []
        for piece in hand.pieces:
            sift, positions, amount = outline_shapes(piece, hand.size)
            pieces.append(LocalFeatures(shipped_whitening()(sift), positions, np.full(len(sift), piece.part), amount))
        parts = np.concatenate([piece.parts for piece in pieces])
        return replace(LocalFeatures.joined(pieces, hand.size), parts=parts)

    def pooling(self) -> Pooling:
        return Covariance()

    def backend(self) -> Backend:
        return ReferenceCosine()
