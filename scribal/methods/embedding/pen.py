"""`pen_embedding`."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from scribal.corpora.corpus import Corpus
from scribal.corpora.document import Part, as_ink
from scribal.methods.embedding.fusion import Embedder
from scribal.methods.embedding.network import ConvStages, CropNetwork
from scribal.methods.embedding.pen_crops import PenCrops
from scribal.methods.embedding.streams import FrontEndFeatures
from scribal.methods.embedding.weights import PEN_STREAMS, PEN_WHITENING
from scribal.methods.measuring import corpus_interval


class PenEmbedder(Embedder):
    """The fusion for pen files. `interval` is the training corpus's time between points, in seconds."""

    name = "pen_embedding"
    kind = "pen"
    limits: ClassVar = {"width": (0.1, 16), "interval": (1e-5, 1)}
    first_version: ClassVar = {"tune": False}
    whitening_weights = PEN_WHITENING
    crops: PenCrops

    def __init__(
        self,
        labels: Sequence[str] = (),
        width: float = 1.0,
        interval: float = 0.01,
        streams: Mapping[str, float] = PEN_STREAMS,
        tune: bool = True,
    ) -> None:
        crops = PenCrops(interval)
        stages = ConvStages(crops.channels, crops.kernel, crops.stages, width)
        super().__init__(crops, CropNetwork(stages), labels, streams, tune)
        self.settings = {
            "labels": self.labels,
            "width": width,
            "interval": interval,
            "streams": dict(streams),
            "tune": tune,
        }

    @staticmethod
    def device_settings(corpus: Corpus) -> dict[str, Any]:
        return {"interval": corpus_interval(corpus)}

    def prepare(self, part: Part) -> np.ndarray:
        return as_ink(part).points()

    def front_end(self, part: Part) -> FrontEndFeatures:
        return self.crops.extract(as_ink(part))
