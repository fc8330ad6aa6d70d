"""POSM's fine-tuning on labels (section 5). Voting over a document belongs to the model, not to training."""

from typing import Any

from torch import Tensor
from torch.nn import functional as F

from datamodules.corpus import CorpusDataModule
from lightning_modules.base import Objective
from lightning_modules.pretrained import Pretrained, inherited, open_pretrained
from scribal.errors import ScribalError
from scribal.methods.posm.networks import Classifier, GenderClassifier, HandednessClassifier, WindowNetwork
from scribal.methods.posm.presets import encoder_preset

_CLASSIFIERS = {"writer": Classifier, "gender": GenderClassifier, "handedness": HandednessClassifier}


class POSMClassification(Objective[Classifier]):
    """Cross-entropy on single windows or chains. It trains on a `LabelledWindowDataModule`, which gives the labels.

    `classifier` is a name from Table 2. It keeps `n_layers` of `pretrained`'s encoder and fine-tunes the `trainable`
    ones. Voting windows start every `shift` points (s_test).
    """

    gradient_clip = 1.0

    def __init__(
        self,
        pretrained: Pretrained = None,
        classifier: str = "Exc.full16.FC",
        encoder: str | None = None,
        window: int | None = None,
        n_layers: int = 2,
        trainable: str = "all",
        head_width: int | None = 2048,
        shift: int = 4,
        voting: str = "log_probability",
        window_steps: bool = True,
        label_smoothing: float = 0.0,
        learning_rate: float = 2e-3,
        weight_decay: float = 0.05,
        warmup: float = 0.05,
    ) -> None:
        super().__init__(learning_rate, weight_decay, warmup)
        self.save_hyperparameters(ignore="pretrained")
        source = open_pretrained(pretrained, WindowNetwork)  # type: ignore[type-abstract]
        if source and n_layers > len(source.encoder):
            raise ScribalError(f"model.n_layers is {n_layers}, but the bundle has {len(source.encoder)} layers.")
        shape = inherited(source, encoder=encoder and encoder_preset(encoder).name, window=window)
        self.hparams.update(shape)
        self._design: dict[str, Any] = shape | {
            "classifier": classifier,
            "n_layers": n_layers,
            "head_width": head_width,
            "shift": shift,
            "voting": voting,
            "window_steps": window_steps,
        }
        self._sources = [source] if source else []  # in a list, so that it is no submodule
        self._trainable, self.label_smoothing = trainable, label_smoothing

    def settings_from(self, data: CorpusDataModule) -> dict[str, Any]:
        trainable = self._trainable if self._sources else "all"  # a frozen random layer would be of no use
        own = {"task": data.task, "labels": data.training_labels(), "trainable": trainable}
        return own | Classifier.rate_settings(data.corpus)

    def adapt(self, **settings: Any) -> None:
        task, trainable = settings.pop("task"), settings.pop("trainable")
        self.model = _CLASSIFIERS[task](**self._design, **settings)
        for source in self._sources:
            self.notes = self.model.start_from(source)
        self.model.train_only(trainable)

    def forward(self, chains: Tensor) -> Tensor:
        return self.model(chains)

    def compute_loss(self, batch: tuple[Tensor, Tensor]) -> dict[str, Tensor]:
        chains, labels = batch
        logits = self(chains)
        return {
            "loss": F.cross_entropy(logits, labels, label_smoothing=self.label_smoothing),
            "accuracy": (logits.argmax(1) == labels).float().mean(),
        }

    def input_vectors(self, inputs: Tensor) -> Tensor:
        return self.model.embed_chains(inputs)

    def input_votes(self, inputs: Tensor) -> Tensor:
        return self.model.chain_votes(self.model.embed_chains(inputs))
