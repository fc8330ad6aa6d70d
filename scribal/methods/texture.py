"""`lbp`, `ltp` and `lpq`: texture codes of each connected piece of ink, matched piece by piece (after Chahi, 2019)."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from scribal.corpora.document import Document, as_page
from scribal.encoding.features import LocalFeatures
from scribal.encoding.vectors import blocks, unit
from scribal.methods.base import Encoded, Method
from scribal.pages.texture import CODES, component_images, neighbour_codes, phase_codes, zone_histograms
from scribal.scoring.backends import Backend
from scribal.scoring.nearest import NearestMembers, set_vectors

_COMPONENTS_PER_WORD = 2
_LIMITS = {"components": (1, 2000), "size": (16, 128), "zones": (1, 4), "bins": (2, CODES)}


@dataclass
class TextureMethod(Method[LocalFeatures]):
    """A vector is a set: the square roots of the histograms of `components` pieces."""

    kind = "page"
    separable = True
    limits: ClassVar[dict[str, tuple[float, float]]] = {**_LIMITS, "margin": (1, 255), "window": (3, 15)}

    components: int = 128  # kept of a document, evenly; matching takes time as the square of this
    size: int = 50  # pixels along each side that a component is resized to
    zones: int = 2  # along each side; each has its own histogram
    bins: int = 32  # of a histogram; with fewer than 256, neighbouring codes share one

    @abstractmethod
    def codes(self, images: np.ndarray) -> list[np.ndarray]:
        """One or more code images for each of (n, size, size)."""

    def extract(self, documents: Sequence[Document]) -> list[LocalFeatures]:
        return [LocalFeatures.joined([self._on_page(as_page(part)) for part in own.parts]) for own in documents]

    def encode(self, features: Sequence[LocalFeatures]) -> Encoded:
        sets = np.zeros((len(features), self.components, features[0].values.shape[1]), np.float32)
        for members, own in zip(sets, features, strict=True):
            if len(own):  # a few components are repeated to fill the set
                members[:] = own.values[np.arange(self.components) * len(own) // self.components]
        return Encoded(set_vectors(sets))

    def backend(self) -> Backend:
        return NearestMembers(self.components)

    def _on_page(self, page: np.ndarray) -> LocalFeatures:
        images, centres = component_images(page, self.size)
        batches = [self._histograms(images[rows]) for rows in blocks(len(images), 64)]
        # A blank image shows how wide no histograms at all would be.
        values = np.concatenate(batches) if batches else self._histograms(np.zeros((1, self.size, self.size)))[:0]
        return LocalFeatures.on_page(values, centres, len(images) / _COMPONENTS_PER_WORD)

    def _histograms(self, images: np.ndarray) -> np.ndarray:
        counts = np.hstack([zone_histograms(codes, self.zones, self.bins) for codes in self.codes(images)])
        return unit(np.sqrt(counts, dtype=np.float32))


class LocalBinaryPatterns(TextureMethod):
    name = "lbp"

    def codes(self, images: np.ndarray) -> list[np.ndarray]:
        return [neighbour_codes(images)]


@dataclass
class LocalTernaryPatterns(TextureMethod):
    name = "ltp"

    margin: int = 5  # grey levels by which a neighbour must be brighter or darker

    def codes(self, images: np.ndarray) -> list[np.ndarray]:
        return [neighbour_codes(images, self.margin), neighbour_codes(255 - images, self.margin)]


@dataclass
class LocalPhaseQuantisation(TextureMethod):
    name = "lpq"

    window: int = 7  # pixels along each side; an even number counts as the next odd one

    def codes(self, images: np.ndarray) -> list[np.ndarray]:
        return [phase_codes(images, self.window)]
