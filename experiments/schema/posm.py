"""The keys of POSM's experiments."""

from dataclasses import dataclass, field

from experiments.schema.common import LABELLED_HELP, PRETRAINED_HELP, Config, Data, key
from scribal.corpora.splits import TASKS
from scribal.errors import ScribalError
from scribal.methods.posm.presets import CLASSIFIERS, TRAINABLE, VOTING, encoder_preset

ENCODER_HELP = "Table 1's name: full or agg, then any of x, y, t, dx, dy, dt"


@dataclass
class PretrainData(Data):
    shift: int = key(4, "points between windows (s_posm)", low=1)
    views: int = key(3, "masked copies of each window in a batch (m_views)", low=1)
    mask_fraction: float = key(0.3, "share of a window in the masked block (f_mask)", low=0.01, high=0.99)
    mask_probability: float = key(0.75, "that a value in the block is hidden", low=0.01, high=1)


@dataclass
class PretrainModel:
    encoder: str = key("full.x.y", ENCODER_HELP)
    window: int = key(32, "points in a window (w_size)", low=4, high=1024)
    pretrained: str | None = key(None, "a bundle of the same model to go on from")


@dataclass
class PosmPretrainConfig(Config):
    kind = "pen"
    data: PretrainData = field(default_factory=PretrainData)
    model: PretrainModel = field(default_factory=PretrainModel)

    def check(self) -> None:
        self.model.encoder = encoder_preset(self.model.encoder).name


@dataclass
class FinetuneData(Data):
    s_train: int = key(1, "points between training windows or chains", low=1)
    s_test: int = key(8, "points between the windows or chains that vote", low=1)
    labelled_documents: int | None = key(None, LABELLED_HELP, low=1)


@dataclass
class FinetuneModel:
    pretrained: str | None = key(None, PRETRAINED_HELP)
    encoder: str | None = key(None, f"{ENCODER_HELP}; unset: the bundle's, else full.x.y")
    window: int | None = key(None, "points in a window; unset: the bundle's, else 32", low=4, high=1024)
    n_layers: int = key(2, "how many of the encoder's layers are kept", low=1, high=3)
    trainable: str = key("second", "which pretrained layer is fine-tuned; from scratch all are", choices=TRAINABLE)
    classifier: str = key("Exc.full16.FC", "Table 2's name", choices=CLASSIFIERS)
    head_width: int | None = key(None, "units in the hidden dense layers; unset: Table 2's", low=1)
    voting: str = key("probability", "what is summed over a document's windows", choices=VOTING)
    window_steps: bool = key(True, "an Inclusive agg classifier's BLSTM takes a step for each window, not each point")
    label_smoothing: float = key(0.0, "of the cross-entropy", low=0, high=0.9)


@dataclass
class PosmFinetuneConfig(Config):
    kind = "pen"
    pretraining = "posm_pretrain"
    task: str = key("writer", "the label to learn", choices=TASKS)
    data: FinetuneData = field(default_factory=FinetuneData)
    model: FinetuneModel = field(default_factory=FinetuneModel)

    def target(self) -> str:
        return self.task

    def check(self) -> None:
        model = self.model
        if model.encoder:
            preset = encoder_preset(model.encoder)
            model.encoder = preset.name
            if model.n_layers > preset.layers:
                raise ScribalError(f"model.n_layers is {model.n_layers}, but {preset.name} has {preset.layers} layers.")
        if model.pretrained and (TRAINABLE[model.trainable].start or 0) >= model.n_layers:
            raise ScribalError(
                f"model.trainable is '{model.trainable}', but model.n_layers keeps only {model.n_layers}. "
                "Choose 'none', 'all' or a layer that is kept."
            )
