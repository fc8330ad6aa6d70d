"""The keys of the network baselines."""

from dataclasses import dataclass, field

from experiments.schema.common import LABELLED_HELP, Config, Corruption, Data, Optimizer, PageEvaluation, key
from scribal.errors import ScribalError


@dataclass
class CropData(Data):
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)
    crops_per_writer: int = key(1, "in a batch, each time that a writer is drawn", low=1)


@dataclass
class CropModel:
    size: str = key("small", "of the crops and the layers", choices=("small", "published"))
    width: float = key(1.0, "multiplies that size's channels", low=0.1, high=16)
    most_crops: int | None = key(None, "that are read from each file; unset: the size's", low=1, high=10_000)


@dataclass
class CropOptimizer(Optimizer):
    learning_rate: float = key(6e-3, "the peak rate, which then decays along a cosine", low=1e-12)
    weight_decay: float = key(0.05, "on weight matrices only", low=0)
    muon: bool = key(True, "Muon for the inner weight matrices, which needs far fewer steps; false: AdamW alone")


@dataclass
class CropConfig(Config):
    data: CropData = field(default_factory=CropData)
    model: CropModel = field(default_factory=CropModel)
    optimizer: CropOptimizer = field(default_factory=CropOptimizer)

    def target(self) -> str:
        return "writer"


@dataclass
class PenCropConfig(CropConfig):
    kind = "pen"


@dataclass
class PageCropData(CropData, Corruption):
    pass


@dataclass
class PageCropModel(CropModel):
    scale: float | None = key(None, "pages are resized by this; unset: from the width of strokes", low=0.001, high=64)


@dataclass
class PageCropConfig(CropConfig):
    kind = "page"
    data: PageCropData = field(default_factory=PageCropData)
    model: PageCropModel = field(default_factory=PageCropModel)
    evaluation: PageEvaluation = field(default_factory=PageEvaluation)


@dataclass
class FrozenModel(PageCropModel):
    backbones: list[str] | None = key(None, "timm's names; unset: the size's")
    hub_weights: bool | None = key(None, "download their ImageNet weights; unset: unless the writers are synthetic")


@dataclass
class FrozenConfig(PageCropConfig):
    model: FrozenModel = field(default_factory=FrozenModel)


@dataclass
class PretextModel(PageCropModel):
    pretext: float = key(0.2, "share of the steps that go to the self-supervised stage", low=0, high=0.99)


@dataclass
class PretextConfig(PageCropConfig):
    model: PretextModel = field(default_factory=PretextModel)


@dataclass
class TripletConfig(PageCropConfig):
    def check(self) -> None:
        if not 2 <= self.data.crops_per_writer < self.data.batch_size:
            raise ScribalError(
                "A triplet needs two crops of one writer and one of another. "
                "Set data.crops_per_writer to at least 2, and data.batch_size above it."
            )


@dataclass
class PretextTripletConfig(PretextConfig, TripletConfig):
    pass
