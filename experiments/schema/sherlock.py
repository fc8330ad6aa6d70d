"""The keys of SherlockNet's experiments."""

from dataclasses import dataclass, field

from experiments.schema.common import LABELLED_HELP, PRETRAINED_HELP, Config, Corruption, PageEvaluation, key
from scribal.errors import ScribalError
from scribal.methods.sherlock.presets import BACKBONES, OBJECTIVES, POOLINGS, check_objective

_BACKBONE_HELP = f"{', '.join(BACKBONES)}, or any timm model, such as resnet18.a1_in1k"
_HUB_HELP = "download timm's weights for the backbone to start from"
_RESCALE_HELP = "bring every page to the training corpus's size of writing; false: resize all alike"


@dataclass
class PageData(Corruption):
    scale: float | None = key(
        None, "pages are resized by this; unset: to strokes of about 2.3 pixels", low=0.02, high=4
    )


@dataclass
class PretrainData(PageData):
    patches: int = key(16, "patches in each of a page's two views", low=1)


@dataclass
class Augment:
    blur: float = key(0.0, "strength of Gaussian blur", low=0, high=1)
    mixup: float = key(0.0, "strength of mixing in another page", low=0, high=1)
    flip: float = key(0.0, "1 mirrors half of the views, which reverses their slant", low=0, high=1)
    pen: float = key(0.0, "strength of changes to the width of strokes", low=0, high=1)
    affine: float = key(0.0, "strength of stretch, shear and rotation", low=0, high=1)
    crop: float = key(0.0, "strength of zooming in", low=0, high=1)
    colour: float = key(0.0, "strength of changes to the tone curve", low=0, high=1)
    brightness: float = key(0.0, "strength of changes to the ink's darkness", low=0, high=1)
    noise: float = key(0.0, "strength of pixel noise", low=0, high=1)


@dataclass
class Matching:
    enabled: bool = key(True, "adaptive matching; false weighs all patches alike")
    top_k: int = key(10, "patches boosted at each step", low=1)
    boost: float = key(0.1, "of a uniform weight, at each step", low=0)
    boost_steps: int = key(3, "steps that one gradient serves for", low=1)
    prune_every: int = key(10, "steps between prunings", low=1)
    prune_below: float = key(0.1, "patches that gained less than this share of the mean are dropped", low=0, high=1)
    max_steps: int = key(20, "steps for each batch; 0 leaves the energy weights", low=0)


@dataclass
class PretrainModel:
    backbone: str = key("conv4", _BACKBONE_HELP)
    patch_size: int = key(32, "pixels at the working scale; a multiple of 16", low=16, high=224)
    hub_weights: bool = key(False, _HUB_HELP)
    pretrained: str | None = key(None, "a bundle of the same model to go on from")
    energy_operator: bool = key(True, "the learnt operator")
    cleaning: bool | None = key(None, "our fixed cleaning before it; false: one threshold; unset: as energy_operator")
    rescale: bool = key(True, _RESCALE_HELP)
    operator_every: int = key(10, "every nth step trains the operator and not the network", low=2)
    fidelity: float = key(10.0, "weight of the loss that keeps the energy close to the ink", low=0)
    objective: str = key("sherlock", f"the loss: {', '.join(OBJECTIVES)}, or another package's")
    online_weight: float = key(0.6, "of sherlock's term between the online views", low=0)
    momentum_weight: float = key(0.3, "of sherlock's momentum term; 0 removes that branch", low=0)
    temperature: float = key(0.2, "of InfoNCE", low=0.001)
    momentum: float = key(0.99, "of the momentum branch at the start; it rises to 1", low=0, high=1)
    queue: int | None = key(None, "earlier momentum keys kept as negatives; unset: 1024 for moco", low=0, high=2**20)


@dataclass
class SherlockPretrainConfig(Config):
    kind = "page"
    data: PretrainData = field(default_factory=PretrainData)
    model: PretrainModel = field(default_factory=PretrainModel)
    augment: Augment = field(default_factory=Augment)
    matching: Matching = field(default_factory=Matching)
    evaluation: PageEvaluation = field(default_factory=PageEvaluation)

    def check(self) -> None:
        model = self.model
        _check_patch_size(model.patch_size)
        check_objective(model.objective)
        if model.queue and model.objective not in ("sherlock", "moco"):
            raise ScribalError(f"model.queue serves sherlock and moco, not {model.objective}. Unset it.")
        if not (model.online_weight or model.momentum_weight):
            raise ScribalError("model.online_weight and model.momentum_weight cannot both be 0.")
        if model.hub_weights and model.backbone == "conv4":
            raise ScribalError("There are no hub weights for conv4. Choose another model.backbone.")


@dataclass
class FinetuneData(PageData):
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)
    forgery_filter: bool = key(True, "set aside training documents that look like another writer's")


@dataclass
class FinetuneModel:
    pretrained: str | None = key(None, f"{PRETRAINED_HELP}, which leaves the frozen backbone random")
    backbone: str | None = key(None, f"{_BACKBONE_HELP}; unset: the bundle's, else conv4")
    hub_weights: bool = key(False, f"{_HUB_HELP}, where there is no model.pretrained")
    patch_size: int | None = key(None, "unset: the bundle's, else 32", low=16, high=224)
    energy_operator: bool | None = key(None, "unset: the bundle's, else true")
    cleaning: bool | None = key(None, "unset: the bundle's, else as energy_operator")
    rescale: bool = key(True, _RESCALE_HELP)
    patches: int = key(4096, "most patches read from one file", low=1)
    pooling: str = key("vlad", "of the patches' features", choices=POOLINGS)
    whitening: bool = key(True, "before the main head's linear layer, fitted on the training pages")
    plain_whitening: bool = key(True, "the same for the plain head, where it is the paper's coefficient matrix")


@dataclass
class SherlockFinetuneConfig(Config):
    kind = "page"
    pretraining = "sherlock_pretrain"
    data: FinetuneData = field(default_factory=FinetuneData)
    model: FinetuneModel = field(default_factory=FinetuneModel)
    evaluation: PageEvaluation = field(default_factory=PageEvaluation)

    def target(self) -> str:
        return "writer"

    def check(self) -> None:
        _check_patch_size(self.model.patch_size or 32)


def _check_patch_size(size: int) -> None:
    if size % 16:
        raise ScribalError(f"model.patch_size must be a multiple of 16, not {size}.")
