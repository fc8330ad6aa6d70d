"""`default_page`: what the `scribal` command uses for pages without `--model`."""

import numpy as np

from scribal.corpora.document import Document, as_page
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Covariance, Pooling
from scribal.methods.local import LocalMethod
from scribal.pages.outline_features import FEATURES, WRITING_SIZE, outline_sift
from scribal.pages.writing_size import at_one_size
from scribal.scoring.backends import AdjustedCosine, Backend


class DefaultPage(LocalMethod):
    name = "default_page"
    kind = "page"

    def local_features(self, document: Document) -> LocalFeatures:
        inks, size = at_one_size([as_page(part) for part in document.parts], WRITING_SIZE)
        if np.isnan(size):
            return LocalFeatures.on_page(np.empty((0, FEATURES), np.float32), np.empty((0, 2)), amount=0)
        return LocalFeatures.joined([LocalFeatures.on_page(*outline_sift(ink)) for ink in inks], size)

    def pooling(self) -> Pooling:
        return Covariance()

    def backend(self) -> Backend:
        return AdjustedCosine()
