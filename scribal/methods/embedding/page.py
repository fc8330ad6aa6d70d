"""`page_embedding`."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from scribal.corpora.document import Part, as_page
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.page_crops import PageCrops
from scribal.methods.embedding.streams import FrontEndFeatures
from scribal.methods.embedding.weights import PAGE_STREAMS
from scribal.pages.ink import with_dark_ink
from scribal.pages.scale import rescaled


class PageEmbedder(Embedder):
    """The fusion for pages. Resized by `scale`, the training corpus has this `size` and `stroke` in pixels."""

    name = "page_embedding"
    kind = "page"
    limits: ClassVar = {"width": (0.1, 16), "scale": (0.001, 64), "size": (1, 1000), "stroke": (0.1, 99)}
    between_classes = 0.7  # chosen on the validation splits of IAM, KHATT and CEDAR
    any_scanner = "scaled_rootsift"
    crops: PageCrops

    def __init__(
        self,
        labels: Sequence[str] = (),
        width: float = 1.0,
        scale: float = 1.0,
        size: float = 20.0,
        stroke: float = 3.3,
        streams: Mapping[str, float] = PAGE_STREAMS,
    ) -> None:
        super().__init__(PageCrops(size, stroke), labels, width, streams)
        self.scale = scale
        self.settings = {
            "labels": self.labels,
            "width": width,
            "scale": scale,
            "size": size,
            "stroke": stroke,
            "streams": dict(streams),
        }

    def prepare(self, part: Part) -> np.ndarray:
        return with_dark_ink(rescaled(as_page(part), self.scale))

    def front_end(self, part: Part) -> FrontEndFeatures:
        return self.crops.extract(self.prepare(part), self.scale)
