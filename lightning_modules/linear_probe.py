"""SherlockNet's fine-tuning (section IV-D), on vectors that the frozen encoder gave once."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F

from datamodules.corpus import CorpusDataModule
from lightning_modules.base import Objective
from lightning_modules.pretrained import Pretrained, inherited, pretrained_encoder
from scribal.encoding.layers import WHITENING_RANK
from scribal.methods.sherlock.classifier import PageClassifier
from scribal.methods.sherlock.encoder import PageEncoder
from scribal.methods.sherlock.fitting import PARTS


class SherlockLinearProbe(Objective[PageClassifier]):
    """Trains the main and the plain head side by side, on a `PageVectorDataModule`; they share no weights.

    The arguments are the `model.*` keys of `sherlock_finetune`. Without `pretrained` or `hub_weights`, the frozen
    backbone stays random.
    """

    def __init__(
        self,
        pretrained: Pretrained = None,
        backbone: str | None = None,
        patch_size: int | None = None,
        energy_operator: bool | None = None,
        cleaning: bool | None = None,
        scale: float | None = None,
        rescale: bool = True,
        hub_weights: bool = False,
        patches: int = 4096,
        pooling: str = "vlad",
        whitening: bool = True,
        plain_whitening: bool = True,
        learning_rate: float = 5e-4,
        weight_decay: float = 0.0,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore=["pretrained", "hub_weights"])
        source = pretrained_encoder(pretrained)
        shape = inherited(
            source, backbone=backbone, patch_size=patch_size, energy_operator=energy_operator, cleaning=cleaning
        )
        self.hparams.update(shape)
        self._design: dict[str, Any] = shape | {
            "patches": patches,
            "pooling": pooling,
            "plain_whitening": plain_whitening,
        }
        self._scale_options = scale, rescale, source.settings["writing_size"] if source else None
        self._encoder_weights = source.state_dict() if source else None
        self._hub_weights, self._whitening = hub_weights, whitening

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        examples = (1 + PARTS) * len(data.corpus.documents("train"))
        rank = min(WHITENING_RANK, examples) if self._whitening else 0
        scales = PageEncoder.scale_settings(data.corpus, *self._scale_options)
        return {"labels": data.training_labels(), "whitening_rank": rank, **scales}

    def adapt(self, **settings: Any) -> None:
        self.model = PageClassifier(**self._design, **settings)
        if self._encoder_weights:
            self.model.encoder.load_state_dict(self._encoder_weights)
        elif self._hub_weights:
            self.model.encoder.load_hub_weights()
            self.model.encoder.requires_grad_(False).eval()

    def setup(self, stage: str) -> None:
        super().setup(stage)
        if stage == "fit":  # this starts the linear layers, so it must come before a checkpoint restores them
            self.model.to(self.trainer.strategy.root_device)
            self.data.source("train")

    def forward(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The main head's logits and the plain head's."""
        main, plain = self.model.split_heads(vectors)
        return self.model.main.linear(main).float(), self.model.plain.linear(plain).float()

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        vectors, labels = batch
        main, plain = self(vectors)
        return {
            "loss": F.cross_entropy(main, labels) + F.cross_entropy(plain, labels),
            "accuracy": (main.argmax(1) == labels).float().mean(),
        }

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self.model.split_heads(inputs)[0]

    def input_votes(self, inputs: Tensor) -> Tensor:
        return self(inputs)[0]
