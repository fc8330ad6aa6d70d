"""The keys of `pen_embedding` and `page_embedding`."""

from dataclasses import asdict, dataclass, field
from typing import Any

from experiments.schema.common import LABELLED_HELP, Config, Corruption, Data, PageEvaluation, key
from scribal.errors import ScribalError
from scribal.methods.embedding.weights import PAGE_STREAMS, PEN_STREAMS


@dataclass
class EmbeddingData(Data):
    labels: bool = key(True, "false trains on documents, and uses writers only to score; so does data that has none")
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)
    augment: float = key(1.0, "strength of the changes to training crops", low=0, high=4)


@dataclass
class PenStreams:
    crops: float = key(PEN_STREAMS["crops"], "weight of the network's crop embeddings; 0 leaves a stream out", low=0)
    local: float = key(PEN_STREAMS["local"], "weight of the network's local features", low=0)
    direction: float = key(PEN_STREAMS["direction"], "weight of pen_direction's features", low=0)


@dataclass
class PageStreams:
    crops: float = key(PAGE_STREAMS["crops"], "weight of the network's crop embeddings; 0 leaves a stream out", low=0)
    local: float = key(PAGE_STREAMS["local"], "weight of the network's local features", low=0)
    rootsift: float = key(PAGE_STREAMS["rootsift"], "weight of RootSIFT on the writing as it is", low=0)
    scaled_rootsift: float = key(PAGE_STREAMS["scaled_rootsift"], "weight of RootSIFT at one size of writing", low=0)
    outline: float = key(PAGE_STREAMS["outline"], "weight of the pixels around the outline, which show the pen", low=0)
    word_shape: float = key(PAGE_STREAMS["word_shape"], "weight of a word's layout, if each file is one word", low=0)


@dataclass
class EmbeddingModel:
    streams: Any = None
    tune: bool = key(True, "adjust the streams' weights and the scoring on val, if it has 20 writers or more")
    width: float | None = key(None, "multiplies the network's channels; unset: the bundle's, else 1", low=0.1, high=16)
    margin: float = key(0.1, "of the softmax, in cosine", low=0, high=1)
    pretrained: str | None = key(None, "a bundle of the same experiment to go on from")


@dataclass
class EmbeddingConfig(Config):
    data: EmbeddingData = field(default_factory=EmbeddingData)
    model: EmbeddingModel = field(default_factory=EmbeddingModel)

    def target(self) -> str:
        return "writer"

    def check(self) -> None:
        if not any(asdict(self.model.streams).values()):
            raise ScribalError("Every weight under model.streams is 0. Keep at least one stream.")


@dataclass
class PenEmbeddingModel(EmbeddingModel):
    streams: PenStreams = field(default_factory=PenStreams)


@dataclass
class PenEmbeddingConfig(EmbeddingConfig):
    kind = "pen"
    model: PenEmbeddingModel = field(default_factory=PenEmbeddingModel)


@dataclass
class PageEmbeddingModel(EmbeddingModel):
    streams: PageStreams = field(default_factory=PageStreams)
    backbone: str | None = key(None, "any timm model, such as resnet18.a1_in1k; unset: the bundle's, else our own")
    hub_weights: bool = key(False, "download timm's weights for the backbone to start from")


@dataclass
class PageEmbeddingData(EmbeddingData, Corruption):
    pass


@dataclass
class PageEmbeddingConfig(EmbeddingConfig):
    kind = "page"
    stroke_pixels = 3.3
    data: PageEmbeddingData = field(default_factory=PageEmbeddingData)
    model: PageEmbeddingModel = field(default_factory=PageEmbeddingModel)
    evaluation: PageEvaluation = field(default_factory=PageEvaluation)
