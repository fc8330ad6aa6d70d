"""The keys of `pen_embedding` and `page_embedding`."""

from dataclasses import dataclass, field

from experiments.schema.common import LABELLED_HELP, Config, Data, key


@dataclass
class EmbeddingData(Data):
    labels: bool = key(True, "false trains on documents, and uses writers only to score; so does data that has none")
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)
    augment: float = key(1.0, "strength of the changes to training crops", low=0, high=4)


@dataclass
class EmbeddingModel:
    width: float | None = key(None, "multiplies the network's channels; unset: the bundle's, else 1", low=0.1, high=16)
    margin: float = key(0.1, "of the softmax, in cosine", low=0, high=1)
    pretrained: str | None = key(None, "a bundle of the same experiment to go on from")


@dataclass
class EmbeddingConfig(Config):
    data: EmbeddingData = field(default_factory=EmbeddingData)
    model: EmbeddingModel = field(default_factory=EmbeddingModel)


@dataclass
class PenEmbeddingConfig(EmbeddingConfig):
    kind = "pen"


@dataclass
class PageEmbeddingConfig(EmbeddingConfig):
    kind = "page"
    stroke_pixels = 3.3
