"""POSM's pretext task (section 4)."""

from typing import Any

from torch import Tensor

from datamodules.corpus import CorpusDataModule
from lightning_modules.base import Objective
from lightning_modules.pretrained import Pretrained, inherited, open_pretrained
from scribal.methods.posm.networks import Reconstructor
from scribal.methods.posm.presets import encoder_preset


class POSMReconstruction(Objective[Reconstructor]):
    """Redraw a whole window from its masked copy. It trains on a `StrokeWindowDataModule`.

    `encoder` is a name from Table 1 and `window` is in points; unset, they are `pretrained`'s, or full.x.y and 32.
    """

    gradient_clip = 0.05  # the ReLU cell's states are unbounded, and so are its gradients

    def __init__(
        self,
        encoder: str | None = None,
        window: int | None = None,
        pretrained: Pretrained = None,
        learning_rate: float = 4e-3,
        weight_decay: float = 0.02,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore="pretrained")
        source = open_pretrained(pretrained, Reconstructor)
        shape = inherited(source, encoder=encoder and encoder_preset(encoder).name, window=window)
        self.hparams.update(shape)
        self.model = Reconstructor(**shape)
        if source:
            self.model.load_state_dict(source.state_dict())

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        return Reconstructor.rate_settings(data.corpus)

    def adapt(self, **settings: Any) -> None:
        self.model.settings.update(settings)

    def forward(self, windows: Tensor, hidden: Tensor) -> Tensor:
        return self.model(windows, hidden)

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        windows, hidden = batch
        errors = (self(windows, hidden) - self.model.drawn(windows)).square()
        hidden = self.model.drawn(hidden)
        return {"loss": errors.mean(), "masked_mse": (errors.detach() * hidden).sum() / hidden.sum().clamp_min(1)}

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self.model.embed_chains(inputs)
