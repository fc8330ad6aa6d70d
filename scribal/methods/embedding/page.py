"""`page_embedding`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Part, as_page
from scribal.corpora.opening import corpus_scale
from scribal.errors import ScribalError
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.network import ConvStages, CropNetwork, TimmStages
from scribal.methods.embedding.page_crops import CELL, HEIGHT, WIDTH, PageCrops, are_single_words, typical_sizes
from scribal.methods.embedding.streams import FrontEndFeatures
from scribal.methods.embedding.weights import FIRST_PAGE_STREAMS, PAGE_STREAMS, PAGE_WHITENING
from scribal.methods.measuring import measured_parts
from scribal.pages.ink import with_dark_ink
from scribal.pages.scale import rescaled

STROKE_PIXELS = 3.3  # the width of a corpus's strokes at the working scale, where a crop holds about a word


class PageEmbedder(Embedder):
    """The fusion for pages. Resized by `scale`, the training corpus has this `size` and `stroke` in pixels.

    `backbone` names a timm model to take the place of our own small network, whose channels `width` multiplies.
    """

    name = "page_embedding"
    kind = "page"
    limits: ClassVar = {"width": (0.1, 16), "scale": (0.001, 64), "size": (1, 1000), "stroke": (0.1, 99)}
    first_version: ClassVar = {"streams": FIRST_PAGE_STREAMS, "tune": False}
    whitening_weights = PAGE_WHITENING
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
        backbone: str | None = None,
        tune: bool = True,
        single_words: bool = False,
    ) -> None:
        crops = PageCrops(size, stroke, single_words)
        if backbone:
            network = CropNetwork(TimmStages(backbone, (HEIGHT, WIDTH), CELL))
        else:
            network = CropNetwork(ConvStages(crops.channels, crops.kernel, crops.stages, width))
        super().__init__(crops, network, labels, streams, tune)
        self.scale = scale
        self.settings = {
            "labels": self.labels,
            "width": width,
            "scale": scale,
            "size": size,
            "stroke": stroke,
            "streams": dict(streams),
            "backbone": backbone,
            "tune": tune,
            "single_words": single_words,
        }

    @staticmethod
    def device_settings(corpus: Corpus) -> dict[str, Any]:
        scale = corpus_scale(corpus, STROKE_PIXELS)
        pages = [with_dark_ink(rescaled(as_page(part), scale)) for part in measured_parts(corpus)]
        size, stroke = typical_sizes(pages)
        return {"scale": scale, "size": size, "stroke": stroke, "single_words": are_single_words(pages[::4])}

    def load_hub_weights(self) -> None:
        """Downloads timm's weights for the backbone."""
        if not self.settings["backbone"]:
            raise ScribalError("Our own network has no hub weights. Name a timm model as model.backbone.")
        self.network.stages = TimmStages(self.settings["backbone"], (HEIGHT, WIDTH), CELL, hub_weights=True)

    def prepare(self, part: Part) -> np.ndarray:
        return with_dark_ink(rescaled(as_page(part), self.scale))

    def front_end(self, part: Part) -> FrontEndFeatures:
        return self.crops.extract(self.prepare(part), self.scale)
