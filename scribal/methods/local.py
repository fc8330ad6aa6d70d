"""The base of hand-crafted methods, which write only their local features and choose a pooling and a back end."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from scribal.corpora.document import Document
from scribal.encoding.features import LocalFeatures
from scribal.encoding.pooling import Pooling
from scribal.methods.base import Encoded, Method


class LocalMethod(Method[LocalFeatures]):
    @abstractmethod
    def local_features(self, document: Document) -> LocalFeatures: ...

    @abstractmethod
    def pooling(self) -> Pooling: ...

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        return [self.local_features(document) for document in documents]

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        pooling = self.pooling()
        return Encoded(np.stack([pooling.vector(pooling.statistics(own.values)) for own in features]))
